"""Types from a name's characters and words, by a model like fastText that is quick enough to read a whole release."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.groups.fused.evidence import softmax
from atomsense.groups.settings import FusedSettings
from atomsense.release.semantic_types import TYPES
from atomsense.runtime.arrays import map_array
from atomsense.runtime.compiling import compiled, widened
from atomsense.text.hashing import SPACE, Hashes, Places, as_bytes, span_hash

WIDTH, BUCKETS_PER_ATOM = 32, 16
MOST_BUCKETS, MOST_BUCKETS_UP_TO = 1 << 19, 1_500_000  # atoms; beyond, the buckets grow in proportion
LONGEST, ROWS_AT_ONCE = 120, 20_000  # bytes read from each end of a name
OUTPUT_RATE, NEGLIGIBLE = 0.015, 0.002
OPEN, CLOSE, SHAPE_LENGTH = ord("<"), ord(">"), 12
SHAPES = np.arange(256, dtype=np.uint8)  # for each byte, `a`, `A`, `0` or itself
for _signs in (ascii_lowercase, ascii_uppercase, digits):
    SHAPES[list(_signs.encode())] = ord(_signs[0])

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
# Where each name's n-grams start, and each one's bucket and weight.
Bags = tuple[Places, NDArray[np.uint32], Floats]
# From spelt terms, the texts whose characters, words and shapes are read.
Texts = Callable[[pl.DataFrame], tuple[pl.Series, pl.Series, pl.Series]]


def folded_texts(terms: pl.DataFrame) -> tuple[pl.Series, pl.Series, pl.Series]:
    return terms["folded"], terms["words"], terms["folded"]


@dataclass(frozen=True)
class Ngrams:
    vectors: NDArray[np.float16]  # a row for each bucket of hashes
    output: Floats  # a column for each type, with its bias last
    texts: Texts = folded_texts

    @classmethod
    def fit(
        cls, atoms: pl.DataFrame, types: NDArray[np.uint8], rates: NDArray[Any], settings: FusedSettings, seed: int
    ) -> Self:
        """Each epoch draws every atom afresh, with the probability `rates`."""
        rng, names = np.random.default_rng(seed), atoms.select("folded", "words")
        buckets = min(BUCKETS_PER_ATOM * len(atoms), int(MOST_BUCKETS * max(1, len(atoms) / MOST_BUCKETS_UP_TO)))
        present, labels = np.unique(types, return_inverse=True)
        vectors, squares = np.zeros((buckets, WIDTH), np.float32), np.zeros(buckets, np.float32)
        output = rng.normal(0, 0.3, (WIDTH + 1, len(present))).astype(np.float32)
        epochs = (np.flatnonzero(rng.random(len(rates)) < rates) for _ in range(settings.ngram_epochs))
        order = np.concatenate([rng.permutation(rows) for rows in epochs])
        for start in range(0, len(order), ROWS_AT_ONCE):
            rows = order[start : start + ROWS_AT_ONCE]
            pace = (1 - (start + np.arange(len(rows))) / len(order)).astype(np.float32)
            bags = _bags(*folded_texts(names[rows]), buckets)
            _learn(*bags, labels[rows], pace, settings.ngram_learning_rate, vectors, squares, output)
        everything = np.zeros((WIDTH + 1, len(TYPES)), np.float32)
        everything[-1], everything[:, present] = -1e4, output
        halved = vectors.astype(np.float16)
        halved.setflags(write=False)  # like a mapped one, so that the loop is compiled once
        return cls(halved, everything)

    @classmethod
    def open(cls, folder: Path, texts: Texts) -> Self:
        return cls(map_array(folder / "ngrams.vectors.npy"), np.load(folder / "ngrams.output.npy"), texts)

    def save(self, folder: Path) -> None:
        np.save(folder / "ngrams.vectors.npy", self.vectors)
        np.save(folder / "ngrams.output.npy", self.output)

    def probabilities(self, terms: pl.DataFrame) -> Floats:
        """Spelt terms by types."""
        states = _sums(*_bags(*self.texts(terms), len(self.vectors)), self.vectors.view(np.uint16))
        return softmax(states.astype(float) @ self.output[:-1] + self.output[-1])


def _bags(names: pl.Series, words: pl.Series, shapes: pl.Series, size: int) -> Bags:
    return _all_ngrams(*as_bytes(names), *as_bytes(words), *as_bytes(shapes), SHAPES, size)


@compiled
def _all_ngrams(
    names: Bytes,
    of_names: Places,
    words: Bytes,
    of_words: Places,
    shapes: Bytes,
    of_shapes: Places,
    shape: Bytes,
    size: int,
) -> Bags:
    """3- and 6-grams of the name, 4-grams of its words, the words and their pairs, and 3-grams of its shape."""
    count = len(of_names) - 1
    most = 2 * len(names) + 2 * len(words) + (SHAPE_LENGTH + 8) * count
    edges, found, weights = np.zeros(count + 1, np.int64), np.empty(most, np.uint64), np.empty(most, np.float32)
    end = 0
    for row in range(count):
        name, own = _ends(names[of_names[row] : of_names[row + 1]]), _ends(words[of_words[row] : of_words[row + 1]])
        marked, spaced = _between(OPEN, name, CLOSE), _between(SPACE, own, SPACE)
        end = _characters(marked, 3, found, weights, end)
        end = _characters(spaced, 4, found, weights, end)
        end = _characters(marked, 6, found, weights, end)
        end = _words(own, 1, found, weights, end)
        end = _words(_between(OPEN, spaced, CLOSE), 2, found, weights, end)
        # The pattern of letters, digits and signs tells a symbol from a word.
        pattern = shape[shapes[of_shapes[row] : of_shapes[row + 1]][1 : SHAPE_LENGTH + 1]]
        edges[row + 1] = end = _characters(_between(OPEN, pattern, CLOSE)[1:], 3, found, weights, end)
    return edges, ((found[:end] >> np.uint64(33)) % np.uint64(size)).astype(np.uint32), weights[:end]


@compiled
def _ends(text: Bytes) -> Bytes:
    return text.copy() if len(text) < 2 * LONGEST else np.concatenate((text[:LONGEST], text[-LONGEST:]))


@compiled
def _between(first: int, text: Bytes, last: int) -> Bytes:
    marked = np.empty(len(text) + 2, np.uint8)
    marked[0], marked[1:-1], marked[-1] = first, text, last
    return marked


@compiled
def _characters(text: Bytes, length: int, found: Hashes, weights: Floats, first: int) -> int:
    """Append the n-grams, which together have unit length, and return where they end."""
    count = max(len(text) - length + 1, 0)
    for start in range(count):
        found[first + start] = span_hash(text, start, start + length)
    weights[first : first + count] = max(count, 1) ** -0.5
    return first + count


@compiled
def _words(text: Bytes, length: int, found: Hashes, weights: Floats, first: int) -> int:
    """The same for the distinct runs of one or two words."""
    end, before, start = first, -1, 0
    for place in range(1, len(text) + 1):
        if place < len(text) and text[place] != SPACE:
            continue
        if length == 1 or before >= 0:
            found[end], seen = span_hash(text, start if length == 1 else before, place), first
            while found[seen] != found[end]:
                seen += 1
            end += seen == end
        before, start = start, place + 1
    weights[first:end] = max(end - first, 1) ** -0.5
    return end


@compiled
def _sums(edges: Places, buckets: NDArray[np.uint32], weights: Floats, bits: NDArray[np.uint16]) -> Floats:
    states = np.zeros((len(edges) - 1, WIDTH), np.float32)
    for row in range(len(states)):
        for entry in range(edges[row], edges[row + 1]):
            bucket, weight = buckets[entry], weights[entry]
            for column in range(WIDTH):
                states[row, column] += weight * widened(bits[bucket, column])
    return states


@compiled
def _learn(
    edges: Places,
    buckets: NDArray[np.uint32],
    weights: Floats,
    labels: Places,
    pace: Floats,
    learning_rate: float,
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
            bucket, weight = buckets[entry], weights[entry]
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
            bucket, weight = buckets[entry], weights[entry]
            squares[bucket] += weight * weight * size
            step = np.float32(learning_rate) * pace[row] * weight / np.sqrt(squares[bucket] + np.float32(1))
            for column in range(width):
                vectors[bucket, column] -= step * slope[column]
