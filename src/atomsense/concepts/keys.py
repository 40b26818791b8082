"""Exact look-ups: by source concept, by a name's words in any order, and by its letters with one slip allowed."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.runtime.arrays import Arrays
from atomsense.runtime.compiling import compiled
from atomsense.text.hashing import SPACE, Hashes, Places, Texts, as_bytes, hashes, span_hash
from atomsense.text.normalising import STOP_WORDS, clean

NO_KEY = 0
# In letters. A shorter name is one slip from many others, and a longer one is found by its vector anyway.
SWAPS_FROM, SLIPS_FROM, SLIPS_UP_TO = 4, 6, 60
MOST_WORDS = 10  # of a name whose runs are looked up
BASE = np.uint64(0x9E3779B97F4A7C15)
FIRST_LETTER, LAST_LETTER = ord("a"), ord("z")
_NO_LETTER = re.compile(r"[\W_]+")


def letters(name: str) -> str:
    """A name's letters and digits, without case.

    >>> letters("Non-Hodgkin lymphoma.")
    'nonhodgkinlymphoma'
    """
    return _NO_LETTER.sub("", clean(name).casefold())


def letter_keys(texts: Texts) -> Hashes:
    """Of names' `letters`."""
    return _polynomials(*as_bytes(texts))


def word_keys(wordings: Texts) -> Hashes:
    """Of the words in any order, less stop words, much as NLM's Norm has it."""
    return _word_sums(*as_bytes(wordings), hashes(sorted(STOP_WORDS)))


def run_keys(wordings: Texts) -> tuple[Places, Hashes]:
    """The row and the `word_keys` of each run of a name's words that is shorter than the whole."""
    return _run_sums(*as_bytes(wordings), hashes(sorted(STOP_WORDS)))


def source_concept_keys(terms: pl.DataFrame) -> Hashes:
    pairs = terms["source"] + " " + terms["source_concept"]
    return np.where(pairs.is_null().to_numpy(), np.uint64(NO_KEY), hashes(pairs))


@dataclass(frozen=True)
class KeyTable(Arrays):
    """From keys to atoms. The keys are in order, and `starts` tells where those with each leading number begin."""

    keys: Hashes
    atoms: NDArray[np.int32]
    starts: NDArray[np.int32]

    @classmethod
    def build(cls, keys: Hashes) -> Self:
        atoms = np.flatnonzero(keys != NO_KEY)
        atoms = atoms[keys[atoms].argsort(kind="stable")]
        buckets = len(atoms) + 1
        sizes = np.bincount(((keys[atoms] >> 32) * buckets >> 32).astype(np.int64), minlength=buckets)
        return cls(keys[atoms], atoms.astype(np.int32), np.r_[0, sizes.cumsum()].astype(np.int32))

    def find(self, wanted: Hashes, most: int, hidden: NDArray[np.bool_]) -> tuple[Places, Places]:
        """The row of a wanted key and an atom that has it, for up to `most` atoms of each."""
        return _find(self.keys, self.atoms, self.starts, wanted, most, hidden)

    def slips(self, texts: Texts) -> tuple[Places, Hashes]:
        """Row and key wherever a text is a known one but for two swapped letters, or one wrong, lost or added."""
        return _slips(self.keys, self.starts, *as_bytes(texts))


@compiled
def _word_sums(data: NDArray[np.uint8], edges: Places, stop_words: Hashes) -> Hashes:
    sums = np.zeros(len(edges) - 1, np.uint64)
    for row in range(len(sums)):
        start, end = edges[row], edges[row + 1]
        for place in range(start + 1, end + 1):
            if place == end or data[place] == SPACE:
                word, start = span_hash(data, start, place), place + 1
                if word not in stop_words:
                    sums[row] += word
    return sums


@compiled
def _run_sums(data: NDArray[np.uint8], edges: Places, stop_words: Hashes) -> tuple[Places, Hashes]:
    rows, found = [0][:0], [BASE][:0]
    for row in range(len(edges) - 1):
        start, end, sums = edges[row], edges[row + 1], [np.uint64(0)]
        for place in range(start + 1, end + 1):
            if place == end or data[place] == SPACE:
                word, start = span_hash(data, start, place), place + 1
                if word not in stop_words:
                    sums.append(sums[-1] + word)
        for last in range(1, len(sums) * (len(sums) <= MOST_WORDS + 1)):
            for first in range(last == len(sums) - 1, last):
                rows.append(row)
                found.append(sums[last] - sums[first])
    return np.array(rows), np.array(found)


@compiled
def _polynomials(data: NDArray[np.uint8], edges: Places) -> Hashes:
    """Unlike other hashes, that of an edited text follows from the original's in a few steps."""
    sums = np.zeros(len(edges) - 1, np.uint64)
    for row in range(len(sums)):
        for place in range(edges[row + 1] - 1, edges[row] - 1, -1):
            sums[row] = (sums[row] + np.uint64(data[place])) * BASE
    return sums


@compiled
def _first(keys: Hashes, starts: NDArray[np.int32], key: np.uint64) -> int:
    """Where a key first stands, or the end."""
    bucket = np.int64((key >> np.uint64(32)) * np.uint64(len(starts) - 1) >> np.uint64(32))
    for place in range(starts[bucket], starts[bucket + 1]):
        if keys[place] == key:
            return place
    return len(keys)


@compiled
def _find(
    keys: Hashes,
    atoms: NDArray[np.int32],
    starts: NDArray[np.int32],
    wanted: Hashes,
    most: int,
    hidden: NDArray[np.bool_],
) -> tuple[Places, Places]:
    rows, found = [0][:0], [np.int32(0)][:0]
    for row, key in enumerate(wanted):
        place, enough = _first(keys, starts, key), len(rows) + most
        while place < len(keys) and keys[place] == key and len(rows) < enough:
            if not (len(hidden) and hidden[atoms[place]]):
                rows.append(row)
                found.append(atoms[place])
            place += 1
    return np.array(rows), np.array(found).astype(np.int64)


@compiled
def _slips(keys: Hashes, starts: NDArray[np.int32], data: NDArray[np.uint8], edges: Places) -> tuple[Places, Hashes]:
    rows, found = [0][:0], [BASE][:0]
    tails, tried = np.zeros(SLIPS_UP_TO + 3, np.uint64), np.empty((SLIPS_UP_TO + 1) * 54, np.uint64)
    for row in range(len(edges) - 1):
        text = data[edges[row] : edges[row + 1]]
        if not SWAPS_FROM <= len(text) <= SLIPS_UP_TO:
            continue
        tails[len(text) :] = 0  # the key of the text from each place on
        for place in range(len(text) - 1, -1, -1):
            tails[place] = (tails[place + 1] + np.uint64(text[place])) * BASE
        head, power, count, is_long = np.uint64(0), np.uint64(1), 0, len(text) >= SLIPS_FROM
        for place in range(len(text) + 1):
            own = np.uint64(text[place] if place < len(text) else 0)
            is_letter = FIRST_LETTER <= own <= LAST_LETTER  # another digit makes another concept
            for letter in range(FIRST_LETTER, (LAST_LETTER + 1) * is_long):
                tried[count] = head + power * BASE * (np.uint64(letter) + tails[place])
                tried[count + 1] = head + power * BASE * (np.uint64(letter) + tails[place + 1])
                count += 2 if is_letter else 1
            if is_letter:
                tried[count], count = head + power * tails[place + 1], count + is_long
                if place + 1 < len(text) and FIRST_LETTER <= text[place + 1] <= LAST_LETTER:
                    swapped = BASE * (np.uint64(text[place + 1]) + BASE * (own + tails[place + 2]))
                    tried[count], count = head + power * swapped, count + 1
            power *= BASE
            head += power * own
        for key in tried[:count]:
            if key != tails[0] and _first(keys, starts, key) < len(keys):
                rows.append(row)
                found.append(key)
    return np.array(rows), np.array(found)
