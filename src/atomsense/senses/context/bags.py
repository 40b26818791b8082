"""The words around a question, as sparse rows over a corpus's vocabulary."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from atomsense.senses.questions import Questions, covered
from atomsense.senses.sparse import unit_rows
from atomsense.senses.tagger.tokens import tokenise

MIN_TEXTS, MAX_WORDS = 2, 100_000
WINDOW = 6  # tokens on each side
SLOTS = (-2, -1, 1, 2)  # the neighbours that also count by their position
SLOT_WORDS = 4_000  # only the commonest words do


@dataclass(frozen=True)
class Bags:
    """A question's whole text is `texts[text] - own`. Many share a text, so training never spells that out."""

    texts: csr_array
    text: NDArray[np.int64]
    own: csr_array
    near: csr_array

    @classmethod
    def joined(cls, parts: list["Bags"]) -> "Bags":
        before = np.cumsum([0, *(part.texts.shape[0] for part in parts)])
        texts, own, near = (vstack([getattr(part, name) for part in parts], "csr") for name in ("texts", "own", "near"))
        return cls(
            texts, np.concatenate([part.text + shift for part, shift in zip(parts, before, strict=False)]), own, near
        )

    def whole(self) -> csr_array:
        return self.texts[self.text] - self.own


class Vocabulary:
    """`words` has `key` in order, `idf`, and `rank` by frequency."""

    def __init__(self, words: pl.DataFrame) -> None:
        self.words, self.size = words, len(words)
        self.near_width = self.size + len(SLOTS) * SLOT_WORDS
        self._idf, self._rank = words["idf"].to_numpy(), words["rank"].to_numpy()

    @classmethod
    def of(cls, corpus: Iterable[list[str]]) -> tuple["Vocabulary", int]:
        """Also returns the number of texts."""
        counts, texts = [], 0
        for batch in corpus:
            counts.append(tokenise(pl.Series(batch, dtype=pl.String)).group_by("key").agg(texts=pl.n_unique("text")))
            texts += len(batch)
        common = pl.concat(counts).group_by("key").sum().filter(pl.col("texts") >= MIN_TEXTS)
        ranked = common.sort("texts", "key", descending=True).head(MAX_WORDS).with_row_index("rank")
        return cls(
            ranked.select("key", "rank", idf=((texts + 1) / pl.col("texts")).log().cast(pl.Float32)).sort("key")
        ), texts

    def weights(self, texts: pl.Series) -> csr_array:
        """A unit row of TF-IDF for each text."""
        tokens = tokenise(texts)
        return self._weighted(self._counts(tokens["text"].to_numpy(), self._ids(tokens), len(texts)))

    def bags(self, questions: Questions) -> Bags:
        tokens, spans, asked = questions.tagged.tokens, questions.spans, len(questions)
        ids, text_of = np.r_[self._ids(tokens), -1], np.r_[tokens["text"].cast(pl.Int64).to_numpy(), -1]
        counts = self._counts(text_of, ids, len(questions.tagged.texts))
        texts, text = self._weighted(counts), questions.asked["text"].cast(pl.Int64).to_numpy()

        first, end = covered(tokens, spans)
        inside = spans.select("question", token=pl.int_ranges(first, end)).explode("token").cast(pl.Int64)
        own = self._counts(inside["question"].to_numpy(), ids[inside["token"].to_numpy()], asked).tocoo()
        if own.nnz:
            own.data *= texts[text[own.row], own.col] / counts[text[own.row], own.col]

        question, span_text = spans["question"].cast(pl.Int64).to_numpy(), spans["text"].to_numpy()

        def beside(distance: int) -> NDArray[np.int64]:
            place = (first.to_numpy() + distance if distance < 0 else end.to_numpy() - 1 + distance).clip(
                -1, len(ids) - 1
            )
            return np.where(text_of[place] == span_text, ids[place], -1)

        around = [beside(distance) for distance in range(-WINDOW, WINDOW + 1) if distance]
        near = [self._weighted(self._counts(np.tile(question, len(around)), np.concatenate(around), asked))]
        for slot in SLOTS:
            rank = np.r_[self._rank.astype(np.int64), -1][beside(slot)]
            near.append(unit_rows(self._counts(question, np.where(rank < SLOT_WORDS, rank, -1), asked, SLOT_WORDS)) / 2)
        return Bags(texts, text, own.tocsr(), hstack(near, "csr"))

    def _ids(self, tokens: pl.DataFrame) -> NDArray[np.int64]:
        numbered = self.words.select("key").with_row_index("id")
        return (
            tokens.join(numbered, on="key", how="left", maintain_order="left")["id"]
            .cast(pl.Int64)
            .fill_null(-1)
            .to_numpy()
        )

    def _counts(self, rows: NDArray[np.int64], ids: NDArray[np.int64], height: int, width: int = 0) -> csr_array:
        known = ids >= 0
        return csr_array((np.ones(known.sum(), np.float32), (rows[known], ids[known])), (height, width or self.size))

    def _weighted(self, counts: csr_array) -> csr_array:
        weights = counts.copy()
        weights.data = (1 + np.log(weights.data)) * self._idf[weights.indices]
        return unit_rows(weights)
