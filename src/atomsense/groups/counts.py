"""How often each source, name, n-gram and so on goes with each label, in tables that are mapped from disk."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from atomsense.text.hashing import Hashes, Places, hashes, word_ngrams

ATOMS_AT_ONCE = 250_000
LABEL_BITS = np.uint64(0xFF)
FEATURES_AT_ONCE = 2  # each holds all of its keys while it sorts them


@dataclass(frozen=True)
class Keys:
    """The distinct keys of each term, in the order of the terms."""

    rows: Places
    hashes: Hashes
    texts: Callable[[Places], pl.Series]  # spells out some of them


def _field(key: pl.Expr, terms: pl.DataFrame) -> Keys:
    return _listed(terms.select(key=key).with_row_index("row"))


def _listed(keys: pl.DataFrame) -> Keys:
    keys = keys.drop_nulls()
    return Keys(keys["row"].to_numpy().astype(np.int64), hashes(keys["key"]), keys["key"].gather)


def _ngrams(length: int, terms: pl.DataFrame) -> Keys:
    names = terms["name"].str.to_lowercase()
    rows, firsts, found = word_ngrams(names, length)

    def texts(chosen: Places) -> pl.Series:
        distinct, which = np.unique(rows[chosen], return_inverse=True)
        split = names.gather(distinct).str.split(" ")
        starts = np.r_[0, split.list.len().cum_sum().to_numpy()][which] + firsts[chosen]
        words = split.explode()
        return pl.select(
            pl.concat_str([words.gather(starts + step) for step in range(length)], separator=" ")
        ).to_series()

    return Keys(rows, found, texts)


def _parentheses(terms: pl.DataFrame) -> Keys:
    closed = terms.select("source", "name").with_row_index("row").filter(pl.col("name").str.contains(")", literal=True))
    found = closed.select("row", "source", key=pl.col("name").str.to_lowercase().str.extract_all(r"\([^()]+\)"))
    keys = found.explode("key").select("row", key=pl.concat_str("source", "key", separator=" "))
    return _listed(keys.unique(maintain_order=True))


def _head(terms: pl.DataFrame) -> Keys:
    """The last word before any qualifier, in the singular: `cell` for "Mast cells, cultured"."""
    phrase = pl.col("name").str.to_lowercase().str.replace(r"(?:, | of | in | with | for | \().*", "")
    return _field(phrase.str.split(" ").list.last().str.strip_suffix("s"), terms)


FEATURES: dict[str, Callable[[pl.DataFrame], Keys]] = {
    "source": partial(_field, pl.col("source")),
    "source_concept": partial(_field, pl.concat_str("source", "source_concept", separator=" ")),
    "name": partial(_field, pl.col("name")),
    "parenthesis": _parentheses,
    "word": partial(_ngrams, 1),
    "bigram": partial(_ngrams, 2),
    "trigram": partial(_ngrams, 3),
    "folded_name": partial(_field, pl.col("name").str.to_lowercase()),
    "head": _head,
    "hierarchy": partial(_field, pl.col("hierarchy").str.to_lowercase()),
}


@dataclass(frozen=True)
class Table:
    """Each entry is a key's hash with a label in its last byte. They are sorted, so a look-up is a binary search."""

    entries: Hashes
    atoms: NDArray[np.uint32]

    @classmethod
    def count(cls, feature: str, atoms: pl.DataFrame, labels: NDArray[np.uint8]) -> Self:
        parts = [np.empty(0, np.uint64)]
        for start in range(0, len(atoms), ATOMS_AT_ONCE):
            keys = FEATURES[feature](atoms.slice(start, ATOMS_AT_ONCE))
            parts.append(keys.hashes & ~LABEL_BITS | labels[start + keys.rows])
        entries = np.concatenate(parts)
        parts.clear()
        entries.sort()
        firsts = np.flatnonzero(np.r_[True, entries[1:] != entries[:-1]][: len(entries)])
        return cls(entries[firsts], np.diff(firsts, append=len(entries)).astype(np.uint32))

    @classmethod
    def of_keys(cls, keys: pl.Series, labels: NDArray[np.uint8], atoms: NDArray[np.uint32]) -> Self:
        entries = hashes(keys) & ~LABEL_BITS | labels
        order = entries.argsort()
        return cls(entries[order], atoms[order])

    @classmethod
    def open(cls, folder: Path, feature: str) -> Self:
        return cls(*(np.load(folder / f"{feature}.{part}.npy", mmap_mode="r") for part in ("entries", "atoms")))

    def save(self, folder: Path, feature: str) -> None:
        for part, values in vars(self).items():
            np.save(folder / f"{feature}.{part}.npy", values)

    def look_up(self, keys: Hashes, labels: int) -> csr_array:
        """The atoms of each key, by label."""
        distinct, place = np.unique(keys & ~LABEL_BITS, return_inverse=True)
        first, end = self.entries.searchsorted(distinct), self.entries.searchsorted(distinct | LABEL_BITS, "right")
        edges = np.r_[0, (end - first).cumsum()]
        found = np.arange(edges[-1]) + np.repeat(first - edges[:-1], end - first)
        columns = (self.entries[found] & LABEL_BITS).astype(np.int64)
        return csr_array((self.atoms[found].astype(float), columns, edges), shape=(len(distinct), labels))[place]


def count(features: Iterable[str], atoms: pl.DataFrame, labels: NDArray[np.uint8]) -> dict[str, Table]:
    with ThreadPoolExecutor(FEATURES_AT_ONCE) as pool:
        tables = {feature: pool.submit(Table.count, feature, atoms, labels) for feature in features}
    return {feature: table.result() for feature, table in tables.items()}


def summed(values: csr_array, weights: NDArray[np.float64], rows: Places, size: int) -> NDArray[np.float64]:
    """Add up the weighted rows of `values` that belong to the same term."""
    return np.asarray((csr_array((weights, (rows, np.arange(len(rows)))), shape=(size, len(rows))) @ values).toarray())
