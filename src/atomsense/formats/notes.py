"""Rows as documents, whether of a table of notes, of JSON Lines, or of a caller's data frame."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from atomsense.errors import InputError
from atomsense.formats.document import Document
from atomsense.formats.headers import Column, find_id

Rows = Callable[[], Iterable[tuple[int, dict[Any, Any]]]]


def documents_of(rows: Rows, main: Column, place: str, name: str = "") -> Iterator[Document]:
    """`rows` gives numbered rows, and `place` ends in "line" or "row".

    A row without an id goes by its number: `name:3` in a folder, `row 3` among rows that have ids, and else `3`.
    """
    prefix = f"{name}:" if name else "row " if any(given_id(row) for _, row in rows()) else ""
    layouts: dict[tuple[Any, ...], Any] = {}
    for number, row in rows():
        if (columns := tuple(row)) not in layouts:
            layouts[columns] = columns[main.require([str(header) for header in columns], f"{place} {number}")]
        text = row[layouts[columns]]
        if not isinstance(text, str | None):
            raise InputError(f"{place} {number}: its {layouts[columns]!r} is {repr(text)[:40]}, and not a text.")
        headings, title = row.get("mesh_headings"), row.get("title_length")
        yield Document(
            given_id(row) or f"{prefix}{number}",
            text or "",
            tuple(map(str, headings)) if isinstance(headings, list) else (),
            title if isinstance(title, int) else 0,
        )


def given_id(row: dict[Any, Any]) -> str:
    """Empty if the row has none."""
    value = row.get(_id_column(tuple(row)))
    if isinstance(value, list | dict):
        raise InputError(f"The id {value!r:.40} is neither a text nor a number.")
    if isinstance(value, float) and value.is_integer():  # pandas's whole numbers beside a missing one
        if abs(value) >= 2**53:
            raise InputError(f"The id {value} is a float, and has lost its last digits. Give ids as text.")
        value = int(value)
    return "" if value is None or value != value else str(value)


@lru_cache(64)
def _id_column(columns: tuple[Any, ...]) -> Any:
    found = find_id([str(header) for header in columns])
    return None if found is None else columns[found]
