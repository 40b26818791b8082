"""Tables that fit a terminal. What is too long for a column stands under its row."""

import re
import textwrap
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import polars as pl
from rich.cells import cell_len

GAP, INDENT = "  ", "    "
NARROWEST, LONG = 14, 40  # no text is wrapped to less; a column wider than LONG is the first to leave the table
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # which would move the cursor or set colours


def table_lines(table: pl.DataFrame, width: int) -> Iterator[str]:
    columns = {_shown(column.name): list(map(_shown, column)) for column in _with_flags_joined(table)}
    widths = _widths(columns, width)
    headers = [name if cell_len(name) <= size else re.sub("_", "_ ", name) for name, size in widths.items()]
    yield from _row(headers, widths)
    yield GAP.join("-" * size for size in widths.values())
    for number in range(len(table)):
        yield from _row([columns[name][number] for name in widths], widths)
        below = {name: cells[number] for name, cells in columns.items() if name not in widths and cells[number]}
        details = list(_details(below, width))
        yield from [*details, ""] if len(details) > 2 else details


def _details(cells: dict[str, str], width: int) -> Iterator[str]:
    """Short values share a line."""
    short = {name: cell for name, cell in cells.items() if len(cell) <= NARROWEST and "\n" not in cell}
    shared = GAP.join(f"{name}: {cell}" for name, cell in short.items())
    yield from textwrap.wrap(shared, width, initial_indent=INDENT, subsequent_indent=INDENT)
    for name in (name for name in cells if name not in short):
        hanging = INDENT + " " * min(len(name) + 2, NARROWEST)
        for place, line in enumerate(cells[name].split("\n")):
            first = hanging if place else f"{INDENT}{name}: "
            yield from textwrap.wrap(line, width, initial_indent=first, subsequent_indent=hanging + GAP)


def _with_flags_joined(table: pl.DataFrame) -> pl.DataFrame:
    """Three or more yes-or-no columns become one, which names those that are true."""
    flags = [name for name, kind in table.schema.items() if kind == pl.Boolean]
    if len(flags) < 3 or "flags" in table.columns:
        return table
    named = (pl.when(table[name]).then(pl.lit(name)) for name in flags)
    return table.with_columns(flags=pl.concat_str(named, separator=" ", ignore_nulls=True)).drop(flags)


def _widths(columns: dict[str, list[str]], room: int) -> dict[str, int]:
    """The width of each column that stays in the table."""
    first = next(iter(columns))
    longest = {name: max(map(cell_len, cells), default=0) for name, cells in columns.items()}
    kept = [name for name, cells in columns.items() if name == first or not any("\n" in cell for cell in cells)]

    def fits(widths: dict[str, int]) -> bool:
        return sum(widths.values()) + len(GAP) * (len(widths) - 1) <= room

    if fits(whole := {name: max(longest[name], cell_len(name)) for name in kept}):
        return whole
    least = {name: max(map(cell_len, re.split("(?<=_)", name))) for name in kept}
    widths = {name: max(longest[name], least[name], 1) for name in kept}
    for name in reversed(kept[1:]):
        if not fits(widths) and longest[name] > LONG and name not in ("name", "text", "suggested_name"):
            del widths[name]
    # Words and ids are not broken, as long as they are of a usual length.
    words = {name: max(map(cell_len, " ".join(columns[name]).split()), default=0) for name in widths}
    floors = {name: min(size, max(NARROWEST, min(max(words[name], least[name]), 24))) for name, size in widths.items()}
    while len(floors) > 1 and not fits(floors):
        del widths[floors.popitem()[0]]
    while not fits(widths) and (wide := [name for name in widths if widths[name] > floors[name]]):
        widths[max(wide, key=widths.__getitem__)] -= 1
    return widths


def _row(cells: list[str], widths: dict[str, int]) -> Iterator[str]:
    sizes = list(widths.values())
    wrapped = (textwrap.wrap(cell, size) or [""] for cell, size in zip(cells, sizes, strict=True))
    for parts in zip_longest(*wrapped, fillvalue=""):
        yield GAP.join(part + " " * (size - cell_len(part)) for part, size in zip(parts, sizes, strict=True)).rstrip()


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else CONTROL.sub(" ", str(value))
