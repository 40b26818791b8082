"""The candidate generator: from phrases to the atoms that they may name, each with the ways in which it matched."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from atomsense.lexicon.index import Lexicon
from atomsense.lexicon.keys import Hits, Keys, Words, content_key, letters, spelling_keys
from atomsense.lexicon.thesaurus import stem
from atomsense.runtime.lookup import Indices

if TYPE_CHECKING:  # they start numba, which `annotate` does without on most short texts
    from atomsense.encoders.index import VectorIndex
    from atomsense.encoders.names import NameEncoder

MOST_OF_A_NAME, MOST_SYNONYMS, MOST_OF_A_PART = 100, 8, 3  # atoms of one key
NEIGHBOURS = 24
CELLS = 24
MOST_WORDS_IN_PARTS = 10  # of a phrase whose parts are looked up
SHORTEST_MISSPELT = 7  # letters of a word in a text; a shorter one is a typo from many


@dataclass(frozen=True)
class Matches:
    """A row for each phrase and atom that it found."""

    phrases: Indices
    atoms: Indices
    how: dict[str, NDArray[np.bool_]]  # by each way of `CandidateGenerator.find`
    cosine: NDArray[np.float32]  # of their vectors


@dataclass(frozen=True)
class CandidateGenerator:
    lexicon: Lexicon
    visible: NDArray[np.bool_] | None = None  # for each atom, if some count as absent

    def find(
        self,
        phrases: Sequence[str],
        wordings: Sequence[str],
        source_concepts: Keys,
        encoder: "NameEncoder",
        vectors: "VectorIndex",
    ) -> Matches:
        """In every way. The first phrases have `source_concepts`."""
        spelt = list(map(letters, phrases))
        ways = {
            "source_concept": self._look_up("source_concept", source_concepts, MOST_SYNONYMS),
            "letters": self._look_up("letters", spelling_keys(spelt)),
            "wording": self.by_wording(wordings),
            "words": self._look_up("words", Words.of(wordings).sums(content_key)),
            "stems": self.by_stems(wordings, MOST_SYNONYMS),
        }
        unknown = np.setdiff1d(np.arange(len(phrases)), ways["letters"].rows)
        ways["typo"] = _of_rows(unknown, self._by_typo([spelt[row] for row in unknown]))
        ways["part"] = _of_rows(unknown, self._by_part([wordings[row] for row in unknown]))
        ours = encoder.encode_wordings(wordings)
        cosines, nearest = vectors.nearest(ours, NEIGHBOURS, None if self.visible is None else ~self.visible, CELLS)
        is_near = (nearest >= 0) & ours.any(1, keepdims=True)
        ways["near"] = Hits(is_near.nonzero()[0], nearest[is_near])

        size = max(len(self.lexicon.atoms), 1)
        numbered = {way: hits.rows * size + hits.found for way, hits in ways.items()}
        pairs = np.unique(np.concatenate(list(numbered.values())))
        rows, atoms = np.divmod(pairs, size)
        how = {way: _marked(pairs.searchsorted(own), len(pairs)) for way, own in numbered.items()}
        cosine = np.zeros(len(pairs), np.float32)
        cosine[pairs.searchsorted(numbered["near"])] = cosines[is_near]
        others = ~how["near"]
        theirs = encoder.encode_wordings(self.lexicon.atoms["wording"].gather(atoms[others]))
        cosine[others] = (ours[rows[others]] * theirs).sum(1)
        return Matches(rows, atoms, how, cosine)

    def by_wording(self, wordings: Sequence[str]) -> Hits:
        """The same words in the same order, in the name or in another form of it."""
        return self._look_up("wording", Words.of(wordings).in_order())

    def by_stems(self, wordings: Sequence[str], most: int = MOST_OF_A_NAME) -> Hits:
        """Derived or synonymous words, in any order."""
        return self._look_up("stems", Words.of(wordings).sums(self.lexicon.thesaurus.key), most)

    def corrected(self, words: Sequence[str]) -> dict[str, str]:
        """For each word that the names lack and that is a typo away from just one of theirs, that one."""
        names = self.lexicon.names
        words = [word for word in words if len(word) >= SHORTEST_MISSPELT and word.isalpha()]
        if not (words := list(compress(words, names.by_spelling.lacks(spelling_keys(words))))):
            return {}
        from atomsense.lexicon import typos

        rows, meant = typos.meant(words, names.by_spelling)
        hits = _of_rows(rows, names.by_spelling.find(meant))
        near: dict[str, list[str]] = {}
        for row, known in zip(hits.rows.tolist(), names.words.gather(hits.found), strict=True):
            # A word that begins otherwise is seldom a typo, and often another word, such as the opposite.
            if known[:2] == words[row][:2]:
                near.setdefault(words[row], []).append(known)
        return {word: min(known) for word, known in near.items() if len(set(map(stem, known))) == 1}

    def _by_typo(self, spelt: Sequence[str]) -> Hits:
        from atomsense.lexicon import typos

        rows, meant = typos.meant(spelt, self.lexicon.names.tables["letters"])
        return _of_rows(rows, self._look_up("letters", meant, MOST_SYNONYMS))

    def _by_part(self, wordings: Sequence[str]) -> Hits:
        """A name that is a run of the phrase's words."""
        parts = [(row, key) for row, text in enumerate(wordings) for key in part_keys(text)]
        rows = np.array([row for row, _ in parts], np.int64)
        return _of_rows(rows, self._look_up("words", np.array([key for _, key in parts], np.uint64), MOST_OF_A_PART))

    def _look_up(self, table: str, keys: Keys, most: int = MOST_OF_A_NAME) -> Hits:
        return self.lexicon.names.tables[table].find(keys, most, self.visible)


def part_keys(wording: str) -> list[int]:
    """The key of each run of a wording's words that is shorter than the whole."""
    keys = list(filter(None, map(content_key, wording.split())))
    if len(keys) > MOST_WORDS_IN_PARTS:
        return []
    sums = [0, *accumulate(keys)]
    return [(end - start) % 2**64 for start, end in combinations(sums, 2) if end - start != sums[-1]]


def _of_rows(rows: Indices, hits: Hits) -> Hits:
    """Hits for some rows, under the numbers of those rows."""
    return Hits(rows[hits.rows], hits.found)


def _marked(places: Indices, size: int) -> NDArray[np.bool_]:
    marks = np.zeros(size, bool)
    marks[places] = True
    return marks
