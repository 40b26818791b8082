"""A name's vector is the sum of a table's rows for its words, their character n-grams and their pairs."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.encoders.embedder import Bags, sums
from atomsense.runtime.arrays import map_array
from atomsense.runtime.compiling import compiled
from atomsense.runtime.storage import read_manifest, sizes_of, stored
from atomsense.text.hashing import SPACE, Places, span_hash
from atomsense.text.normalising import normalise
from atomsense.text.packing import Texts, as_bytes

KIND = "name encoder"
SHORTEST, LONGEST = 3, 5  # bytes of an n-gram, counting the spaces around its word
MOST_BYTES = 200
NAMES_AT_ONCE = 4096
WORD_WEIGHT, PAIR_WEIGHT = 0.6, 0.7  # beside a word's n-grams, which together have about 1
PAIRS_PART = 3  # the last third of the table is for pairs of words

Vectors = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class NameEncoder:
    table: NDArray[np.int8]
    digest: str

    @classmethod
    def of(cls, table: NDArray[np.int8]) -> Self:
        table.setflags(write=False)  # like a mapped one, so that the loops are compiled once
        return cls(table, hashlib.sha256(table.data).hexdigest()[:20])

    @classmethod
    def open(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, KIND)
        return cls(map_array(folder / "table.npy"), manifest["table"])

    def save(self, out: Path) -> None:
        with stored(out, KIND, table=self.digest) as (folder, facts):
            np.save(folder / "table.npy", self.table)
            facts["sizes"] = sizes_of(folder)

    @property
    def width(self) -> int:
        return int(self.table.shape[1])

    def encode(self, names: Sequence[str] | pl.Series) -> Vectors:
        """Unit vectors of names as they were typed. A name without a word gets zeros."""
        return self.encode_wordings([normalise(name or "") for name in names])

    def encode_wordings(self, texts: Texts) -> Vectors:
        """The same, for those who have the names' wordings already."""
        return self.weigh(texts)[0]

    def weigh(self, texts: Texts) -> tuple[Vectors, NDArray[np.float32]]:
        """Also each vector's length before it was made 1, which for a word is how much it counts in a name."""
        vectors = np.empty((len(texts), self.width), np.float32)
        lengths = np.empty(len(texts), np.float32)
        for start in range(0, len(texts), NAMES_AT_ONCE):
            part = slice(start, start + NAMES_AT_ONCE)
            vectors[part], lengths[part] = unit_sums(self.table, bags(texts[part], len(self.table)))
        return vectors, lengths


def bags(texts: Texts, rows: int) -> Bags:
    return _bags(*as_bytes(texts), rows)


@compiled
def _bags(data: NDArray[np.uint8], edges: Places, size: int) -> Bags:
    most = min(len(data), MOST_BYTES * len(edges)) * (LONGEST - SHORTEST + 2)
    starts = np.zeros(len(edges), np.int64)
    rows = np.empty(most, np.int32)
    weights = np.empty(most, np.float32)
    pairs = np.uint64(size // PAIRS_PART)
    buckets = np.uint64(size) - pairs
    text = np.full(MOST_BYTES + 2, SPACE, np.uint8)
    count = 0
    for name in range(len(edges) - 1):
        end = min(edges[name + 1] - edges[name], MOST_BYTES) + 1
        text[1:end] = data[edges[name] : edges[name] + end - 1]
        text[end] = SPACE
        before, first = -1, 0  # the spaces in front of the last word and of this one
        for last in range(2, end + 1):
            if text[last] != SPACE or last == first + 1:
                continue
            own = count
            for length in range(SHORTEST, LONGEST + 1):
                for start in range(first, last + 2 - length):
                    rows[count] = _bucket(text, start, start + length, buckets)
                    count += 1
            weights[own:count] = max(count - own, 1) ** -0.4
            rows[count] = _bucket(text, first + 1, last, buckets)
            weights[count] = WORD_WEIGHT
            count += 1
            if before >= 0:
                rows[count] = buckets + _bucket(text, before + 1, last, pairs)
                weights[count] = PAIR_WEIGHT
                count += 1
            before, first = first, last
        starts[name + 1] = count
    return Bags(starts, rows[:count], weights[:count])


@compiled
def _bucket(data: NDArray[np.uint8], start: int, end: int, buckets: np.uint64) -> np.uint64:
    return (span_hash(data, start, end) >> np.uint64(32)) * buckets >> np.uint64(32)


def unit_sums(table: NDArray[Any], found: Bags) -> tuple[Vectors, NDArray[np.float32]]:
    """Each bag's sum as a unit vector, and the length that it had."""
    vectors = sums(table, found)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + np.float32(1e-12))
    vectors /= lengths[:, None]
    return vectors, lengths
