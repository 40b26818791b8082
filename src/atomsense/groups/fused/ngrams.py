"""Types from a name's characters and words, by a model like fastText that is quick enough to read a whole release."""

from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.special import softmax

from atomsense.release.semantic_types import TYPES
from atomsense.runtime.compiling import compiled
from atomsense.text.hashing import Places, character_ngrams, word_ngrams

WIDTH, MOST_BUCKETS, BUCKETS_PER_ATOM = 32, 1 << 19, 16
LONGEST, ROWS_AT_ONCE = 120, 20_000  # characters read from each end of a name
EPOCHS, LEARNING_RATE, OUTPUT_RATE = 4, 0.2, 0.015
NEGLIGIBLE = 0.002
SHAPES = {sign: signs[0] for signs in (ascii_lowercase, ascii_uppercase, digits) for sign in signs[1:]}

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Ngrams:
    vectors: NDArray[np.float16]  # a row for each bucket of hashes
    output: Floats  # a column for each type, with its bias last

    @classmethod
    def fit(cls, names: pl.Series, types: NDArray[np.uint8], rates: NDArray[Any], seed: int) -> Self:
        """Each epoch draws every atom afresh, with the chance `rates`."""
        rng, buckets = np.random.default_rng(seed), min(MOST_BUCKETS, BUCKETS_PER_ATOM * len(names))
        present, labels = np.unique(types, return_inverse=True)
        vectors, squares = np.zeros((buckets, WIDTH), np.float32), np.zeros(buckets, np.float32)
        output = rng.normal(0, 0.3, (WIDTH + 1, len(present))).astype(np.float32)
        order = np.concatenate([rng.permutation(np.flatnonzero(rng.random(len(rates)) < rates)) for _ in range(EPOCHS)])
        for start in range(0, len(order), ROWS_AT_ONCE):
            rows = order[start : start + ROWS_AT_ONCE]
            bag = _bag(names.gather(rows), buckets)
            pace = (1 - (start + np.arange(len(rows))) / len(order)).astype(np.float32)
            _learn(bag.indptr, bag.indices, bag.data, labels[rows], pace, vectors, squares, output)
        everything = np.zeros((WIDTH + 1, len(TYPES)), np.float32)
        everything[-1], everything[:, present] = -1e4, output
        return cls(vectors.astype(np.float16), everything)

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(*(np.load(folder / f"ngrams.{part}.npy", mmap_mode="r") for part in ("vectors", "output")))

    def save(self, folder: Path) -> None:
        for part, values in vars(self).items():
            np.save(folder / f"ngrams.{part}.npy", values)

    def chances(self, names: pl.Series) -> Floats:
        """Names by types."""
        bag = _bag(names, len(self.vectors))
        used = np.bincount(bag.indices, minlength=len(self.vectors)) > 0
        narrow = csr_array((bag.data, (used.cumsum() - 1)[bag.indices], bag.indptr), (len(names), used.sum()))
        states = narrow @ self.vectors[used].astype(np.float32)
        return np.asarray(softmax(states.astype(float) @ self.output[:-1] + self.output[-1], 1), np.float32)


def _bag(names: pl.Series, buckets: int) -> csr_array:
    """Names by buckets. Each kind of n-gram has unit length."""
    names = names.zip_with(names.str.len_bytes() < 2 * LONGEST, names.str.head(LONGEST) + names.str.tail(LONGEST))
    lower = names.str.to_lowercase()
    words = lower.str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars()
    kinds = (
        character_ngrams("<" + lower + ">", 3),
        character_ngrams(" " + words + " ", 4),
        character_ngrams("<" + lower + ">", 6),
        word_ngrams(words, 1)[::2],
        word_ngrams("< " + words + " >", 2)[::2],
        # The pattern of capitals and digits tells a symbol from a word. Whether a name starts with one is only style.
        character_ngrams(names.str.slice(1, 12).str.replace_many(SHAPES) + ">", 3),
    )
    parts = []
    for rows, found in kinds:
        sizes = np.bincount(rows, minlength=len(names))
        weights = (1 / np.sqrt(np.maximum(sizes, 1))).astype(np.float32)[rows]
        columns = (found >> np.uint64(33)).astype(np.int32) % np.int32(buckets)
        parts.append(csr_array((weights, columns, np.r_[0, sizes.cumsum()].astype(np.int32)), (len(names), buckets)))
    joined = hstack(parts, format="csr")
    return csr_array((joined.data, joined.indices % buckets, joined.indptr), (len(names), buckets))


@compiled
def _learn(
    edges: NDArray[np.int32],
    buckets: NDArray[np.int32],
    weights: Floats,
    labels: Places,
    pace: Floats,
    vectors: Floats,
    squares: Floats,
    output: Floats,
) -> None:
    """One step of descent for each name. Buckets follow AdaGrad."""
    width, types = vectors.shape[1], output.shape[1]
    state, slope, errors = np.ones(width + 1, np.float32), np.empty(width + 1, np.float32), np.empty(types, np.float32)
    for row in range(len(labels)):
        state[:-1], slope[:], errors[:] = 0, 0, 0
        for entry in range(edges[row], edges[row + 1]):
            bucket, weight = np.uint32(buckets[entry]), weights[entry]
            for column in range(width):
                state[column] += weight * vectors[bucket, column]
        for column in range(width + 1):
            value = state[column]
            for label in range(types):
                errors[label] += value * output[column, label]
        top = errors.max()
        for label in range(types):
            errors[label] = np.exp(errors[label] - top) if errors[label] > top - 8 else 0
        errors /= errors.sum()
        errors[labels[row]] -= 1
        for label in range(types):
            if abs(errors[label]) > NEGLIGIBLE:
                step = np.float32(OUTPUT_RATE) * pace[row] * errors[label]
                for column in range(width + 1):
                    slope[column] += errors[label] * output[column, label]
                    output[column, label] -= step * state[column]
        size = np.square(slope[:-1]).mean()
        for entry in range(edges[row], edges[row + 1] if size else 0):
            bucket, weight = np.uint32(buckets[entry]), weights[entry]
            squares[bucket] += weight * weight * size
            step = np.float32(LEARNING_RATE) * pace[row] * weight / np.sqrt(squares[bucket] + np.float32(1))
            for column in range(width):
                vectors[bucket, column] -= step * slope[column]
