"""Excel workbooks, read as they are shown."""

import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile
from zlib import error as ZlibError

from openpyxl import load_workbook

from atomsense.errors import InputError
from atomsense.formats.headers import HEADER_WITHIN_ROWS, Column, choose_header, column_names, possible_headers, reach
from atomsense.formats.number_formats import shown
from atomsense.runtime.progress import notice_once


def read_xlsx(path: Path, main: Column) -> Iterator[list[str]]:
    """The header and rows of the first visible sheet that has the main column."""
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
    try:
        with path.open("rb") as file:
            rows = _table(file, path, main)
    except (BadZipFile, ZlibError, KeyError, ParseError, ValueError) as error:
        raise InputError(f"{path}: is not a readable .xlsx workbook ({error}).") from error
    yield column_names(rows[0], max(map(reach, rows)))
    yield from islice(rows, 1, None)


def _table(file: IO[bytes], path: Path, main: Column) -> list[list[str]]:
    seen: list[str] = []
    sheets = _visible_sheets(file, formulas=False)
    for title, sheet in sheets.items():
        start = [[_text(cell) for cell in row] for row in sheet.iter_rows(max_row=HEADER_WITHIN_ROWS)]
        seen = seen or next((list(filter(None, cells)) for cells in start if any(cells)), [])
        if headers := list(possible_headers(start, main)):
            if len(sheets) > 1:
                notice_once(f"{path}: reading only the sheet {title!r}")
            place = f"{path}, sheet {title}"
            first = choose_header(headers, main, f"{place}, row").row + 1
            return _rows(file, title, first, place)
    raise main.missing(seen, path)


def _rows(file: IO[bytes], title: str, first: int, place: str) -> list[list[str]]:
    """The library gives either formulas or their stored values, so a sheet with formulas is read twice."""
    rows = []
    formulas = {}
    for number, row in enumerate(_visible_sheets(file, formulas=True)[title].iter_rows(min_row=first)):
        rows.append([_text(cell) for cell in row])
        if found := {column: cell.coordinate for column, cell in enumerate(row) if cell.data_type == "f"}:
            formulas[number] = found
    values = _visible_sheets(file, formulas=False)[title].iter_rows(min_row=first) if formulas else ()
    for number, row in enumerate(values):
        for column, coordinate in formulas.get(number, {}).items():
            if row[column].value is None and row[column].data_type != "str":  # which is a stored ""
                raise InputError(
                    f"{place}, cell {coordinate}: holds a formula whose value was not stored. "
                    "Open the workbook in a spreadsheet and save it again."
                )
            rows[number][column] = _text(row[column])
    return rows


def _visible_sheets(file: IO[bytes], formulas: bool) -> dict[str, Any]:
    book: Any = load_workbook(file, read_only=True, data_only=not formulas)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs store wrong ones
    return {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _text(cell: Any) -> str:
    return "" if cell.value is None else shown(cell.value, cell.number_format)
