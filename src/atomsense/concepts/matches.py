"""The atoms that each term finds, and how well each matches it."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.index import ConceptIndex
from atomsense.concepts.keys import letter_keys, letters, run_keys, source_concept_keys, word_keys
from atomsense.concepts.likeness import LIKENESS, likeness
from atomsense.concepts.phrases import phrases
from atomsense.text.hashing import Places
from atomsense.text.normalising import clean
from atomsense.text.wording import wording

NEIGHBOURS, CELLS, MOST_OF_A_KEY, MOST_SYNONYMS, MOST_OF_A_RUN = 24, 24, 100, 8, 3
WAYS = ("source_concept", "letters", "words", "slip", "run", "cosine")
OF_PHRASES = (*WAYS, *LIKENESS, "swapped")  # these are taken over the name and its other phrases
OF_THE_NAME = ("whole_words", "whole_cosine", "whole_covered", "preferred_name", "repeated", "known")
MATCH = (*OF_PHRASES, *OF_THE_NAME)
# Among the concepts that have a typed name, how much more likely each of these makes one.
DECIDED, ASKED_SOURCE, SAME_CASE, PREFERRED = 1e12, 1e4, 100.0, 30.0
# A name with the same wording, such as "factor 8" for "Factor VIII", has odds below 1. A short one may be an acronym.
RESPELT, RESPELT_FROM = 1e-15, 6
OTHER, FOLDED, SAME_SHAPE, EXACT = range(4)  # how two spellings agree; "Cat" and "cat" have one shape, but not "CAT"
_INITIAL = re.compile(r"\b\w")


@dataclass(frozen=True)
class Matches:
    """A row for each phrase of a term and each atom that it found."""

    terms: Places
    phrases: Places  # the whole names come first, and so have their terms' numbers
    atoms: Places
    values: NDArray[np.float32]  # the `MATCH`
    sizes: NDArray[np.int64]  # of each term: its phrases, its letters and its words

    @classmethod
    def find(cls, terms: pl.DataFrame, index: ConceptIndex) -> Self:
        names = terms["name"].to_list()
        others = [(row, phrase) for row, name in enumerate(names) for phrase in phrases(name)]
        owners = np.array([*range(len(names)), *(row for row, _ in others)], np.int64)
        texts = names + [phrase for _, phrase in others]
        worded, spelt = list(map(wording, texts)), list(map(letters, texts))
        rows, atoms, ways = _found(worded, spelt, terms, index)

        distinct, places = np.unique(atoms, return_inverse=True)
        both = pl.concat([pl.Series("wording", worded, pl.String), index.atoms["wording"].gather(distinct)])
        values = np.zeros((len(rows), len(MATCH)), np.float32)
        values[:, : len(WAYS)] = ways
        values[:, len(WAYS) : len(WAYS) + len(LIKENESS)] = likeness(both, rows, places + len(texts), index.encoder)
        lengths = [
            [len(spelt[row]) for row in range(len(names))],
            [text.count(" ") + 1 for text in worded[: len(names)]],
        ]
        matches = cls(owners[rows], rows, atoms, values, np.column_stack([np.bincount(owners), *lengths]))
        whole = rows < len(names)
        matches["whole_words"][:] = np.maximum(matches["words"], matches["letters"]) * whole
        matches["whole_cosine"][:] = matches["cosine"] * whole
        matches["whole_covered"][:] = matches["nearly_covered"] * whole
        matches["preferred_name"][:] = matches["letters"] * index.array("preferred")[atoms]
        matches._compare_spellings(texts, spelt, terms, index)
        return matches

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.values[:, MATCH.index(name)]

    def _compare_spellings(self, texts: list[str], spelt: list[str], terms: pl.DataFrame, index: ConceptIndex) -> None:
        """Look closer at the few atoms that have a phrase's letters, or nearly."""
        names = index.atoms["name"]
        slips = np.flatnonzero(self["slip"])
        pairs = zip(self.phrases[slips], names.gather(self.atoms[slips]).to_list(), strict=True)
        self["swapped"][slips] = [sorted(spelt[phrase]) == sorted(letters(name)) for phrase, name in pairs]

        rows = np.flatnonzero(self["whole_words"])
        owners, atoms = self.phrases[rows], self.atoms[rows]
        ours, theirs = [clean(texts[owner]) for owner in owners], map(clean, names.gather(atoms).to_list())
        levels = np.array(list(map(_sameness, ours, theirs)), int)
        sources, exact = index.array("source")[atoms], levels == EXACT
        # A capital at the start of a word is a source's style, unless the source has the name both ways.
        users = owners * len(index.sharing) + sources
        levels[~exact & np.isin(users, users[exact]) & (levels > FOLDED)] = FOLDED
        odds = SAME_CASE ** (levels > FOLDED) * PREFERRED ** index.array("preferred")[atoms].astype(float)
        odds *= ASKED_SOURCE ** np.isin(sources, index.sources)
        decided = index.array("decided")[atoms] > 0
        is_long = np.array([len(spelt[owner]) >= RESPELT_FROM for owner in owners], bool)
        respelt = RESPELT * np.where(decided, ASKED_SOURCE, 1) * (self["ratio"][rows] == 1) * is_long
        self["known"][rows] = odds * np.where(levels >= FOLDED, np.where(decided, DECIDED, 1), respelt)
        self["repeated"][rows] = exact & (sources == index.source_numbers(terms["source"].to_list())[owners])


def _sameness(one: str, other: str) -> int:
    if one == other:
        return EXACT
    if one.casefold() != other.casefold():
        return OTHER
    return SAME_SHAPE if _INITIAL.sub("", one) == _INITIAL.sub("", other) else FOLDED


def _found(
    worded: list[str], spelt: list[str], terms: pl.DataFrame, index: ConceptIndex
) -> tuple[Places, Places, NDArray[np.float32]]:
    """Each distinct pair of a phrase's row and an atom, with the `WAYS` in which it was found."""
    keys, hidden = index.keys, index.hidden
    by_letters = keys["letters"].find(letter_keys(spelt), MOST_OF_A_KEY, hidden)
    unknown = np.setdiff1d(np.arange(len(spelt)), by_letters[0])
    slipped, meant = keys["letters"].slips([spelt[row] for row in unknown])
    slips, slip_atoms = keys["letters"].find(meant, MOST_SYNONYMS, hidden)
    holders, runs = run_keys([worded[row] for row in unknown])
    found_runs, run_atoms = keys["words"].find(runs, MOST_OF_A_RUN, hidden)
    vectors = index.encoder.encode_wordings(worded)
    cosines, nearest = index.vectors.nearest(vectors, NEIGHBOURS, hidden, CELLS)
    near = (nearest >= 0) & vectors.any(1, keepdims=True)
    found = [
        keys["source_concept"].find(source_concept_keys(terms), MOST_SYNONYMS, hidden),
        by_letters,
        keys["words"].find(word_keys(worded), MOST_OF_A_KEY, hidden),
        (unknown[slipped[slips]], slip_atoms),
        (unknown[holders[found_runs]], run_atoms),
        (near.nonzero()[0], nearest[near]),
    ]
    size = max(len(index.atoms), 1)
    pairs, places = np.unique(np.concatenate([rows * size + atoms for rows, atoms in found]), return_inverse=True)
    rows, atoms = np.divmod(pairs, size)
    ways = np.zeros((len(pairs), len(WAYS)), np.float32)
    ways[places, np.repeat(np.arange(len(WAYS)), [len(rows) for rows, _ in found])] = 1
    by_key_alone = np.flatnonzero(ways[:, -1] == 0)
    theirs = index.encoder.encode_wordings(index.atoms["wording"].gather(atoms[by_key_alone]))
    ways[by_key_alone, -1] = (vectors[rows[by_key_alone]] * theirs).sum(1)
    ways[places[len(places) - near.sum() :], -1] = cosines[near]
    return rows, atoms, ways
