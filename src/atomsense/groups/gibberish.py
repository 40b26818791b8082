"""Tell names from random keystrokes, which no release holds and so no calibration has seen."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.groups.counts import Table
from atomsense.text.hashing import Places, hashes
from atomsense.text.normalising import normalise

LETTERS = 27  # a to z, and the edge of a word
MOST_READ = 300_000
GIBBERISH = 0.02  # the share of unknown names that are taken to be random before their letters are read
TELLING_WORD = 4  # letters; a shorter word may be known by chance
LATIN = re.compile("[a-z]+")


def some_words(names: pl.Series) -> pl.Series:
    return _spread(names).str.split(" ").explode().unique().sort()


def letter_gains(words: pl.Series) -> NDArray[np.float64]:
    """How much likelier than by chance each letter is after the two before it, as a logarithm."""
    words = _spread(words)
    # Short words are mostly symbols, which are as good as random.
    _, triples = _triples([[word] for word in words.filter(words.str.contains(r"^[a-z]{6,}$"))])
    counts = np.bincount(triples, minlength=LETTERS**3).reshape(-1, LETTERS) + 0.1
    return np.asarray(np.log(counts / counts.sum(1, keepdims=True) * LETTERS).ravel())


@dataclass(frozen=True)
class LetterModel:
    gains: NDArray[np.float64]
    words: Table

    def plausibility(self, names: list[str]) -> NDArray[np.float64]:
        """The probability that each name was not typed at random: 1 with a known word, and 0 with no Latin letter."""
        split = [LATIN.findall(name.lower() if name.isascii() else normalise(name)) for name in names]
        row, triples = _triples(split)
        odds = np.bincount(row, self.gains[triples], len(names)) + np.log(1 / GIBBERISH - 1)
        telling = [(row, word) for row, words in enumerate(split) for word in words if len(word) >= TELLING_WORD]
        known = self.words.look_up(hashes([word for _, word in telling])).total > 0
        odds[np.array([row for row, _ in telling], int)[known]] = np.inf
        return np.asarray((1 + np.tanh(odds / 2)) / 2 * (np.bincount(row, minlength=len(names)) > 0))


def _spread(texts: pl.Series) -> pl.Series:
    return texts.gather_every(len(texts) // MOST_READ + 1)


def _triples(names: list[list[str]]) -> tuple[Places, Places]:
    """Each letter with the two before it, as one number, and the row of its name."""
    texts = ["``".join(["", *words]) for words in names]  # the character before `a` marks an edge
    letters = np.frombuffer("".join(["``", *texts]).encode(), np.uint8).astype(np.int64) - ord("`")
    row = np.repeat(np.arange(len(names)), np.array([len(text) for text in texts], int))
    triples = (letters[:-2] * LETTERS + letters[1:-1]) * LETTERS + letters[2:]
    return row[letters[2:] > 0], triples[letters[2:] > 0]
