"""Where users' lists and data frames meet the models. A polars frame gives a polars frame, all else a pandas one."""

from collections.abc import Iterable
from typing import Any

import polars as pl


def as_frame(rows: Any, column: str) -> Any:
    """A pandas or polars frame. Plain values, or a single one, go in `column`."""
    if hasattr(rows, "columns"):
        return rows
    import pandas as pd

    listed = [rows] if isinstance(rows, str | dict) else list(rows)
    return pd.DataFrame([row if isinstance(row, dict) else {column: row} for row in listed] or {column: []})


def records(rows: Any, column: str = "text") -> list[dict[str, Any]]:
    """Rows as dicts, with None for whatever is missing."""
    frame = as_frame(rows, column)
    if isinstance(frame, pl.DataFrame):
        return frame.to_dicts()
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def like_input(rows: Any, result: pl.DataFrame) -> Any:
    return result if isinstance(rows, pl.DataFrame) else result.to_pandas()


def extended(frame: Any, added: pl.DataFrame) -> Any:
    """The user's columns, and then ours."""
    renamed = out_of_the_way(frame.columns, added.columns)
    if isinstance(frame, pl.DataFrame):
        return frame.rename(renamed).hstack(added)
    import pandas as pd

    return pd.concat([frame.rename(columns=renamed), added.to_pandas().set_axis(frame.index)], axis=1)


def out_of_the_way(columns: Iterable[Any], ours: Iterable[str]) -> dict[str, str]:
    """New names for the user's columns that bear one of ours."""
    taken, renamed = set(columns), {}
    for name in taken.intersection(ours):
        renamed[name] = f"{name}_input"
        while renamed[name] in taken:
            renamed[name] += "_input"
    return renamed
