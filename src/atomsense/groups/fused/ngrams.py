"""Types from a name's characters and words, by a model like fastText that is quick enough to read a whole release."""

from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.encoders.embedder import Bags, Embedder, Floats, add_bag, descend_bag, sums
from atomsense.groups.fused.evidence import softmax
from atomsense.groups.fused.spelling import Spelling, ngram_texts
from atomsense.groups.settings import FusedSettings
from atomsense.release.semantic_types import TYPES
from atomsense.runtime.arrays import map_array
from atomsense.runtime.compiling import compiled
from atomsense.text.hashing import SPACE, Hashes, Places, span_hash
from atomsense.text.packing import as_bytes

WIDTH = 32
BUCKETS_PER_ATOM = 16
MOST_BUCKETS, MOST_BUCKETS_UP_TO = 1 << 19, 1_500_000  # atoms; beyond, the buckets grow in proportion
LONGEST, ROWS_AT_ONCE = 120, 20_000  # bytes read from each end of a name
OUTPUT_RATE = 0.015
NEGLIGIBLE, FAR_BEHIND = 0.002, 8  # an error and a gap in log odds, from which training need not reckon
OPEN = ord("<")
CLOSE = ord(">")
SHAPE_LENGTH = 12
SHAPES = np.arange(256, dtype=np.uint8)  # for each byte, `a`, `A`, `0` or itself
for _signs in (ascii_lowercase, ascii_uppercase, digits):
    SHAPES[list(_signs.encode())] = ord(_signs[0])

Bytes = NDArray[np.uint8]


@dataclass(frozen=True)
class Ngrams:
    vectors: NDArray[np.float16]  # a row for each bucket of hashes
    output: Floats  # a column for each type, with its bias last
    spelling: Spelling = Spelling.NORMALISED

    @classmethod
    def fit(
        cls, atoms: pl.DataFrame, types: NDArray[np.uint8], rates: NDArray[Any], settings: FusedSettings, seed: int
    ) -> Self:
        """Each epoch draws every atom afresh, with the probability `rates`."""
        rng = np.random.default_rng(seed)
        names = atoms.select("folded", "words")
        buckets = min(BUCKETS_PER_ATOM * len(atoms), int(MOST_BUCKETS * max(1, len(atoms) / MOST_BUCKETS_UP_TO)))
        present, labels = np.unique(types, return_inverse=True)
        embedder = Embedder.of(np.zeros((buckets, WIDTH), np.float32), settings.ngram_learning_rate, first_squares=1)
        output = rng.normal(0, 0.3, (WIDTH + 1, len(present))).astype(np.float32)
        epochs = (np.flatnonzero(rng.random(len(rates)) < rates) for _ in range(settings.ngram_epochs))
        order = np.concatenate([rng.permutation(rows) for rows in epochs])
        for start in range(0, len(order), ROWS_AT_ONCE):
            rows = order[start : start + ROWS_AT_ONCE]
            pace = (1 - (start + np.arange(len(rows))) / len(order)).astype(np.float32)
            bags = _bags(*ngram_texts(names[rows], Spelling.NORMALISED), buckets)
            _learn(embedder, output, bags, labels[rows], pace)
        everything = np.zeros((WIDTH + 1, len(TYPES)), np.float32)
        everything[-1] = -1e4  # for the types that the release lacks
        everything[:, present] = output
        halved = embedder.table.astype(np.float16)
        halved.setflags(write=False)  # like a mapped one, so that the loop is compiled once
        return cls(halved, everything)

    @classmethod
    def open(cls, folder: Path, spelling: Spelling) -> Self:
        return cls(map_array(folder / "ngrams.vectors.npy"), np.load(folder / "ngrams.output.npy"), spelling)

    def save(self, folder: Path) -> None:
        np.save(folder / "ngrams.vectors.npy", self.vectors)
        np.save(folder / "ngrams.output.npy", self.output)

    def probabilities(self, terms: pl.DataFrame) -> Floats:
        """Spelt terms by types."""
        states = sums(self.vectors, _bags(*ngram_texts(terms, self.spelling), len(self.vectors)))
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
    edges = np.zeros(count + 1, np.int64)
    found = np.empty(most, np.uint64)
    weights = np.empty(most, np.float32)
    end = 0
    for row in range(count):
        marked = _between(OPEN, _ends(names[of_names[row] : of_names[row + 1]]), CLOSE)
        own = _ends(words[of_words[row] : of_words[row + 1]])
        spaced = _between(SPACE, own, SPACE)
        end = _characters(marked, 3, found, weights, end)
        end = _characters(spaced, 4, found, weights, end)
        end = _characters(marked, 6, found, weights, end)
        end = _words(own, 1, found, weights, end)
        end = _words(_between(OPEN, spaced, CLOSE), 2, found, weights, end)
        # The pattern of letters, digits and signs tells a symbol from a word.
        pattern = shape[shapes[of_shapes[row] : of_shapes[row + 1]][1 : SHAPE_LENGTH + 1]]
        edges[row + 1] = end = _characters(_between(OPEN, pattern, CLOSE)[1:], 3, found, weights, end)
    return Bags(edges, ((found[:end] >> np.uint64(33)) % np.uint64(size)).astype(np.int32), weights[:end])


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
    end = first
    before = -1
    start = 0
    for place in range(1, len(text) + 1):
        if place < len(text) and text[place] != SPACE:
            continue
        if length == 1 or before >= 0:
            found[end] = span_hash(text, start if length == 1 else before, place)
            seen = first
            while found[seen] != found[end]:
                seen += 1
            if seen == end:
                end += 1
        before, start = start, place + 1
    weights[first:end] = max(end - first, 1) ** -0.5
    return end


@compiled
def _learn(embedder: Embedder, output: Floats, bags: Bags, labels: Places, pace: Floats) -> None:
    """One step of descent for each name."""
    state = np.ones(WIDTH + 1, np.float32)  # the last is for the bias
    slope = np.empty(WIDTH + 1, np.float32)
    errors = np.empty(output.shape[1], np.float32)
    for name in range(len(labels)):
        state[:WIDTH] = 0
        add_bag(embedder.table, bags, name, state)
        _softmax(state, output, errors)
        errors[labels[name]] -= 1
        slope[:] = 0
        for label, error in enumerate(errors):
            if abs(error) > NEGLIGIBLE:
                step = np.float32(OUTPUT_RATE) * pace[name] * error
                for column in range(WIDTH + 1):
                    slope[column] += error * output[column, label]
                    output[column, label] -= step * state[column]
        if slope.any():
            descend_bag(embedder, bags, name, slope[:WIDTH], pace[name])


@compiled
def _softmax(state: Floats, output: Floats, out: Floats) -> None:
    out[:] = 0
    for column, value in enumerate(state):
        for label in range(len(out)):
            out[label] += value * output[column, label]
    top = out.max()
    for label in range(len(out)):
        out[label] = np.exp(out[label] - top) if out[label] > top - FAR_BEHIND else 0
    out /= out.sum()
