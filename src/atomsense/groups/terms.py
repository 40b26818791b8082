"""What is known of an atom when it arrives, and the ways in which part of that can be missing."""

import polars as pl

from atomsense.formats.headers import FIELDS

# A view withholds these fields.
VIEWS = {"as given": (), "no hierarchy": ("hierarchy",), "name only": FIELDS[1:]}


def tidy(terms: pl.DataFrame) -> pl.DataFrame:
    """Give every field one spelling, in training and in use. Absent and blank fields become null."""

    def text(field: str) -> pl.Expr:
        column = pl.col(field).cast(pl.String) if field in terms.columns else pl.lit(None, pl.String)
        spaced = column.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()
        return spaced.str.normalize("NFC").replace("", None).alias(field)

    return terms.with_columns(map(text, FIELDS)).with_columns(pl.col("source").str.to_uppercase())


def viewed(terms: pl.DataFrame, view: str) -> pl.DataFrame:
    return terms.with_columns(pl.lit(None, pl.String).alias(field) for field in VIEWS[view])
