"""How often each source, name, n-gram and so on goes with each label, in tables that are mapped from disk.

Terms come here spelt: besides their fields, they have the `folded` name and its `words` between single spaces.
"""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.runtime.arrays import Arrays
from atomsense.runtime.compiling import compiled
from atomsense.text.hashing import Hashes, Places, hashes, word_ngrams

ATOMS_AT_ONCE = 250_000
LABEL_BITS = np.uint64(0xFF)
GUESSES = 3
FEATURES_AT_ONCE = 2  # each holds all of its keys while it sorts them
PARENTHESIS = re.compile(r"\([^()]+\)")

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Keys:
    """The distinct keys of each term, in the order of the terms."""

    rows: Places
    hashes: Hashes
    texts: Callable[[Places], list[str]]  # spells out some of them


def _whole(keys: pl.Series) -> Keys:
    found = hashes(keys)
    rows = np.flatnonzero(found != hashes([""]))
    return Keys(rows, found[rows], lambda chosen: keys.gather(rows[chosen]).to_list())


def _column(name: str, terms: pl.DataFrame) -> Keys:
    return _whole(terms[name])


def _source_concepts(terms: pl.DataFrame) -> Keys:
    codes = terms["source_concept"]
    return _whole(terms["source"] + " " + codes if codes.null_count() < len(codes) else codes)


def _hierarchies(terms: pl.DataFrame) -> Keys:
    nodes = terms["hierarchy"]
    return _whole(nodes.str.to_lowercase() if nodes.null_count() < len(nodes) else nodes)


def _ngrams(length: int, terms: pl.DataFrame) -> Keys:
    names = terms["words"]
    rows, firsts, found = word_ngrams(names, length)

    def texts(chosen: Places) -> list[str]:
        words = {row: names[row].split(" ") for row in np.unique(rows[chosen]).tolist()}
        places = zip(rows[chosen].tolist(), firsts[chosen].tolist(), strict=True)
        return [" ".join(words[row][first : first + length]) for row, first in places]

    return Keys(rows, found, texts)


def _parentheses(terms: pl.DataFrame) -> Keys:
    found = {
        (row, f"{source} {text}"): None
        for row, (source, name) in enumerate(zip(terms["source"].to_list(), terms["folded"].to_list(), strict=True))
        if source and ")" in name
        for text in PARENTHESIS.findall(name.lower())
    }
    rows = np.array([row for row, _ in found], np.int64)
    keys = [key for _, key in found]
    return Keys(rows, hashes(keys), lambda chosen: [keys[place] for place in chosen.tolist()])


FEATURES: dict[str, Callable[[pl.DataFrame], Keys]] = {
    "source": partial(_column, "source"),
    "source_concept": _source_concepts,
    "name": partial(_column, "cased"),
    "parenthesis": _parentheses,
    "word": partial(_ngrams, 1),
    "bigram": partial(_ngrams, 2),
    "trigram": partial(_ngrams, 3),
    "folded_name": partial(_column, "words"),
    "head": partial(_column, "head"),
    "hierarchy": _hierarchies,
    "typed_word": partial(_ngrams, 1),
}


@dataclass(frozen=True)
class Counts:
    """For some keys, the `atoms` of each `key` and `label` that occur together, and each key's `total`."""

    key: Places
    label: Places
    atoms: Doubles
    total: Doubles

    def by_term(self, weights: Doubles, rows: Places, terms: int, labels: int) -> Doubles:
        """Add up the weighted counts of the keys that belong to the same term."""
        return _by_term(self.key, self.label, self.atoms, weights, rows, np.zeros((terms, labels)))


@dataclass(frozen=True)
class Table(Arrays):
    """Each entry is a key's hash with a label in its last byte. They are sorted."""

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

    def look_up(self, keys: Hashes) -> Counts:
        return Counts(*_counts(self.entries, self.atoms, keys))


def count(features: Iterable[str], atoms: pl.DataFrame, labels: NDArray[np.uint8]) -> dict[str, Table]:
    with ThreadPoolExecutor(FEATURES_AT_ONCE) as pool:
        tables = {feature: pool.submit(Table.count, feature, atoms, labels) for feature in features}
    return {feature: table.result() for feature, table in tables.items()}


@compiled
def _counts(entries: Hashes, atoms: NDArray[np.uint32], keys: Hashes) -> tuple[Places, Places, Doubles, Doubles]:
    firsts = np.empty(len(keys), np.int64)
    ends = np.empty(len(keys), np.int64)
    size = 0
    for key in range(len(keys)):
        firsts[key] = end = _first_from(entries, keys[key] & ~LABEL_BITS)
        while end < len(entries) and entries[end] <= keys[key] | LABEL_BITS:
            end += 1
        ends[key] = end
        size = size + end - firsts[key]
    owners, labels = np.empty(size, np.int64), np.empty(size, np.int64)
    counts = np.empty(size)
    totals = np.zeros(len(keys))
    row = 0
    for key in range(len(keys)):
        for place in range(firsts[key], ends[key]):
            owners[row] = key
            labels[row] = entries[place] & LABEL_BITS
            counts[row] = atoms[place]
            totals[key] += atoms[place]
            row += 1
    return owners, labels, counts, totals


@compiled
def _first_from(entries: Hashes, least: np.uint64) -> int:
    """The place of the first entry that is at least this. Hashes are spread evenly, so a few guesses come close."""
    place = 0
    density = len(entries) / 2.0**64
    for _ in range(GUESSES if len(entries) else 0):
        place = min(max(place + int((float(least) - float(entries[place])) * density), 0), len(entries) - 1)
    while place > 0 and entries[place - 1] >= least:
        place -= 1
    while place < len(entries) and entries[place] < least:
        place += 1
    return place


@compiled
def _by_term(keys: Places, labels: Places, atoms: Doubles, weights: Doubles, rows: Places, sums: Doubles) -> Doubles:
    for place, key in enumerate(keys):
        sums[rows[key], labels[place]] += atoms[place] * weights[key]
    return sums
