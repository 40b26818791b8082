"""What `suggest` answers, in the shape that each kind of output needs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from atomsense.formats import review
from atomsense.formats.cells import flattened
from atomsense.formats.headers import name_column
from atomsense.formats.results import destination, write_results

CANDIDATES_ON_TERMINAL = 3
MOST_FROZEN = 3  # columns


def write_suggestions(
    chunks: Iterable[pl.DataFrame],
    out: Path | None,
    format: str,
    column: str | None = None,
    sources: Sequence[str] = (),
    doubtful_first: bool = False,
    reviewed: bool = False,
) -> None:
    """`column` is the header of the names, if the user gave one, and `sources` the vocabularies that were asked for.

    The terms of a `reviewed` sheet bring their decisions.
    """
    if doubtful_first:
        order = ["needs_review", "concept_confidence"]
        chunks = [pl.concat(chunks).sort(order, descending=[True, False], maintain_order=True)]
    if format == "xlsx":
        _write_review(chunks, out, column, reviewed)
    elif format == "sssom":
        from atomsense.formats.sssom import write_sssom

        with destination(out) as file:
            write_sssom(pl.concat(chunks), file, column, sources)
    else:
        write_results(map(_readable, chunks) if format == "table" else chunks, out, format)


def _write_review(chunks: Iterable[pl.DataFrame], out: Path | None, column: str | None, reviewed: bool) -> None:
    from atomsense.formats.workbook import Question, gathered, write_workbook

    sheet = flattened(review.for_review(gathered(chunks), column, reviewed))
    up_to_name = name_column().require(sheet.columns, "The terms") + 1
    question = Question(review.DECISION, review.CHOICES, review.HELP)
    with destination(out) as file:
        write_workbook(sheet, file, question, up_to_name if up_to_name <= MOST_FROZEN else 0)


def _readable(answers: pl.DataFrame) -> pl.DataFrame:
    """The suggestion before the group, and the first few candidates as lines of text."""
    concept, name, confidence, reason = map(pl.element().struct.field, ("concept", "name", "confidence", "reason"))
    line = pl.format("{} {} ({}): {}", concept, name, confidence.round(2), reason)
    is_new = pl.col("suggested_concept").is_null() & pl.col("concept_confidence").is_not_null()
    ours = [name for name in (*review.SUGGESTED, *review.PREDICTED, "candidates") if name in answers.columns]
    return answers.with_columns(
        pl.col("candidates").list.head(CANDIDATES_ON_TERMINAL).list.eval(line).list.join("\n"),
        suggested_name=pl.when(is_new).then(pl.lit("(new)")).otherwise("suggested_name"),
    ).select(pl.exclude(ours), *ours)
