"""Tables of terms, read in chunks of rows."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.json_lines import read_json_table
from atomsense.formats.text import open_text

# The headers that each field goes by, best first.
HEADERS = {
    "name": ("name", "term", "str"),
    "source": ("source", "sab"),
    "source_concept": ("source_concept", "scui"),
    "hierarchy": ("hierarchy",),
}
FIELDS = tuple(HEADERS)
CHUNK_ROWS = 20_000
HEADER_WITHIN_ROWS = 20


def find_fields(columns: Sequence[str], place: object) -> dict[str, int]:
    """The position of each field's column. Headers match in any case and spacing."""
    spelt = [_spelling(column) for column in columns]
    found = {}
    for field, headers in HEADERS.items():
        if header := next((header for header in headers if header in spelt), None):
            if spelt.count(header) > 1:
                raise InputError(f"{place}: several columns are called {header!r}. Rename all but one.")
            found[field] = spelt.index(header)
    if "name" not in found:
        raise InputError(f"{place}: no column is called 'name'. The columns are: {', '.join(columns)[:200]}")
    return found


def read_terms(path: Path) -> Iterator[pl.DataFrame]:
    """At least one chunk, all with the same columns. Text stays text: `NA` is a name and `007` a code."""
    readers: dict[str, Callable[[Path], Iterator[pl.DataFrame]]] = {
        ".csv": _delimited,
        ".tsv": _delimited,
        ".jsonl": partial(read_json_table, chunk_rows=CHUNK_ROWS),
        ".parquet": _parquet,
        ".txt": _list,
    }
    if path.suffix.lower() not in readers:
        raise InputError(f"{path}: terms are read from {', '.join(readers)} files.")
    for chunk in readers[path.suffix.lower()](path):
        find_fields(chunk.columns, path)
        yield chunk


def _spelling(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def _chunks(rows: Iterable[Sequence[Any]], columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    rows, schema = iter(rows), dict.fromkeys(columns, pl.String)
    yield pl.DataFrame(list(islice(rows, CHUNK_ROWS)), schema=schema, orient="row")
    while chunk := list(islice(rows, CHUNK_ROWS)):
        yield pl.DataFrame(chunk, schema=schema, orient="row")


def _list(path: Path) -> Iterator[pl.DataFrame]:
    with open_text(path) as lines:
        yield from _chunks(([line.strip()] for line in lines if line.strip()), ["name"])


def _delimited(path: Path) -> Iterator[pl.DataFrame]:
    with open_text(path) as lines:
        start = list(islice(lines, HEADER_WITHIN_ROWS))
        skipped, delimiter, header = _header(start, path)
        reader = csv.reader(chain(start[skipped:], lines), delimiter=delimiter, strict=True)

        def rows() -> Iterator[list[str]]:
            line = skipped + 1
            try:
                for row in reader:
                    if any(row[len(header) :]):
                        raise csv.Error(f"{len(row)} fields under {len(header)} headers")
                    if "".join(row).strip():
                        yield (row + [""] * len(header))[: len(header)]
                    line = skipped + reader.line_num + 1
            except csv.Error as error:
                raise InputError(f"{path}, line {line}: {error}. Put quotes around the whole field.") from error

        yield from _chunks(rows(), header)


def _header(start: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The header's line number, delimiter and distinct column names. A title may stand above it."""
    delimiters = "\t,;" if path.suffix.lower() == ".tsv" else ",;\t"
    for number, line in enumerate(start, 1):
        for delimiter in delimiters:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter), [])
            if any(_spelling(cell) in HEADERS["name"] for cell in cells):
                while not cells[-1].strip():
                    cells.pop()
                find_fields(cells, f"{path}, line {number}")
                names = [cell.strip() or f"column_{index}" for index, cell in enumerate(cells, 1)]
                return (number, delimiter, [f"{n}_{i + 1}" if n in names[:i] else n for i, n in enumerate(names)])
    first = start[0].strip()[:200] if start else ""
    raise InputError(f"{path}, line 1: no column is called 'name'. The file starts: {first!r}")


def _parquet(path: Path) -> Iterator[pl.DataFrame]:
    try:
        table = pl.scan_parquet(path, glob=False)
        yield table.head(CHUNK_ROWS).collect()
        yield from table.slice(CHUNK_ROWS).collect_batches(chunk_size=CHUNK_ROWS)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path}: is not a readable Parquet file ({error}).") from error
