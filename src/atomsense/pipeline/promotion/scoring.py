"""Every kind of answer that a model gives, scored on labelled cases, in one table."""

from collections.abc import Callable
from typing import Any

import polars as pl

from atomsense.formats.headers import FIELDS
from atomsense.runtime.kinds import GROUPS_MODEL, SENSES_MODEL

GROUPS, TYPES, CONCEPTS = "groups", "types", "suggested concepts"
SENSES, MENTIONS, FLAGS = "senses", "mentions", "flags"
# A model's main kind of answer comes first.
KINDS = {GROUPS_MODEL: (GROUPS, TYPES, CONCEPTS), SENSES_MODEL: (SENSES, MENTIONS, FLAGS)}
SCHEMA = pl.Schema(
    {
        "kind": pl.String(),
        "case": pl.String(),  # the same in every release
        "id": pl.String(),  # of the atom or document, as training knows it
        "concept": pl.String(),  # cases of one concept fail together
        "group": pl.String(),
        "source": pl.String(),  # for text, the ambiguous term
        "new": pl.Boolean(),  # since the release before
        "shown": pl.String(),
        "truth": pl.List(pl.String),  # any of these is right; if there is none, no answer is
        "answer": pl.String(),
        "confidence": pl.Float64(),
    }
)
CONTEXT = 50  # characters shown on each side of a span

Cases = dict[str, pl.DataFrame]  # tables by name: atoms, terms and vocabulary, or senses, mentions and flags


def is_right(truth: str = "truth") -> pl.Expr:
    answer, accepted = pl.col("answer"), pl.col(truth)
    return pl.when(answer.is_null()).then(accepted.list.len() == 0).otherwise(accepted.list.contains(answer))


def score(model: Any, cases: Cases, *tables: str) -> pl.DataFrame:
    """A row for each answer to the cases, or to some `tables` of them. A group model must be opened `masked`."""
    asked = (table for table in tables or SCORERS if len(cases.get(table, ())))
    parts = [part for table in asked for part in SCORERS[table](model, cases)]
    rows = pl.concat([pl.DataFrame(schema=SCHEMA), *parts], how="diagonal_relaxed")
    return rows.cast(SCHEMA).with_columns(right=is_right())


def _atoms(model: Any, cases: Cases) -> list[pl.DataFrame]:
    atoms = cases["atoms"]
    given = model.predict(atoms.select(FIELDS))
    rows = atoms.with_columns(case="aui", id="aui", shown="name")
    return [
        _answered(rows, GROUPS, _listed("group"), given["predicted_group"], given["confidence"]),
        _answered(rows, TYPES, pl.col("types"), given["predicted_type"], given["type_confidence"]),
    ]


def _terms(model: Any, cases: Cases) -> list[pl.DataFrame]:
    from atomsense.concepts.evaluation import answers

    given = answers(model.concepts, cases["terms"], cases["vocabulary"])
    rows = given.select("concept", "earlier", case="aui", id="aui", shown="name")
    return [_answered(rows, CONCEPTS, pl.col("earlier"), given["answer"], given["confidence"])]


def _senses(model: Any, cases: Cases) -> list[pl.DataFrame]:
    given = model.disambiguate(cases[SENSES].select("text", "start", "end", "candidates"))
    rows = _spans(cases[SENSES]).with_columns(concept="gold")
    return [_answered(rows, SENSES, _listed("gold"), given["concept"], given["confidence"].fill_null(0))]


def _mentions(model: Any, cases: Cases) -> list[pl.DataFrame]:
    from atomsense.senses.evaluation import mention_answers

    given = mention_answers(model, cases[MENTIONS])
    rows = _spans(given).with_columns(concept=pl.coalesce("gold", "source"))
    return [_answered(rows, MENTIONS, _listed("gold"), given["concept"], given["confidence"])]


def _flags(model: Any, cases: Cases) -> list[pl.DataFrame]:
    """A span's flags are right only if all four are."""
    from atomsense.assertions import FLAGS as NAMES

    raised = (pl.when(name).then(pl.lit(name)) for name in NAMES)
    named = pl.concat_str(raised, separator=", ", ignore_nulls=True).replace("", "no flag")
    given = model.disambiguate(cases[FLAGS].select("text", "start", "end")).select(named).to_series()
    rows = _spans(cases[FLAGS].with_columns(document="text")).with_columns(concept="text")
    return [_answered(rows, FLAGS, pl.concat_list(named), given, None)]


def _spans(cases: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("text").str
    start = pl.col("start")
    end = pl.col("end")
    first = (start.cast(pl.Int64) - CONTEXT).clip(0)
    span = text.slice(start, end - start)
    shown = pl.format("{}[{}]{}", text.slice(first, start - first), span, text.slice(end, CONTEXT))
    return cases.with_columns(
        case=pl.format("{} {} {}", "document", start, end), id="document", source=span, shown=shown
    )


def _listed(column: str) -> pl.Expr:
    return pl.concat_list(column).list.drop_nulls()


def _answered(
    rows: pl.DataFrame, kind: str, truth: pl.Expr, answer: pl.Series, confidence: pl.Series | None
) -> pl.DataFrame:
    answered = rows.with_columns(kind=pl.lit(kind), truth=truth, answer=answer, confidence=confidence)
    return answered.select(column for column in SCHEMA if column in answered.columns)


SCORERS: dict[str, Callable[[Any, Cases], list[pl.DataFrame]]] = {
    "atoms": _atoms,
    "terms": _terms,
    SENSES: _senses,
    MENTIONS: _mentions,
    FLAGS: _flags,
}
TABLE_OF = {GROUPS: "atoms", TYPES: "atoms", CONCEPTS: "terms", SENSES: SENSES, MENTIONS: MENTIONS, FLAGS: FLAGS}
