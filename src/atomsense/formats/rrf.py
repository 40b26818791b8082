"""The UMLS's Rich Release Format: UTF-8 rows with no header, no quoting and a `|` after every field."""

import codecs
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from atomsense.errors import InputError
from atomsense.formats.packing import DamagedPart, PackedFile, is_web_page
from atomsense.progress import progress

_LAYOUTS = {
    "MRCONSO": "CUI LAT TS LUI STT SUI ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SRL SUPPRESS CVF",
    "MRSTY": "CUI TUI STN STY ATUI CVF",
    "MRHIER": "CUI AUI CXN PAUI SAB RELA PTR HCD CVF",
    "MRREL": "CUI1 AUI1 STYPE1 REL CUI2 AUI2 STYPE2 RELA RUI SRUI SAB SL RG DIR SUPPRESS CVF",
    "MRDEF": "CUI AUI ATUI SATUI SAB DEF SUPPRESS CVF",
    "MRSAB": "VCUI RCUI VSAB RSAB SON SF SVER VSTART VEND IMETA RMETA SLC SCC SRL TFR CFR CXTY TTYL ATNL LAT "
    "CENC CURVER SABIN SSN SCIT",
}
COLUMNS = {table: layout.split() for table, layout in _LAYOUTS.items()}
MAX_ROW_BYTES = 1 << 24


def read(file: PackedFile, table: str, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Stream `columns` in blocks of rows, as strings. Empty fields are null, and the first block is empty."""
    layout = COLUMNS[table]
    yield pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    line, rest = 1, b""
    with progress(f"Reading {table}", file.size) as advance:
        try:
            for data in file.read(advance):
                block, newline, rest = (rest + data).rpartition(b"\n")
                if len(rest) > MAX_ROW_BYTES:
                    raise InputError(f"{file.label}, line {line}: a row is longer than 16 MB.")
                if newline:
                    yield _parse(block + newline, layout, file.label, line).select(columns)
                    line += block.count(b"\n") + 1
        except DamagedPart as error:
            raise InputError(f"{file.label}, line {line}: {error}.") from error
    if rest.strip():
        if rest.count(b"|") < len(layout) and not is_web_page(rest):
            raise InputError(
                f"{file.label}, line {line}: the file ends in mid-row. It is cut short, or a part is missing."
            )
        yield _parse(rest + b"\n", layout, file.label, line).select(columns)


def write(rows: pl.DataFrame, table: str, folder: Path) -> None:
    """Write the columns that `rows` has, and leave the table's other fields empty."""
    fields = [pl.col(name) if name in rows.columns else pl.lit("").alias(name) for name in COLUMNS[table]]
    rows.select(fields).write_csv(
        folder / f"{table}.RRF", separator="|", line_terminator="|\n", quote_style="never", include_header=False
    )


def _parse(block: bytes, layout: list[str], label: str, first_line: int) -> pl.DataFrame:
    block = block.removeprefix(codecs.BOM_UTF8)
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n")
    rows = block if _is_regular(block, len(layout)) else _checked_rows(block, len(layout), label, first_line)
    schema = dict.fromkeys([*layout, "end"], pl.String)
    try:
        return pl.read_csv(rows, has_header=False, separator="|", quote_char=None, schema=schema, raise_if_empty=False)
    except pl.exceptions.ComputeError:
        _checked_rows(block, len(layout), label, first_line)
        raise


def _is_regular(block: bytes, width: int) -> bool:
    """Whether every row has `width` bars and ends in one. The CSV parser would pad a short row silently."""
    data = np.frombuffer(block, np.uint8)
    bars, ends = np.flatnonzero(data == ord("|")), np.flatnonzero(data == ord("\n"))
    return len(bars) == width * len(ends) and bool((bars[width - 1 :: width] + 1 == ends).all())


def _checked_rows(block: bytes, width: int, label: str, first_line: int) -> bytes:
    """The slow path: drop blank lines, and name the first faulty one."""
    if first_line == 1 and is_web_page(block):
        raise InputError(f"{label}, line 1: this is a web page, not RRF. Download the release again.")
    rows = []
    for number, line in enumerate(block.split(b"\n"), first_line):
        try:
            row = line.decode().rstrip()
        except UnicodeDecodeError as error:
            raise InputError(f"{label}, line {number}: the text is not UTF-8 ({error.reason}).") from error
        if not row:
            continue
        if row.count("|") != width or not row.endswith("|"):
            raise InputError(
                f"{label}, line {number}: expected {width} fields, each ended by '|', "
                f"but found {row.count('|')} bars in {row[:80]!r}."
            )
        rows.append(row + "\n")
    return "".join(rows).encode()
