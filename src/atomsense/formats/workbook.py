"""Results as a workbook that is ready to be read: fitted widths, filters and a frozen header."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Any

import polars as pl
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from atomsense.errors import InputError

MAX_ROWS, MAX_CELL, MAX_DIGITS = 1_048_575, 32_767, 15  # Excel's limits
MAX_WIDTH = 45  # characters
GREY, YELLOW, RED = (PatternFill("solid", colour) for colour in ("E4E7EB", "FFF6CC", "FBDDD7"))
YES_OR_NO = '"TRUE";;"FALSE"'  # or LibreOffice may show 1 and 0
BOLD = Font("Calibri", 11, bold=True)


@dataclass(frozen=True)
class Question:
    """A column for the reader to fill in, from a list or by typing."""

    column: str
    choices: Sequence[str]
    help: str


def gathered(chunks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    held = []
    rows = 0
    for chunk in chunks:
        held.append(chunk)
        if (rows := rows + len(chunk)) > MAX_ROWS:
            raise InputError(f"A sheet holds at most {MAX_ROWS:,} rows. Write .csv or .parquet instead.")
    return pl.concat(held)


def write_workbook(table: pl.DataFrame, file: IO[bytes], question: Question | None = None, frozen: int = 0) -> None:
    """`table` has flat columns, of which the first `frozen` stay in view."""
    _require_short_cells(table)
    book = Workbook(write_only=True)
    sheet: Any = book.create_sheet("results")
    letters = {name: get_column_letter(number) for number, name in enumerate(table.columns, 1)}
    for name, letter in letters.items():
        sheet.column_dimensions[letter].width = _width(table[name])
    sheet.freeze_panes = f"{get_column_letter(frozen + 1)}2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(table.width)}{len(table) + 1}"
    if question:
        _ask(sheet, question, letters[question.column], len(table))
    sheet.append([_styled(_text(sheet, name), font=BOLD, fill=GREY) for name in letters])
    for row in table.iter_rows(named=True):
        cells = {name: _cell(sheet, value) for name, value in row.items()}
        if isinstance(in_doubt := row.get("needs_review"), bool):
            shading = {"fill": RED} if in_doubt else {}
            cells["needs_review"] = _styled(WriteOnlyCell(sheet, in_doubt), number_format=YES_OR_NO, **shading)
        if question:  # as text, so that a typed code keeps its zeros
            answer = _text(sheet, row[question.column]) if row[question.column] else WriteOnlyCell(sheet)
            cells[question.column] = _styled(answer, fill=YELLOW, number_format="@")
        sheet.append(list(cells.values()))
    book.save(whole := BytesIO())  # on a full disk, a half-written archive complains again when it is collected
    file.write(whole.getbuffer())


def _require_short_cells(table: pl.DataFrame) -> None:
    for column in table.select(pl.col(pl.String)):
        if len(rows := (column.str.len_chars() > MAX_CELL).arg_true()):
            raise InputError(
                f"Row {rows[0] + 1:,} below the header: its {column.name!r} has {len(column[rows[0]]):,} characters, "
                f"and a workbook's cell holds {MAX_CELL:,}. Write .csv, .jsonl or .parquet instead."
            )


def _width(column: pl.Series) -> float:
    """Enough for nineteen cells in twenty, and for the header beside its filter button."""
    lengths = pl.Series([len(str(value)) for value in column.drop_nulls().head(2_000)], dtype=pl.Int64)
    return min(max((lengths.quantile(0.95, "higher") or 0) * 1.1 + 2, len(column.name) + 5), MAX_WIDTH)


def _ask(sheet: Any, question: Question, letter: str, rows: int) -> None:
    choices = f'"{",".join(question.choices)}"'
    listing = DataValidation("list", choices, allow_blank=True, showInputMessage=True, prompt=question.help)
    listing.add(f"{letter}2:{letter}{max(rows, 1) + 1}")
    sheet.data_validations.append(listing)
    sheet.column_dimensions[letter].width = 18


def _styled(cell: Any, **style: Any) -> Any:
    for name, value in style.items():
        setattr(cell, name, value)
    return cell


def _cell(sheet: Any, value: Any) -> Any:
    """What a spreadsheet's numbers cannot hold, such as a long id, is text."""
    if value in (None, ""):
        return None
    is_whole = isinstance(value, int) and abs(value) < 10**MAX_DIGITS
    return value if is_whole or (isinstance(value, float) and math.isfinite(value)) else _text(sheet, str(value))


def _text(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", text).replace("\ufffe", " ").replace("\uffff", " "))
    cell.data_type = "s"  # or one that starts with "=" would be stored as a formula
    return cell
