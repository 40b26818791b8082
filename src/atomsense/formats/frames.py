"""Where users' lists and data frames meet the models. A polars frame gives a polars frame, all else a pandas one."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from atomsense.formats.document import Document
from atomsense.formats.headers import text_column
from atomsense.formats.notes import documents_of


def as_frame(rows: Any, column: str) -> Any:
    """A pandas or polars frame. Plain values, or a single one, go in `column`."""
    if hasattr(rows, "columns"):
        return rows
    import pandas as pd

    listed = _as_dicts(rows, column)
    columns = dict.fromkeys(key for row in listed for key in row) or [column]
    return pd.DataFrame({key: _as_given([row.get(key) for row in listed]) for key in columns})


def records(rows: Any, column: str = "text") -> list[dict[str, Any]]:
    """Rows as dicts, with None for whatever is missing."""
    if isinstance(rows, pl.DataFrame):
        return rows.to_dicts()
    if hasattr(rows, "columns"):
        return list(rows.astype(object).where(rows.notna(), None).to_dict("records"))
    listed = _as_dicts(rows, column)
    columns = dict.fromkeys(key for row in listed for key in row)
    return [{key: None if _is_missing(row.get(key)) else row[key] for key in columns} for row in listed]


def as_documents(texts: Any, column: str | None = None) -> list[Document]:
    """A text, a list of texts or of dicts, or a data frame, under the rules for a file of notes.

    >>> as_documents([{"ID": 7, "Note": "No gout."}])[0].id
    '7'
    """
    if isinstance(texts, str):
        return [Document("1", texts)]
    rows = records(texts, column or "text")
    main = text_column(column)
    if not rows and len(getattr(texts, "columns", ())):
        main.require([str(header) for header in texts.columns], "The texts")
    return list(documents_of(lambda: enumerate(rows, 1), main, "The texts, row"))


def like_input(rows: Any, result: pl.DataFrame) -> Any:
    return result if isinstance(rows, pl.DataFrame) else result.to_pandas()


def extended(frame: Any, added: pl.DataFrame) -> Any:
    """The user's columns, and then ours."""
    renamed = out_of_the_way(frame.columns, added.columns)
    if isinstance(frame, pl.DataFrame):
        return (frame.rename(renamed) if renamed else frame).hstack(added)
    import pandas as pd

    ours = added.to_pandas()
    ours.index = frame.index
    return pd.concat([frame.rename(columns=renamed) if renamed else frame, ours], axis=1)


def out_of_the_way(columns: Iterable[Any], ours: Iterable[str]) -> dict[str, str]:
    """New names for the user's columns that bear one of ours."""
    taken = set(columns)
    renamed = {}
    for name in taken.intersection(ours):
        renamed[name] = f"{name}_input"
        while renamed[name] in taken:
            renamed[name] += "_input"
    return renamed


def _as_dicts(rows: Any, column: str) -> list[dict[Any, Any]]:
    listed = [rows] if isinstance(rows, str | dict) else rows
    return [row if isinstance(row, dict) else {column: row} for row in listed]


def _as_given(values: list[Any]) -> Any:
    """Beside a missing value, pandas would make floats of whole numbers, and so round long ids."""
    import pandas as pd

    return pd.array(values) if set(map(type, values)) == {int, type(None)} else values


def _is_missing(value: Any) -> bool:
    """None, NaN, or pandas's NA and NaT."""
    return value != value if isinstance(value, float) else type(value).__name__ in ("NoneType", "NAType", "NaTType")
