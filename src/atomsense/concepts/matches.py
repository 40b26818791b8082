"""The atoms that each term finds, and how well each matches it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.index import ConceptIndex
from atomsense.concepts.keys import letter_keys, letters, source_concept_keys, word_keys
from atomsense.concepts.likeness import LIKENESS, likeness
from atomsense.concepts.phrases import phrases
from atomsense.text.hashing import Places
from atomsense.text.normalising import clean
from atomsense.text.wording import wording

NEIGHBOURS, CELLS, MOST_OF_A_KEY, MOST_SYNONYMS = 24, 32, 100, 8
WAYS = ("source_concept", "letters", "words", "slip", "cosine")
OF_PHRASES = (*WAYS, *LIKENESS, "swapped")  # these are taken over the name and its other phrases
OF_THE_NAME = ("whole_words", "whole_cosine", "preferred_name", "repeated", "known")
MATCH = (*OF_PHRASES, *OF_THE_NAME)
# Among the concepts that have a typed name, how much more likely each of these makes one.
DECIDED, ASKED_SOURCE, SAME_CASE, PREFERRED = 1e9, 1e3, 100.0, 30.0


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
        matches["preferred_name"][:] = matches["letters"] * index.array("preferred")[atoms]
        matches._compare_spellings(texts, spelt, terms, index)
        return matches

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.values[:, MATCH.index(name)]

    def _compare_spellings(self, texts: list[str], spelt: list[str], terms: pl.DataFrame, index: ConceptIndex) -> None:
        """Look closer at the few atoms that have a phrase's letters, or nearly."""
        close = np.flatnonzero(self["letters"] + self["slip"])
        atoms, sources = index.atoms[self.atoms[close]], index.source_numbers(terms["source"].to_list())
        described = zip(
            *(atoms[column].to_list() for column in ("name", "source", "preferred", "decided")), strict=True
        )
        swapped, known, repeated, slip = self["swapped"], self["known"], self["repeated"], self["slip"]
        for row, phrase, (name, source, preferred, decided) in zip(close, self.phrases[close], described, strict=True):
            if slip[row]:
                swapped[row] = sorted(spelt[phrase]) == sorted(letters(name))
            elif (
                phrase < len(sources)
                and (ours := clean(texts[phrase])).casefold() == (theirs := clean(name)).casefold()
            ):
                asked, same_case = source in index.sources, ours == theirs
                known[row] = DECIDED**decided * ASKED_SOURCE**asked * SAME_CASE**same_case * PREFERRED**preferred
                repeated[row] = same_case and source == sources[phrase]


def _found(
    worded: list[str], spelt: list[str], terms: pl.DataFrame, index: ConceptIndex
) -> tuple[Places, Places, NDArray[np.float32]]:
    """Each distinct pair of a phrase's row and an atom, with the `WAYS` in which it was found."""
    keys, hidden = index.keys, index.hidden
    by_letters = keys["letters"].find(letter_keys(spelt), MOST_OF_A_KEY, hidden)
    unknown = np.setdiff1d(np.arange(len(spelt)), by_letters[0])
    slipped, meant = keys["letters"].slips([spelt[row] for row in unknown])
    slips, slip_atoms = keys["letters"].find(meant, MOST_SYNONYMS, hidden)
    vectors = index.encoder.encode_wordings(worded)
    cosines, nearest = index.vectors.nearest(vectors, NEIGHBOURS, hidden, CELLS)
    near = (nearest >= 0) & vectors.any(1, keepdims=True)
    found = [
        keys["source_concept"].find(source_concept_keys(terms), MOST_SYNONYMS, hidden),
        by_letters,
        keys["words"].find(word_keys(worded), MOST_OF_A_KEY, hidden),
        (unknown[slipped[slips]], slip_atoms),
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
