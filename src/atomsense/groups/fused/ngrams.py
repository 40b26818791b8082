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
from atomsense.runtime.compiling import compiled
from atomsense.text.hashing import Hashes, Places, character_ngrams, word_ngrams

WIDTH, BUCKETS_PER_ATOM = 32, 16
MOST_BUCKETS, MOST_BUCKETS_UP_TO = 1 << 19, 1_500_000  # atoms; beyond, the buckets grow in proportion
LONGEST, ROWS_AT_ONCE = 120, 20_000  # characters read from each end of a name
OUTPUT_RATE, NEGLIGIBLE = 0.015, 0.002
SHAPES = str.maketrans({sign: signs[0] for signs in (ascii_lowercase, ascii_uppercase, digits) for sign in signs})
# Numba cannot read fp16, so its bits are looked up.
HALVES = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)

Floats = NDArray[np.float32]
# Where each name's n-grams start, and each one's bucket and weight.
Bags = tuple[Places, NDArray[np.uint32], Floats]
# From spelt terms, the texts whose characters, words and shapes are read.
Texts = Callable[[pl.DataFrame], tuple[list[str], list[str], list[str]]]


def folded_texts(terms: pl.DataFrame) -> tuple[list[str], list[str], list[str]]:
    folded = terms["folded"].to_list()
    return folded, terms["words"].to_list(), folded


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
    def open(cls, folder: Path) -> Self:
        return cls(np.asarray(np.load(folder / "ngrams.vectors.npy", "r")), np.load(folder / "ngrams.output.npy"))

    def save(self, folder: Path) -> None:
        np.save(folder / "ngrams.vectors.npy", self.vectors)
        np.save(folder / "ngrams.output.npy", self.output)

    def probabilities(self, terms: pl.DataFrame) -> Floats:
        """Spelt terms by types."""
        states = _sums(*_bags(*self.texts(terms), len(self.vectors)), self.vectors.view(np.uint16), HALVES)
        return softmax(states.astype(float) @ self.output[:-1] + self.output[-1])


def _bags(names: list[str], words: list[str], shapes: list[str], buckets: int) -> Bags:
    def ends(text: str) -> str:
        return text if len(text) < 2 * LONGEST else text[:LONGEST] + text[-LONGEST:]

    marked, words = [f"<{ends(name)}>" for name in names], [ends(text) for text in words]
    kinds = (
        character_ngrams(marked, 3),
        character_ngrams([f" {text} " for text in words], 4),
        character_ngrams(marked, 6),
        word_ngrams(words, 1)[::2],
        word_ngrams([f"< {text} >" for text in words], 2)[::2],
        # The pattern of letters, digits and signs tells a symbol from a word.
        character_ngrams([f"{text[1:13].translate(SHAPES)}>" for text in shapes], 3),
    )
    return _merged(*zip(*kinds, strict=True), len(names), buckets)


@compiled
def _merged(rows: tuple[Places, ...], found: tuple[Hashes, ...], names: int, size: int) -> Bags:
    """All kinds of n-gram, name by name. Each kind has unit length."""
    total = sum([len(kind) for kind in rows])
    edges, buckets, weights = np.zeros(names + 1, np.int64), np.empty(total, np.uint32), np.empty(total, np.float32)
    read, written = np.zeros(len(rows), np.int64), 0
    for name in range(names):
        for kind in range(len(rows)):
            own, hashed, first, place = rows[kind], found[kind], written, read[kind]
            while place < len(own) and own[place] == name:
                buckets[written] = np.uint32(hashed[place] >> np.uint64(33)) % np.uint32(size)
                place, written = place + 1, written + 1
            weights[first:written], read[kind] = max(written - first, 1) ** -0.5, place
        edges[name + 1] = written
    return edges, buckets, weights


@compiled
def _sums(
    edges: Places, buckets: NDArray[np.uint32], weights: Floats, bits: NDArray[np.uint16], halves: Floats
) -> Floats:
    states = np.zeros((len(edges) - 1, bits.shape[1]), np.float32)
    for row in range(len(states)):
        for entry in range(edges[row], edges[row + 1]):
            for column in range(bits.shape[1]):
                states[row, column] += weights[entry] * halves[bits[buckets[entry], column]]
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
