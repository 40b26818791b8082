"""What is known of an atom when it arrives, and the ways in which part of that can be missing."""

import unicodedata
from collections.abc import Iterable

import polars as pl

from atomsense.formats.headers import FIELDS, PLACEHOLDERS

# A view withholds these fields.
VIEWS = {"as given": (), "no hierarchy": ("hierarchy",), "name only": FIELDS[1:]}
FEW_ROWS = 1_000  # up to here, Python is done before polars has planned its work


def tidy(terms: pl.DataFrame) -> pl.DataFrame:
    """Give every field one spelling, in training and in use. Absent and blank fields become null."""
    absent = pl.Series([None] * len(terms), dtype=pl.String)
    return terms.with_columns(
        (_tidy_column(field, terms[field].cast(pl.String)) if field in terms.columns else absent).alias(field)
        for field in FIELDS
    )


def viewed(terms: pl.DataFrame, view: str) -> pl.DataFrame:
    return terms.with_columns(pl.lit(None, pl.String).alias(field) for field in VIEWS[view])


def in_all_views(atoms: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(viewed(atoms, view).with_columns(view=pl.lit(view)) for view in VIEWS)


def context_of(terms: pl.DataFrame, known_sources: Iterable[str]) -> pl.Series:
    """2 for a known source, and 1 more for a hierarchy."""
    known = terms["source"].is_in(list(known_sources)).fill_null(False)
    return (2 * known.cast(pl.Int32) + terms["hierarchy"].is_not_null().cast(pl.Int32)).alias("context")


def source_names(atoms: pl.DataFrame) -> dict[str, str]:
    return dict(atoms.select("source", "source_name").unique().sort(pl.all()).rows())


def _tidy_column(field: str, column: pl.Series) -> pl.Series:
    if len(column) <= FEW_ROWS:
        return pl.Series([_tidy_value(field, value) for value in column.to_list()], dtype=pl.String)
    suspect = column.str.contains(r"[^ -~]|  |^ | $|^$" + ("|[a-z]" if field == "source" else ""))
    if field == "source_concept":
        suspect |= column.str.to_uppercase().is_in(list(PLACEHOLDERS))
    odd = column.filter(suspect).unique()
    return column.replace(odd, pl.Series([_tidy_value(field, value) for value in odd], dtype=pl.String))


def _tidy_value(field: str, value: str | None) -> str | None:
    text = unicodedata.normalize("NFC", " ".join((value or "").split()))
    if not text or (field == "source_concept" and text.upper() in PLACEHOLDERS):
        return None
    return text.upper() if field == "source" else text
