"""Values as the cells of a flat table, in which no text runs as a formula."""

import json
import re

import polars as pl

# A spreadsheet runs a cell that starts so, unless an apostrophe comes first.
FORMULA = r"^(\s*[=+\-@])"
NUMBER = r"^[+-]?\d+([.,]\d+)?$"


def as_cells(chunk: pl.DataFrame) -> pl.DataFrame:
    """Flat columns in which no text, headers included, runs as a formula."""

    def inert(column: pl.Series) -> pl.Series:
        if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return column
        text = column.cast(pl.String).replace("", None)
        return text.zip_with(text.str.contains(NUMBER), text.str.replace(FORMULA, "'$1"))

    cells = pl.DataFrame(inert(_flat(column)) for column in chunk)
    cells.columns = inert(pl.Series(chunk.columns)).fill_null("").to_list()
    return cells


def as_typed(cell: str) -> str:
    """A cell without the apostrophe that `as_cells` gave it."""
    return cell[1:] if cell.startswith("'") and re.match(FORMULA, cell[1:]) else cell


def flattened(chunk: pl.DataFrame) -> pl.DataFrame:
    """Nested values as JSON text."""
    return pl.DataFrame(map(_flat, chunk))


def _flat(column: pl.Series) -> pl.Series:
    if not column.dtype.is_nested():
        return column
    texts = (
        None if value is None else json.dumps(value, ensure_ascii=False, default=str) for value in column.to_list()
    )
    return pl.Series(column.name, texts, pl.String)
