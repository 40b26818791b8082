"""Ambiguous phrases to settle. All uses of a phrase in a text are taken to share one sense."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
import polars as pl

from atomsense.runtime.lookup import Indices, ranges
from atomsense.senses.mentions import PASSAGE, Mention, Tagged
from atomsense.text.abbreviations import uses
from atomsense.text.tokens import Span, overlapping


@dataclass(frozen=True)
class Questions:
    tagged: Tagged
    places: Indices  # a row for each question: text, start, end
    senses: list[list[int]]
    spans: Indices  # a row for every use: question, text, start, end

    @classmethod
    def at(cls, tagged: Tagged, places: Sequence[Span], senses: list[list[int]]) -> Self:
        """Questions about given spans, whether or not the tagger found them."""
        spans = []
        for question, (text, start, end) in enumerate(places):
            passage = tagged.passage_of(text, start)
            opening = start - start % PASSAGE
            stretch = tagged.texts[text][opening : opening + PASSAGE]
            others = {(opening + left, opening + right) for left, right in uses(tagged.texts[text][start:end], stretch)}
            spans += [(question, passage, *span) for span in sorted({(start, end), *others})]
        placed = [(tagged.passage_of(text, start), start, end) for text, start, end in places]
        return cls(tagged.in_passages(), _table(placed, 3), senses, _table(spans, 4))

    @classmethod
    def about(cls, tagged: Tagged, mentions: Sequence[Mention]) -> Self:
        """A question for each distinct phrase in each text. `spans` follows the order of `mentions`."""
        numbers: dict[tuple[int | str, ...], int] = {}
        places: list[Span] = []
        senses, spans = [], []
        for mention in mentions:
            concepts = mention.term.concepts
            number = numbers.setdefault((mention.text, mention.term.wording, *concepts), len(numbers))
            spans.append((number, mention.text, mention.start, mention.end))
            if number == len(places):
                places.append(spans[-1][1:])
                senses.append(concepts)
        return cls(tagged, _table(places, 3), senses, _table(spans, 4))

    def subset(self, rows: Indices) -> "Questions":
        """Some of the questions, in the order of their sorted `rows`."""
        spans = self.spans[np.isin(self.spans[:, 0], rows)]
        spans[:, 0] = rows.searchsorted(spans[:, 0])
        return Questions(self.tagged, self.places[rows], [self.senses[row] for row in rows.tolist()], spans)

    def __len__(self) -> int:
        return len(self.senses)

    @cached_property
    def options(self) -> tuple[Indices, Indices]:
        """The question and the sense of every candidate. Scores are arrays in this order."""
        sizes = np.fromiter(map(len, self.senses), np.int64)
        return np.repeat(np.arange(len(self)), sizes), np.fromiter(chain.from_iterable(self.senses), np.int64)

    @cached_property
    def asked(self) -> pl.DataFrame:
        return _frame(self.places, self.senses)

    @cached_property
    def context(self) -> pl.DataFrame:
        """The mentions that are no question's use, with `question` for each that shares their text."""
        texts = self.tagged.texts
        asked_in = set(self.places[:, 0].tolist())
        found = [mention for mention in self.tagged.mentions if mention.text in asked_in]
        places = _table([(mention.text, mention.start, mention.end) for mention in found], 3)
        phrases = pl.Series([texts[mention.text][mention.start : mention.end] for mention in found], dtype=pl.String)
        mentions = _frame(places, [mention.term.concepts for mention in found]).with_columns(phrase=phrases)

        question = self.spans[:, 0]
        first, last = overlapping(tuple(places.T), tuple(self.spans.T[1:]))
        own = pl.DataFrame({"question": np.repeat(question, last - first), "mention": ranges(first, last)})
        pairs = self.asked.select("text").with_row_index("question").join(mentions.with_row_index("mention"), on="text")
        return pairs.join(own.cast(pl.UInt32), on=["question", "mention"], how="anti").sort("question", "mention")


def _table(rows: Sequence[tuple[int, ...]], width: int) -> Indices:
    return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, width)


def _frame(places: Indices, senses: list[list[int]]) -> pl.DataFrame:
    # Grouping a flat column is far quicker than converting many small lists.
    row = np.repeat(np.arange(len(senses)), np.fromiter(map(len, senses), np.int64))
    flat = pl.DataFrame({"row": row, "senses": np.fromiter(chain.from_iterable(senses), np.uint32)})
    listed = flat.group_by("row", maintain_order=True).agg("senses")["senses"]
    return pl.DataFrame({"text": places[:, 0], "start": places[:, 1], "end": places[:, 2], "senses": listed})
