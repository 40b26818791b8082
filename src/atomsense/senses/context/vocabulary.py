"""The words of a corpus, and how each behaves in it."""

from collections.abc import Iterable
from itertools import count, repeat
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from atomsense.runtime.lookup import Indices
from atomsense.senses.sparse import counted, unit_rows
from atomsense.text.tokens import PAUSE_KEY, Tokens, tokenise
from atomsense.text.words import FUNCTION_WORDS

MIN_TEXTS = 2
MAX_WORDS = 100_000
SMOOTHING = 10  # uses of an average word that are added to each word's own
# A verb, an adjective and the name of a thing differ in their neighbours.
NEIGHBOURS = {
    "after_article": (-1, ("the", "a", "an", "this", "no")),
    "after_preposition": (-1, ("of", "with", "for", "in", "by", "from")),
    "after_verb": (-1, ("was", "were", "is", "are", "be", "been", "not", "can", "may", "we")),
    "before_pause": (1, (PAUSE_KEY,)),
    "before_of": (1, ("of",)),
    "before_article": (1, ("the", "a", "an", "that")),
    "before_to": (1, ("to", "from", "by")),
    "before_verb": (1, ("was", "were", "is", "are", "has", "have")),
}
BEHAVIOURS = ("repeated", *NEIGHBOURS)


class Vocabulary:
    """`words` has `key` in order, `idf`, `rank` by frequency, the share of uses in `capitals`, and the BEHAVIOURS,
    each as the log of its rate over an average word's."""

    def __init__(self, words: pl.DataFrame) -> None:
        self.words = words
        self.size = len(words)
        self.idf, self.rank, self.capitals = (words[name].to_numpy() for name in ("idf", "rank", "capitals"))
        self._ids = dict(zip(words["key"].to_list(), count()))
        self._behaviours = words.select(BEHAVIOURS).to_numpy()

    @classmethod
    def empty(cls) -> Self:
        numbers = dict.fromkeys(("idf", "rank", "capitals", *BEHAVIOURS), pl.Float32)
        return cls(pl.DataFrame(schema={"key": pl.String, **numbers}))

    @classmethod
    def of(cls, corpus: Iterable[Tokens]) -> Self:
        counts = []
        texts = 0
        for tokens in corpus:
            counts.append(_counts(tokens))
            texts += len(np.unique(tokens.text))
        common = pl.concat(counts).group_by("key").sum().filter(pl.col("texts") >= MIN_TEXTS)
        ranked = common.sort("texts", "key", descending=True).head(MAX_WORDS).with_row_index("rank")
        uses = pl.col("uses")
        is_content = ~pl.col("key").is_in([PAUSE_KEY, *FUNCTION_WORDS])

        def above_average(name: str) -> pl.Expr:
            average = (pl.col(name).filter(is_content).sum() + 1) / (uses.filter(is_content).sum() + 1)
            return ((pl.col(name) / average + SMOOTHING) / (uses + SMOOTHING)).log()

        words = ranked.select(
            "key",
            "rank",
            *map(above_average, BEHAVIOURS),
            idf=((texts + 1) / pl.col("texts")).log(),
            capitals=pl.col("capitals") / uses,
        )
        return cls(words.cast({pl.Float64: pl.Float32}).sort("key"))

    def ids(self, keys: list[str]) -> Indices:
        """-1 for an unknown word."""
        return np.fromiter(map(self._ids.get, keys, repeat(-1)), np.int64, len(keys))

    def behaviour(self, keys: list[str]) -> dict[str, NDArray[np.float32]]:
        """An unknown word counts as average."""
        ids = self.ids(keys)
        values = np.zeros((len(ids), len(BEHAVIOURS)), np.float32)
        values[ids >= 0] = self._behaviours[ids[ids >= 0]]
        return dict(zip(BEHAVIOURS, values.T, strict=True))

    def in_capitals(self, key: str) -> float:
        """The share of a word's uses that are."""
        return float(self.capitals[self._ids[key]]) if key in self._ids else 0.0

    def weights(self, texts: list[str]) -> csr_array:
        """A unit row of TF-IDF for each text."""
        tokens = tokenise(texts)
        return self.weighted(counted(tokens.text, self.ids(tokens.keys)[tokens.word], (len(texts), self.size)))

    def weighted(self, counts: csr_array) -> csr_array:
        weights = (1 + np.log(counts.data)) * self.idf[counts.indices]
        return unit_rows(csr_array((weights, counts.indices, counts.indptr), counts.shape))


def _counts(tokens: Tokens) -> pl.DataFrame:
    keys, key_of = np.unique(np.array(tokens.keys, object), return_inverse=True)
    word = key_of[tokens.word]

    def total(marks: NDArray[np.bool_]) -> Indices:
        return np.bincount(word[marks], minlength=len(keys))

    uses = np.bincount(word, minlength=len(keys))
    texts = np.bincount(np.unique(tokens.text * len(keys) + word) % max(len(keys), 1), minlength=len(keys))
    counts = {"uses": uses, "texts": texts, "repeated": uses - texts}
    capitals = np.array([surface[:2].isupper() for surface in tokens.surfaces], bool)
    for name, (side, words) in NEIGHBOURS.items():
        counts[name] = total(np.roll(np.array([key in words for key in keys], bool)[word], -side))
    return pl.DataFrame(
        {"key": pl.Series(keys.tolist(), dtype=pl.String), "capitals": total(capitals[tokens.word]), **counts}
    )
