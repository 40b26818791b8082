"""Ambiguous phrases to settle. All uses of a phrase in a text are taken to share one sense."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from atomsense.senses.concepts import Indices
from atomsense.senses.tagger.abbreviations import uses
from atomsense.senses.tagger.tagger import SPAN, Tagged, offsets, phrases_at


@dataclass(frozen=True)
class Questions:
    tagged: Tagged
    asked: pl.DataFrame  # a row for each question: text, start, end, senses
    spans: pl.DataFrame  # every use: question, text, start, end

    @classmethod
    def at(cls, tagged: Tagged, asked: pl.DataFrame) -> "Questions":
        """Questions about given spans, whether or not the tagger found them."""
        texts, spans = tagged.texts, []
        for question, (phrase, text, start, end) in enumerate(
            asked.select(phrases_at(tagged.texts, asked).alias("phrase"), *SPAN).iter_rows()
        ):
            found = {(start, end), *(use.span() for use in uses(phrase, texts[text]))}
            spans += [(question, text, *span) for span in sorted(found)]
        return cls(tagged, asked, pl.DataFrame(spans, {"question": pl.UInt32} | SPAN, orient="row"))

    @classmethod
    def about(cls, tagged: Tagged, mentions: pl.DataFrame) -> "Questions":
        """A question for each distinct phrase in each text. `spans` follows the order of `mentions`."""
        rows = mentions.with_row_index("row").with_columns(pl.col("phrase").str.to_lowercase().str.strip_suffix("s"))
        first = pl.min("row").over("text", "phrase", "senses")
        rows = rows.with_columns(first=first).with_columns(question=pl.col("first").rank("dense") - 1)
        asked = rows.filter(pl.col("row") == pl.col("first")).select(*SPAN, "senses")
        return cls(tagged, asked, rows.select("question", *SPAN))

    def subset(self, rows: Indices) -> "Questions":
        """Some of the questions, in the order of their sorted `rows`."""
        spans = self.spans.filter(pl.col("question").is_in(pl.Series(rows, dtype=pl.UInt32).implode()))
        return Questions(self.tagged, self.asked[rows], spans.with_columns(pl.col("question").rank("dense") - 1))

    def __len__(self) -> int:
        return len(self.asked)

    @cached_property
    def options(self) -> tuple[Indices, Indices]:
        """The question and the sense of every candidate. Scores are arrays in this order."""
        sizes = self.asked["senses"].list.len().to_numpy().astype(np.int64)
        return np.repeat(np.arange(len(self)), sizes), self.asked["senses"].explode().cast(pl.Int64).to_numpy()

    @cached_property
    def context(self) -> pl.DataFrame:
        """The mentions that are no question's use, with `question` for each that shares their text."""
        mentions = self.tagged.mentions.with_row_index("mention")
        first, end = covered(mentions, self.spans)
        own = self.spans.select("question", mention=pl.int_ranges(first, end, dtype=pl.UInt32)).explode("mention")
        pairs = self.asked.select("text").with_row_index("question").join(mentions, on="text")
        return pairs.join(own, on=["question", "mention"], how="anti").sort("question", "mention")


def covered(items: pl.DataFrame, spans: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """For each span, the range of rows of `items`, which are in reading order, that overlap it."""
    first = np.searchsorted(offsets(items, "end"), offsets(spans, "start"), side="right")
    end = np.searchsorted(offsets(items, "start"), offsets(spans, "end"))
    return pl.Series(first), pl.Series(np.maximum(first, end))
