"""The numbers by which names are looked up. Each is a sum over words, so running sums give it for any stretch of text.

Stored models hold these keys, so they must never change.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from atomsense.runtime.arrays import Arrays
from atomsense.runtime.lookup import Indices, places_of, ranges, ranks
from atomsense.text.normalising import clean
from atomsense.text.packing import as_bytes
from atomsense.text.words import STOP_WORDS

Keys = NDArray[np.uint64]
NO_KEY = 0  # of a name without words
BASE = np.uint64(0x9E3779B97F4A7C15)  # where order counts, the n-th item is multiplied by its n-th power
MOST_READ = 2_000  # atoms of one key
_NO_LETTER = re.compile(r"[\W_]+")


@lru_cache(maxsize=1 << 19)
def word_key(word: str) -> int:
    return int.from_bytes(blake2b(word.encode(), digest_size=8).digest())


def content_key(word: str) -> int:
    return NO_KEY if word in STOP_WORDS else word_key(word)


def powers(exponents: Indices) -> Keys:
    return BASE ** exponents.astype(np.uint64)


@dataclass(frozen=True)
class Words:
    """The words of some wordings, end to end."""

    distinct: list[str]
    word: Indices  # a place in `distinct`
    sizes: Indices  # of the wordings

    @classmethod
    def of(cls, wordings: Sequence[str]) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)
        word = np.fromiter(map(numbers.__getitem__, " ".join(wordings).split()), np.int64)
        sizes = np.array([wording.count(" ") + 1 if wording else 0 for wording in wordings], np.int64)
        return cls(list(numbers), word, sizes)

    @property
    def owner(self) -> Indices:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def each(self, value_of: Callable[[str], int]) -> Keys:
        return np.fromiter(map(value_of, self.distinct), np.uint64, len(self.distinct))[self.word]

    def sums(self, value_of: Callable[[str], int]) -> Keys:
        """For each wording, a key that no order of its words changes."""
        return _totals(self.each(value_of), self.sizes)

    def in_order(self) -> Keys:
        return _totals(_by_place(self.each(word_key), self.sizes), self.sizes)

    def beginnings(self) -> Keys:
        """For each word, what `in_order` gives for its wording up to there."""
        running = np.append(np.uint64(0), _by_place(self.each(word_key), self.sizes).cumsum())
        return np.asarray(running[1:] - np.repeat(running[self.sizes.cumsum() - self.sizes], self.sizes))


def letters(name: str) -> str:
    """What typos are counted in. A typo in an ending would change the wording by more than one letter.

    >>> letters("Non-Hodgkin lymphomas.")
    'nonhodgkinlymphomas'
    """
    return _NO_LETTER.sub("", clean(name).casefold())


def spelling_keys(texts: Sequence[str]) -> Keys:
    """Byte by byte, so that the key of a mistyped text follows from the original's in a few steps."""
    data, edges = as_bytes(texts)
    sizes = np.diff(edges)
    return _totals(_by_place(data * BASE, sizes), sizes)


def _by_place(values: Keys, sizes: Indices) -> Keys:
    return np.asarray(values * powers(np.arange(sizes.max(initial=0)))[ranges(np.zeros_like(sizes), sizes)])


def _totals(values: Keys, sizes: Indices) -> Keys:
    running = np.append(np.uint64(0), values.cumsum())
    ends = sizes.cumsum()
    return np.asarray(running[ends] - running[ends - sizes])


class Hits(NamedTuple):
    """Pairs of something that was looked up, by its row, and something that was found."""

    rows: Indices
    found: Indices


@dataclass(frozen=True)
class KeyTable(Arrays):
    """From keys to atoms. The keys are in order, and an atom may have several."""

    keys: Keys
    atoms: NDArray[np.int32]
    buckets: NDArray[np.int32]  # where the keys of each equal share of all numbers begin, for a look-up in one step

    @classmethod
    def build(cls, keys: Keys, atoms: NDArray[Any]) -> Self:
        order = np.flatnonzero(keys != NO_KEY)
        order = order[keys[order].argsort(kind="stable")]
        count = len(order) + 1
        sizes = np.bincount(((keys[order] >> 32) * count >> 32).astype(np.int64), minlength=count)
        return cls(keys[order], atoms[order].astype(np.int32), np.append(0, sizes.cumsum()).astype(np.int32))

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        return cls.build(np.concatenate([one.keys for one in tables]), np.concatenate([one.atoms for one in tables]))

    def lacks(self, wanted: Keys) -> NDArray[np.bool_]:
        return places_of(self.keys, wanted) < 0

    def find(self, wanted: Keys, most: int = MOST_READ, visible: NDArray[np.bool_] | None = None) -> Hits:
        """Up to `most` of the `visible` atoms of each wanted key."""
        first = self.keys.searchsorted(wanted)
        end = np.minimum(self.keys.searchsorted(wanted, side="right"), first + MOST_READ)
        rows = np.repeat(np.arange(len(wanted)), end - first)
        atoms = self.atoms[ranges(first, end)].astype(np.int64)
        if visible is not None:
            rows, atoms = rows[visible[atoms]], atoms[visible[atoms]]
        kept = ranks(rows) < most
        return Hits(rows[kept], atoms[kept])
