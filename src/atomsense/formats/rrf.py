"""The UMLS's Rich Release Format: UTF-8 rows with no header, no quoting and a `|` after every field."""

import codecs
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from atomsense.errors import InputError
from atomsense.formats.medgen import without_header
from atomsense.formats.packing import DamagedPart, PackedFile, is_web_page
from atomsense.runtime.progress import progress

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
DEFAULTS = {"LAT": "ENG"}  # MedGen has no such column
MAX_ROW_BYTES = 1 << 24
THREADS = min(pl.thread_pool_size(), 8) + 1  # one of them is usually waiting for the interpreter

Reduce = Callable[[pl.DataFrame], pl.DataFrame]


def read(
    file: PackedFile, table: str, columns: Sequence[str], reduce: Reduce = lambda rows: rows
) -> Iterator[pl.DataFrame]:
    """Stream `columns` in blocks of rows, as strings. Empty fields are null, and the first block is empty.

    Blocks are checked, parsed and given to `reduce` in several threads.
    """
    file, layout = without_header(file, table) if file.maker == "MG" else (file, COLUMNS[table])
    line = 1

    def parse(block: bytes) -> tuple[pl.DataFrame, int]:
        rows = _parse(block, layout, columns)
        return reduce(rows), len(rows)

    yield reduce(pl.DataFrame(schema=dict.fromkeys(columns, pl.String)))
    with progress(f"Reading {table}", file.size) as advance, ThreadPoolExecutor(THREADS) as pool:
        blocks = _blocks(file, len(layout), advance)
        pending = deque[tuple[bytes, Future[tuple[pl.DataFrame, int]]]]()
        fault = None
        while True:
            try:
                pending.extend(
                    (block, pool.submit(parse, block)) for block in islice(blocks, THREADS + 1 - len(pending))
                )
            except DamagedPart as error:
                fault = error  # its line is known once the blocks before it are counted
            if not pending:
                break
            block, parsed = pending.popleft()
            try:
                rows, lines = parsed.result()
            except (_Irregular, pl.exceptions.ComputeError):
                rows = parse(_checked_rows(block, len(layout), file.label, line))[0]
                lines = block.count(b"\n")
            line += lines
            yield rows
    if fault:
        raise InputError(f"{file.label}, line {line}: {fault}.") from fault


def write(rows: pl.DataFrame, table: str, folder: Path) -> None:
    """Write the columns that `rows` has, and leave the table's other fields empty."""
    fields = [pl.col(name) if name in rows.columns else pl.lit("").alias(name) for name in COLUMNS[table]]
    rows.select(fields).write_csv(
        folder / f"{table}.RRF", separator="|", line_terminator="|\n", quote_style="never", include_header=False
    )


class _Irregular(Exception):
    pass


def _blocks(file: PackedFile, width: int, advance: Callable[[float], None]) -> Iterator[bytes]:
    """Whole lines."""
    rest = b""
    for data in file.read(advance):
        if end := data.rfind(b"\n") + 1:
            yield b"".join((rest, memoryview(data)[:end]))
            rest = b""
        rest += data[end:]
        if len(rest) > MAX_ROW_BYTES:
            raise DamagedPart("a row is longer than 16 MB")
    if rest.strip():
        if rest.count(b"|") < width and not is_web_page(rest):
            raise DamagedPart("the file ends in mid-row. It is cut short, or a part is missing")
        yield rest + b"\n"


def _parse(block: bytes, layout: list[str], columns: Sequence[str]) -> pl.DataFrame:
    block = block.removeprefix(codecs.BOM_UTF8)
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n")
    if not _is_regular(block, len(layout)):
        raise _Irregular
    schema = dict.fromkeys([*layout, "end"], pl.String)
    rows = pl.scan_csv(block, has_header=False, separator="|", quote_char=None, schema=schema, raise_if_empty=False)
    absent = {name: pl.lit(DEFAULTS.get(name), pl.String) for name in columns if name not in layout}
    return rows.with_columns(**absent).select(columns).collect()


def _is_regular(block: bytes, width: int) -> bool:
    """Whether every row has `width` bars and ends in one. The CSV parser would pad a short row silently."""
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    # A bit for each byte, so that bars are counted 64 bytes at a time.
    bits = np.packbits(data == ord("|"), bitorder="little")
    words = np.pad(bits, (0, -len(bits) % 8)).view("<u8")
    after = np.bitwise_count(words[ends >> 6] >> (ends & 63).astype(np.uint64))
    before = np.bitwise_count(words).cumsum(dtype=np.int64)[ends >> 6] - after
    return bool((np.diff(before, prepend=0) == width).all() and (data[ends - 1] == ord("|")).all())


def _checked_rows(block: bytes, width: int, label: str, first_line: int) -> bytes:
    """The slow path: drop blank lines, and name the first faulty one."""
    if first_line == 1 and is_web_page(block):
        raise InputError(f"{label}, line 1: this is a web page, not RRF. Download the release again.")
    rows = []
    for number, line in enumerate(block.removeprefix(codecs.BOM_UTF8).split(b"\n"), first_line):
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
