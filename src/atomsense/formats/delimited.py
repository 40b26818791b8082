"""CSV, TSV and plain lists, as a header and then rows of text."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from atomsense.errors import InputError
from atomsense.formats.headers import (
    HEADER_WITHIN_ROWS,
    Column,
    Header,
    choose_header,
    column_names,
    filled,
    possible_headers,
    reach,
)
from atomsense.formats.text import MAX_LINE, open_text


@dataclass(frozen=True)
class Layout:
    header: list[str]
    delimiter: str
    padded: bool  # a space follows each delimiter
    skipped: int  # lines, up to the end of the header
    names: int | None  # the column, in a table of terms


def read_delimited(path: Path, main: Column) -> Iterator[list[str]]:
    """A title may stand above the header. A file that is not named .csv or .tsv may be a bare list of names."""
    csv.field_size_limit(MAX_LINE)  # a cell may hold a whole note
    if not (layout := _layout(path, main)):
        yield from _listed_names(path)
        return
    width = reach(layout.header)
    if width < len(layout.header):  # a column without a header counts if anything is in it
        width = max(width, max(map(reach, _rows(path, layout)), default=0))
    yield column_names(layout.header, width)
    yield from _rows(path, layout)


def _layout(path: Path, main: Column) -> Layout | None:
    """None for a bare list."""
    suffix = path.suffix.lower()
    may_be_list = suffix not in (".csv", ".tsv") and main.field == "name" and not main.named
    with open_text(path) as lines:
        start = list(islice(lines, HEADER_WITHIN_ROWS))
    found: dict[int, tuple[Header, Layout]] = {}
    for delimiter in ",;\t" if suffix == ".csv" else "\t,;":
        reader = csv.reader(start, delimiter=delimiter, skipinitialspace=True)
        ends = [(cells, reader.line_num) for cells in reader]
        rows = [cells for cells, _ in ends]
        for header in possible_headers(rows, main):
            end = ends[header.row][1]
            padded = delimiter != "\t" and f"{delimiter} " in re.sub(r'"[^"]*"', "", start[end - 1])
            if not _is_a_name(header, rows[header.row + 1 :], padded, may_be_list, f"{path}, line {end}"):
                if delimiter != "\t" and len(header.cells) > 1:
                    padded |= bool(re.search(rf'\w{delimiter} +"\w', "".join(start[end:])))
                names = list(map(main.matches, header.cells)).index(True) if main.field == "name" else None
                if header.row not in found or header.is_title:
                    found[header.row] = header, Layout(header.cells, delimiter, padded, end, names)
    if found:
        return found[choose_header([found[row][0] for row in sorted(found)], main, f"{path}, line").row][1]
    first = [line.strip() for line in start if line.strip()][:1]
    if first and may_be_list:
        return None
    raise main.missing(first, f"{path}, line 1")


def _is_a_name(header: Header, below: list[list[str]], padded: bool, may_be_list: bool, place: str) -> bool:
    """Among names, "Term" and "Birth, Term" are just two more."""
    if len(header.cells) == 1:
        return may_be_list and not header.first
    if header.known > 1 or (header.first and not padded):
        return False
    split = [len(cells) > 1 for cells in below if filled(cells)]
    if sum(split) <= len(split) / 2:
        return True
    if padded and may_be_list:
        raise InputError(f"{place}: could be a header or a name. If it is a header, name the column with --column.")
    return False


def _listed_names(path: Path) -> Iterator[list[str]]:
    yield ["name"]
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if "\t" in line.strip():
                raise InputError(f"{path}, line {number}: has several columns, but no header says which is the name.")
            yield [line.strip()]


def _rows(path: Path, layout: Layout) -> Iterator[list[str]]:
    width = len(layout.header)
    delimiter = layout.delimiter
    number = layout.skipped + 1
    with open_text(path) as lines:
        try:
            for row, count in _records(islice(lines, layout.skipped, None), layout):
                if width == 1 < len(row):  # with one column, a comma can only be part of the name
                    row = [delimiter.join(row).rstrip(delimiter)]
                if filled(row[width:]):
                    raise csv.Error(f"{len(row)} fields under {width} headers")
                yield row
                number += count
        except csv.Error as error:
            raise InputError(
                f"{path}, line {number}: {error}. Put quotes around the whole field, and double those in it."
            ) from error


def _records(lines: Iterator[str], layout: Layout) -> Iterator[tuple[list[str], int]]:
    """Each with the number of its lines. Most programs do not quote TSV, so there a stray quote is a character."""
    taken: list[str] = []
    again: deque[str] = deque()

    def take() -> str:
        taken.append(again.popleft() if again else next(lines, ""))
        return taken[-1]

    def reader() -> Iterator[list[str]]:
        return csv.reader(iter(take, ""), delimiter=layout.delimiter, skipinitialspace=layout.padded, strict=True)

    records = reader()
    while True:
        taken.clear()
        joined = False
        try:
            if (row := next(records, None)) is None:
                return
            if joined := len(taken) > 1 and _joins_rows(row, taken, layout):
                raise csv.Error(f"a quote joins {len(taken)} lines that each look like a row")
        except csv.Error:
            if layout.delimiter != "\t" or (joined and layout.names is None):  # a note's lines might have tabs
                raise
            row = taken[0].rstrip("\r\n").split("\t")
            records = reader()
            again.extendleft(filter(None, reversed(taken[1:])))
            del taken[1:]
        yield row, len(taken)


def _joins_rows(row: list[str], lines: list[str], layout: Layout) -> bool:
    """Whether two stray quotes made one record of several. In CSV, only a name gives that away."""
    width = len(layout.header)
    pieces = [line.split(layout.delimiter) for line in lines if line.strip()]
    if any(len(cells) != width or not re.search(r"\w", cells[0]) for cells in pieces):
        return False
    if layout.delimiter == "\t" and width > 1:
        return True
    name = "" if layout.names is None else "".join(row[layout.names : layout.names + 1])
    return len(name.splitlines()) > (2 if width == 1 else 1)  # a name may be wrapped once
