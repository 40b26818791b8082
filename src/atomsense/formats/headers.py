"""Which row of a user's table is its header, and which column holds which field."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from atomsense.errors import InputError
from atomsense.runtime.progress import notice_once

# The headers that each field of a term goes by. The first wins over the others.
HEADERS = {
    "name": ("name", "term", "str", "names", "terms"),
    "source": ("source", "sab"),
    "source_concept": ("source_concept", "scui"),
    "hierarchy": ("hierarchy",),
}
FIELDS = tuple(HEADERS)
TEXT_HEADERS = ("text", "note", "notes", "note_text")
ID_HEADERS = ("id", "document", "document_id", "doc_id", "note_id", "pmid")
# A row with two of these is more than a title, or a row of data that happens to say "term".
KNOWN = {*(name for names in HEADERS.values() for name in names), *ID_HEADERS, "text", "code", "concept", "cui"}
# What people and programs write for "no source concept", in upper case.
PLACEHOLDERS = frozenset(
    {"NA", "N/A", "N.A.", "#N/A", "<NA>", "NAN", "NONE", "NULL", "NIL", "\\N", "NOCODE", "0", "0.0", "-1"}
    | {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "?", "TBD", "UNKNOWN", "MISSING", "NEW"}
)
HEADER_WITHIN_ROWS = 20


class NoSuchColumn(InputError):
    """A table lacks its main column."""


@dataclass(frozen=True)
class Column:
    """A field and the headers that it goes by, unless the user `named` its column."""

    field: str
    headers: tuple[str, ...]
    named: str | None = None

    def matches(self, cell: str) -> bool:
        return spelling(cell) == spelling(self.named) if self.named else spelling(cell) in self.headers

    def find(self, columns: Sequence[str], place: object) -> int | None:
        places = [i for i, header in enumerate(columns) if self.matches(header)]
        places = [i for i in places if spelling(columns[i]) == self.headers[0]] or places
        places = [i for i in places if columns[i] == self.named] or places
        if len(places) > 1:
            rivals = [columns[i] for i in places]
            can_name = self.field in ("name", "text") and len(set(rivals)) > 1
            fix = "Say which with --column" if can_name else "Rename one"
            raise InputError(f"{place}: several columns could be the {self.field}: {_listed(rivals)}. {fix}.")
        return places[0] if places else None

    def require(self, columns: Sequence[str], place: object) -> int:
        if (found := self.find(columns, place)) is None:
            raise self.missing(columns, place)
        return found

    def missing(self, cells: Sequence[str], place: object) -> NoSuchColumn:
        as_list = ", or save a bare list as .txt" if self.field == "name" else ""
        return NoSuchColumn(
            f"{place}: no column is called {self.named or self.field!r}; found {_listed(cells) or 'nothing'}. "
            f"Name the column with --column{as_list}."
        )


def name_column(named: str | None = None) -> Column:
    return Column("name", HEADERS["name"], named)


def text_column(named: str | None = None) -> Column:
    return Column("text", TEXT_HEADERS, named)


def find_fields(columns: Sequence[str], place: object, column: str | None = None) -> dict[str, int]:
    """The position of each field. Headers match in any case and spacing, and `column` names the one with the names."""
    others = {field: Column(field, HEADERS[field]).find(columns, place) for field in FIELDS[1:]}
    return {"name": name_column(column).require(columns, place)} | {f: i for f, i in others.items() if i is not None}


def find_id(columns: Sequence[str]) -> int | None:
    """The position of the documents' ids."""
    spelt = [spelling(header) for header in columns]
    return next((spelt.index(header) for header in ID_HEADERS if header in spelt), None)


@dataclass(frozen=True)
class Header:
    """A row that names the main column, and so may be the header."""

    row: int  # counted from 0
    cells: list[str]
    first: bool  # nothing stands above it
    apart: bool  # what stands above it has the shape of a title
    below: list[str]  # the next row that is not empty

    @property
    def known(self) -> int:
        return len(KNOWN.intersection(map(spelling, self.cells)))

    @property
    def is_title(self) -> bool:
        """It is one cell, over what looks like a header of several."""
        unpadded = (cell for cell in self.below if not cell.startswith(" "))  # unlike in "Labor, Term"
        return filled(self.cells) == 1 < filled(self.below) and not KNOWN.isdisjoint(map(spelling, unpadded))


def possible_headers(rows: Sequence[list[str]], main: Column) -> Iterator[Header]:
    above: list[int] = []  # the width of each row, where a comment counts as one cell
    for row, cells in enumerate(rows):
        if is_possible := any(map(main.matches, cells)):
            apart = max(above, default=0) < filled(cells) or above == [1] or not filled(rows[row - 1])
            yield Header(row, cells, not above, apart, next(filter(filled, rows[row + 1 :]), []))
        if filled(cells):
            above.append(1 if cells[0].startswith("#") and not is_possible else filled(cells))


def choose_header(headers: Sequence[Header], main: Column, place: str) -> Header:
    """The one that is the header beyond doubt. `place` ends in "line" or "row"."""
    best = headers[0]
    for later in headers[1:]:
        is_fuller = later.known > best.known or filled(best.cells) == 1 < filled(later.cells)
        if later.apart and is_fuller:
            best = later
        elif (later.apart or later.known > best.known) and later.known >= best.known and later.cells != best.cells:
            raise InputError(
                f"{place}s {best.row + 1} and {later.row + 1}: either could be the header. "
                "Remove what stands above the real one, or name its column with --column."
            )
    if best.is_title and not main.named:
        raise main.missing(best.below, f"{place} {best.row + 1} looks like a title. Below it")
    if not (best.apart or best.known > 1 or main.named):
        raise NoSuchColumn(
            f"{place} {best.row + 1}: {_listed(best.cells)} could be the header or a row of data. "
            "Name the column with --column, or make the header the first row."
        )
    if not best.first:
        notice_once(f"{place} {best.row + 1} is the header; what stands above it is not read")
    main.require([cell.strip() for cell in best.cells], f"{place} {best.row + 1}")
    return best


def column_names(cells: Sequence[str], width: int) -> list[str]:
    """A header row as `width` distinct names. Cells that are empty or repeated get the number of their column."""
    given = [cell.strip() for cell in [*cells, *[""] * width][:width]]
    names: list[str] = []
    for number, cell in enumerate(given, 1):
        name = cell
        while not name or name in names or (name != cell and name in given):
            name = f"{name or 'column'}_{number}"
        names.append(name)
    return names


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def reach(cells: Sequence[str]) -> int:
    """The number of cells, without the empty ones that trail them."""
    return next((number for number in range(len(cells), 0, -1) if cells[number - 1].strip()), 0)


@lru_cache(1024)
def spelling(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def _listed(cells: Iterable[str]) -> str:
    return ", ".join(map(repr, cells))[:200]
