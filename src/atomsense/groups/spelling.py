"""Tell names from random keystrokes, which no release holds and so no calibration has seen."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, logit

from atomsense.lookup import positions

LETTERS = 27  # a to z, and the edge of a word
MOST_WORDS = 300_000
GIBBERISH = 0.02  # the share of unknown names that are taken to be random before their letters are read


class Spelling:
    """How likely each letter is after the two before it, in a release's words."""

    def __init__(self, words: pl.Series) -> None:
        self._words = words  # sorted
        spread = words.gather_every(len(words) // MOST_WORDS + 1)
        # Short words are mostly symbols, which are as good as random.
        _, triples = _triples(spread.filter(spread.str.contains(r"^[a-z]{6,}$")))
        counts = np.bincount(triples, minlength=LETTERS**3).reshape(-1, LETTERS) + 0.1
        self._gain = np.log(counts / counts.sum(1, keepdims=True) * LETTERS).ravel()

    def plausibility(self, names: pl.Series) -> NDArray[np.float64]:
        """The probability that each name was not typed at random: 1 with a known word, and 0 with no Latin letter."""
        row, triples = _triples(names)
        odds = np.bincount(row, self._gain[triples], len(names)) - logit(GIBBERISH)
        words = names.str.to_lowercase().str.extract_all("[a-z]{4,}").to_frame("word").with_row_index().explode("word")
        odds[words["index"].to_numpy()[positions(self._words, words["word"]) >= 0]] = np.inf
        return np.asarray(expit(odds) * (np.bincount(row, minlength=len(names)) > 0))


def _triples(names: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each letter with the two before it, as one number, and the row of its name."""
    words = names.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase().str.extract_all("[a-z]+")
    texts = words.list.eval("``" + pl.element()).list.join("")  # the character before `a` marks an edge
    letters = np.frombuffer("".join(["``", *texts]).encode(), np.uint8).astype(np.int64) - ord("`")
    row = np.repeat(np.arange(len(names)), texts.str.len_bytes().to_numpy().astype(np.int64))
    triples = (letters[:-2] * LETTERS + letters[1:-1]) * LETTERS + letters[2:]
    return row[letters[2:] > 0], triples[letters[2:] > 0]
