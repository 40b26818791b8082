"""Tell names from random keystrokes, which no release holds and so no calibration has seen."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, logit

from atomsense.groups.counts import Table
from atomsense.release.semantic_types import GROUPS
from atomsense.text.hashing import hashes

LETTERS = 27  # a to z, and the edge of a word
MOST_READ = 300_000
GIBBERISH = 0.02  # the share of unknown names that are taken to be random before their letters are read


def some_words(names: pl.Series) -> pl.Series:
    return _spread(names).str.to_lowercase().str.split(" ").explode().unique().sort()


def letter_gains(words: pl.Series) -> NDArray[np.float64]:
    """How much likelier than by chance each letter is after the two before it, as a logarithm."""
    words = _spread(words)
    # Short words are mostly symbols, which are as good as random.
    _, triples = _triples(words.filter(words.str.contains(r"^[a-z]{6,}$")))
    counts = np.bincount(triples, minlength=LETTERS**3).reshape(-1, LETTERS) + 0.1
    return np.asarray(np.log(counts / counts.sum(1, keepdims=True) * LETTERS).ravel())


class Spelling:
    def __init__(self, gains: NDArray[np.float64], words: Table) -> None:
        self._gain, self._words = gains, words

    def plausibility(self, names: pl.Series) -> NDArray[np.float64]:
        """The probability that each name was not typed at random: 1 with a known word, and 0 with no Latin letter."""
        row, triples = _triples(names)
        odds = np.bincount(row, self._gain[triples], len(names)) - logit(GIBBERISH)
        words = names.str.to_lowercase().str.extract_all("[a-z]{4,}").to_frame("word").with_row_index().explode("word")
        known = self._words.look_up(hashes(words["word"]), len(GROUPS)).sum(1) > 0
        odds[words["index"].to_numpy()[known]] = np.inf
        return np.asarray(expit(odds) * (np.bincount(row, minlength=len(names)) > 0))


def _spread(texts: pl.Series) -> pl.Series:
    return texts.gather_every(len(texts) // MOST_READ + 1)


def _triples(names: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each letter with the two before it, as one number, and the row of its name."""
    words = names.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase().str.extract_all("[a-z]+")
    texts = words.list.eval("``" + pl.element()).list.join("")  # the character before `a` marks an edge
    letters = np.frombuffer("".join(["``", *texts]).encode(), np.uint8).astype(np.int64) - ord("`")
    row = np.repeat(np.arange(len(names)), texts.str.len_bytes().to_numpy().astype(np.int64))
    triples = (letters[:-2] * LETTERS + letters[1:-1]) * LETTERS + letters[2:]
    return row[letters[2:] > 0], triples[letters[2:] > 0]
