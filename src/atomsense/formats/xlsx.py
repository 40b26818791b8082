"""Excel workbooks, streamed in both directions."""

import re
import warnings
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from atomsense.errors import InputError
from atomsense.formats.headers import HEADER_WITHIN_ROWS, column_names, is_header, no_name_column
from atomsense.runtime.progress import notice

MAX_ROWS = 1_048_576


def read_xlsx(path: Path, column: str | None) -> Iterator[list[str]]:
    """The header and rows of the first sheet that has a name column."""
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
    seen: list[str] = []
    try:
        with path.open("rb") as file:
            book = load_workbook(file, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs store wrong ones
                rows = ([_text(cell) for cell in row] for row in sheet.iter_rows())
                for number, cells in enumerate(islice(rows, HEADER_WITHIN_ROWS), 1):
                    seen = seen or list(filter(None, cells))
                    if is_header(cells, column):
                        if len(book.worksheets) > 1:
                            notice(f"{path}: reading only the sheet {sheet.title!r}")
                        yield column_names(cells, f"{path}, sheet {sheet.title}, row {number}", column)
                        yield from rows
                        return
    except (BadZipFile, KeyError, ParseError, ValueError) as error:
        raise InputError(f"{path}: is not a readable .xlsx workbook ({error}).") from error
    raise no_name_column(seen, path, column)


def write_xlsx(rows: Iterable[Iterable[Any]], file: IO[bytes]) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("results")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value if value is None or isinstance(value, int | float) else str(value)
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        text.data_type = "s"  # or one that starts with "=" would be stored as a formula
        return text

    for number, row in enumerate(rows, 1):
        if number > MAX_ROWS:
            raise InputError(f"A sheet holds at most {MAX_ROWS:,} rows. Write .csv or .parquet instead.")
        sheet.append([cell(value) for value in row])
    book.save(file)


def _text(cell: Any) -> str:
    """A cell as it is shown: the number 7 under the format `000` is the code 007."""
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
