"""Find a release's names in text, in MetaMap's place: longest match first, with the senses of each."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from atomsense.senses.concepts import Indices
from atomsense.senses.tagger.abbreviations import definitions, uses
from atomsense.senses.tagger.lexicon import Lexicon
from atomsense.senses.tagger.tokens import PAUSE, case_mark, is_filler, tokenise

SHOUTED_LETTERS = 5  # from this length on, a word in capitals may be an ordinary word
PASSAGE = 5_000  # characters: more than an abstract, and as far as context is worth reading
SPAN = {"text": pl.UInt32, "start": pl.Int64, "end": pl.Int64}


@dataclass(frozen=True)
class Tagged:
    """A batch of texts. Both tables are in reading order, and their `text` is a row of `texts`."""

    texts: list[str]
    tokens: pl.DataFrame
    mentions: pl.DataFrame  # text, start, end, phrase, senses; defined (an abbreviation), guessed (an undefined one)

    def in_passages(self) -> "Tagged":
        """The same rows, with each stretch of a long text as a text of its own. Offsets still count from its start."""
        stretch = [pl.col("text"), (pl.col("start") // PASSAGE).alias("stretch")]
        passages = self.tokens.select(stretch).unique(maintain_order=True).with_row_index("passage")

        def renumbered(spans: pl.DataFrame) -> pl.DataFrame:
            keys = spans.select(stretch).join(passages, on=["text", "stretch"], how="left", maintain_order="left")
            return spans.with_columns(text=keys["passage"])

        return Tagged([self.texts[text] for text in passages["text"]], *map(renumbered, (self.tokens, self.mentions)))


class Tagger:
    def __init__(self, lexicon: Lexicon, concepts: pl.DataFrame) -> None:
        self._lexicon, self._concepts = lexicon, concepts

    def tag(self, texts: list[str], sources: Sequence[str] = (), wanted: pl.Expr | None = None) -> Tagged:
        """With `sources`, only the concepts that have an atom in one of them are looked for.

        With `wanted`, a test of `group` and `types`, a name with no such sense hides no shorter name inside it.
        """
        tokens = tokenise(pl.Series(texts, dtype=pl.String))
        names = self._senses(self._matches(texts, tokens), sources, wanted)
        return Tagged(texts, tokens, _joined(_abbreviations(texts, names), self._longest(names)))

    def look_up(self, phrases: pl.Series) -> pl.Series:
        """All senses of each whole phrase."""
        tokens = tokenise(phrases)
        whole = tokens.with_row_index("token").group_by("text").agg(first=pl.min("token"), last=pl.max("token"))
        matches = self._matches(phrases.to_list(), tokens).join(whole.cast(pl.Int64), on=["first", "last"])
        senses = matches.group_by("text").agg(senses=pl.col("sense").unique().sort())
        every = phrases.to_frame().with_row_index("text").join(senses, on="text", how="left", maintain_order="left")
        return every["senses"].fill_null([])

    def _matches(self, texts: list[str], tokens: pl.DataFrame) -> pl.DataFrame:
        runs = self._lexicon.matches(tokens)
        runs = runs.hstack(tokens.select("text", "start")[runs["first"]]).hstack(tokens.select("end")[runs["last"]])
        runs = runs.with_columns(phrase=phrases_at(texts, runs))
        phrase, mark = pl.col("phrase"), pl.col("mark")
        same_case = pl.col("case") == mark
        shouted = (pl.col("case") == "") & (mark.str.len_chars() >= SHOUTED_LETTERS)
        return runs.with_columns(mark=case_mark(phrase)).filter(
            same_case | (shouted & ~same_case.any().over("first", "last")), ~is_filler(phrase)
        )

    def _senses(self, matches: pl.DataFrame, sources: Sequence[str], wanted: pl.Expr | None) -> pl.DataFrame:
        matches = matches.hstack(self._concepts.select("group", "types", "sources")[matches["sense"]])
        if sources:
            matches = matches.filter(pl.col("sources").list.eval(pl.element().is_in(sources)).list.any())
        # Concepts of one group that share a name are mostly duplicates, and the preferred source speaks for them.
        # Then the nearest spelling wins, since "Morphines" and "morphine" have one key.
        kept = matches
        for merit in (pl.col("standing"), -(pl.col("length") - pl.col("phrase").str.len_chars()).abs()):
            kept = kept.filter(merit == merit.max().over("first", "last", "group"))
        if wanted is not None:
            kept = kept.filter(wanted.any().over("first", "last"))
        return kept.group_by("first", "last", *SPAN, "phrase").agg(senses=pl.col("sense").unique().sort())

    @staticmethod
    def _longest(matches: pl.DataFrame) -> pl.DataFrame:
        """Most words first. Of equals, one without a comma, and then the later one, since heads stand last."""
        pauses = pl.col("phrase").str.count_matches(PAUSE)
        matches = matches.sort(
            pl.col("first") - pl.col("last") + pauses, pauses, "first", descending=[False, False, True]
        )
        taken, keep = bytearray(matches.select(pl.max("last").fill_null(0)).item() + 1), []
        for first, last in matches.select("first", "last").iter_rows():
            keep.append(not any(taken[first : last + 1]))
            if keep[-1]:
                taken[first : last + 1] = b"\1" * (last + 1 - first)
        return matches.filter(pl.Series(keep, dtype=pl.Boolean)).sort("first").drop("first", "last")


def phrases_at(texts: list[str], spans: pl.DataFrame) -> pl.Series:
    """Python slices by character in constant time, and polars does not."""
    return pl.Series([texts[text][start:end] for text, start, end in spans.select(*SPAN).iter_rows()], dtype=pl.String)


def offsets(spans: pl.DataFrame, column: str) -> Indices:
    """Text and character offset in one number, which orders the spans of a whole batch."""
    return np.asarray(spans["text"].to_numpy().astype(np.int64) << 32 | spans[column].to_numpy())


def _abbreviations(texts: list[str], names: pl.DataFrame) -> pl.DataFrame:
    """A defined abbreviation means the shortest name that spans its long form, and nothing if there is none.

    In "high blood pressure (BP)", that is blood pressure.
    """
    names = names.sort("text", "end", "start")
    ends, starts, rows = offsets(names, "end").tolist(), names["start"].to_list(), {}
    for number, text in enumerate(texts):
        meanings: dict[str, int | None] = {}
        for definition in definitions(text):
            end = number << 32 | definition.end
            ending_there = range(bisect_left(ends, end), bisect_right(ends, end))
            if meanings.get(definition.short) is None:
                meanings[definition.short] = max(
                    (row for row in ending_there if starts[row] <= definition.start), default=None
                )
        for abbreviation, long in meanings.items():
            for use in uses(abbreviation, text):
                rows[number, use.start()] = (number, *use.span(), use.group(), long)
    short = pl.DataFrame(list(rows.values()), SPAN | {"phrase": pl.String, "long": pl.UInt32}, orient="row")
    return short.select(*SPAN, "phrase", senses=names["senses"].gather(short["long"]))


def _joined(abbreviations: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """Of two spans that overlap, the one that starts first stays, then the longer, then the abbreviation."""
    both = pl.concat([abbreviations.with_columns(defined=True), names.with_columns(defined=False)])
    both = both.sort("text", "start", -pl.col("end"), maintain_order=True)
    reach = np.maximum.accumulate(np.r_[-1, offsets(both, "end")])[:-1]
    kept = both.filter(offsets(both, "start") >= reach).drop_nulls("senses")
    return kept.with_columns(guessed=~pl.col("defined") & case_mark(pl.col("phrase")).str.contains(r"^\D+$"))
