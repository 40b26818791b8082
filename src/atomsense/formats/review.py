"""The sheet on which a curator decides about suggestions, and the decisions read back from it."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.cells import as_typed
from atomsense.formats.frames import out_of_the_way
from atomsense.formats.headers import FIELDS, find_fields, name_column, spelling

NUMBERS = range(1, 6)  # of the candidates
DECISION = "decision"
CHOICES = ("accept", *(f"candidate {number}" for number in NUMBERS), "new", "skip")
HELP = "accept: the suggested concept. candidate N: that one. new: no concept fits. Or type a concept's id."
SUGGESTED = ("suggested_name", "suggested_concept", "suggested_code", "concept_confidence", "needs_review")
PREDICTED = ("predicted_group", "confidence", "predicted_type", "type_confidence", "evidence")
CANDIDATE_COLUMN = re.compile(r"candidates|candidate_\d(_(name|code|confidence|reason))?")
DECIDED = {"row": pl.UInt32} | dict.fromkeys(
    ("name", "concept", "source", "source_concept", "group", "type"), pl.String
)


def for_review(answers: pl.DataFrame, column: str | None = None, reviewed: bool = False) -> pl.DataFrame:
    """The user's columns, the decision, the suggestion, each candidate, and then the predicted group.

    The decision is empty, unless the terms come from a `reviewed` sheet that was `reopened`.
    """
    own = answers.drop(*SUGGESTED, *PREDICTED, "candidates", strict=False)
    decision = pl.lit(None, pl.String)
    if reviewed:
        own = own.drop(DECISION)
        decision = pl.when(pl.col(DECISION) == pl.col("suggested_concept")).then(pl.lit("accept")).otherwise(DECISION)
    # The reasons come last, so that the candidates' names stand close together.
    fields = [(number, field) for number in NUMBERS for field in ("concept", "name", "code", "confidence")]
    candidates = {
        f"candidate_{number}_{field}".removesuffix("_concept"): (
            pl.col("candidates").list.get(number - 1, null_on_oob=True).struct.field(field)
        )
        for number, field in fields + [(number, "reason") for number in NUMBERS]
    }
    ours = answers.with_columns(decision.alias(DECISION), **candidates)
    ours = ours.select(name for name in (DECISION, *SUGGESTED, *candidates, *PREDICTED) if name in ours.columns)
    names = own.to_series(name_column(column).require(own.columns, "The terms"))
    if column and list(filter(name_column().matches, own.columns)) != [names.name]:
        ours = ours.insert_column(0, names.alias("name"))  # so that the sheet is read back without --column
    clashing = [header for header in own.columns if spelling(header) in ours.columns]
    return own.rename(out_of_the_way(own.columns, clashing)).hstack(ours)


def is_review(columns: Sequence[str]) -> bool:
    return {DECISION, "suggested_concept"} <= set(map(spelling, columns))


def has_decision_column(columns: Sequence[str]) -> bool:
    return DECISION in map(spelling, columns)


def count_decisions(sheet: pl.DataFrame) -> int:
    decisions = sheet.to_series(list(map(spelling, sheet.columns)).index(DECISION))
    return sum(_text(cell) is not None for cell in decisions)


def reopened(sheet: pl.DataFrame, place: object) -> pl.DataFrame:
    """A reviewed sheet's own columns and decisions. Each decision names its concept, as the suggestions may change."""
    decisions: list[str | None] = []
    for number, row in enumerate(map(_cells, sheet.iter_rows(named=True)), 1):
        if _is_decided(row):
            decisions.append(_chosen(row, f"{place}, row {number} below the header") or "new")
        else:
            decisions.append(row[DECISION])
    ours = [header for header in sheet.columns if _is_ours(spelling(header))]
    return sheet.drop(ours).with_columns(pl.Series(DECISION, decisions, pl.String))


def decided(sheet: pl.DataFrame, place: object) -> pl.DataFrame:
    """The rows with a decision. A term that is new has no `concept`, and has the sheet's `group` and `type`."""
    fields = {field: sheet.columns[position] for field, position in find_fields(sheet.columns, place).items()}
    rows = []
    for number, given in enumerate(sheet.iter_rows(named=True), 1):
        row = _cells(given)
        if not _is_decided(row):
            continue
        where = f"{place}, row {number} below the header"
        term = {field: _text(given[fields[field]]) for field in FIELDS[:3] if field in fields}
        if not term["name"]:
            raise InputError(f"{where}: has a decision, but no name.")
        concept = _chosen(row, where)
        kinds = {} if concept else {"group": row.get("predicted_group"), "type": row.get("predicted_type")}
        rows.append(term | kinds | {"row": number, "concept": concept})
    return pl.DataFrame(rows, DECIDED)


def _is_ours(header: str) -> bool:
    return header in (DECISION, *SUGGESTED, *PREDICTED) or bool(CANDIDATE_COLUMN.fullmatch(header))


def _cells(row: dict[str, Any]) -> dict[str, str | None]:
    return {spelling(header): _text(value) for header, value in row.items()}


def _is_decided(row: dict[str, str | None]) -> bool:
    return (row[DECISION] or "skip").lower() != "skip"


def _chosen(row: dict[str, str | None], place: str) -> str | None:
    decision = spelling(row[DECISION] or "")
    if decision in ("accept", "new"):
        return row["suggested_concept"] if decision == "accept" else None
    if not decision.startswith("candidate"):
        return row[DECISION]
    if not (concept := row.get(f"candidate_{decision.removeprefix('candidate').strip('_')}")):
        raise InputError(f"{place}: the decision is {row[DECISION]!r}, but the row has no such candidate.")
    return concept


def _text(cell: Any) -> str | None:
    return None if cell is None else as_typed(str(cell)).strip() or None
