"""What is known of an atom when it arrives, and the ways in which part of that can be missing."""

import polars as pl

from atomsense.formats.headers import FIELDS

# A view withholds these fields.
VIEWS = {"as given": (), "no hierarchy": ("hierarchy",), "name only": FIELDS[1:]}


def tidy(terms: pl.DataFrame) -> pl.DataFrame:
    """Give every field one spelling, in training and in use. Absent and blank fields become null."""

    def text(field: str) -> pl.Expr:
        if field not in terms.columns:
            return pl.lit(None, pl.String).alias(field)
        column = pl.col(field).cast(pl.String)
        # Nearly all values need nothing, and are not copied.
        odd = pl.when(column.str.contains(r"[^ -~]|  |^ | $|^$" + "|[a-z]" * (field == "source")))
        spaced = odd.then(column).str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars().str.normalize("NFC")
        return odd.then((spaced.str.to_uppercase() if field == "source" else spaced).replace("", None)).otherwise(
            column
        )

    return terms.with_columns(map(text, FIELDS))


def viewed(terms: pl.DataFrame, view: str) -> pl.DataFrame:
    return terms.with_columns(pl.lit(None, pl.String).alias(field) for field in VIEWS[view])
