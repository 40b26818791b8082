"""Write results, chunk by chunk, to a file or to stdout."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.documents import FOREIGN, MENTIONS, DocumentFile
from atomsense.formats.terminal import table_lines
from atomsense.runtime.storage import require_writable, staged

Chunks = Iterable[pl.DataFrame]
# A spreadsheet runs a cell that starts so, unless an apostrophe comes first.
FORMULA = r"^(\s*[=+\-@])"
NUMBER = r"^[+-]?\d+([.,]\d+)?$"


def check_destination(
    out: Path | None, format: str | None, inputs: Iterable[Path | None] = (), also: Iterable[str] = ()
) -> str:
    """The format to write. Called before any slow work, so that a wrong destination costs no time."""
    if out and out.exists() and any(_holds(path, out) for path in inputs if path and path.exists()):
        raise InputError(f"{out}: is the input or part of it, and would be overwritten. Choose another file.")
    if out and out.is_dir():
        raise InputError(f"{out}: is a folder. Give the name of a file.")
    if out:
        require_writable(out)
    format = format or (_format_of(out) if out else "table" if sys.stdout.isatty() else "tsv")
    allowed = [name for name in (*WRITERS, *also) if name not in (["table"] if out else ["parquet", "xlsx"])]
    if format not in allowed:
        raise InputError(f"{out or 'stdout'}: the format must be one of {', '.join(allowed)}.")
    return format


def _format_of(out: Path) -> str:
    return "sssom" if out.name.lower().endswith(".sssom.tsv") else out.suffix.lower().lstrip(".")


def _holds(source: Path, out: Path) -> bool:
    if not source.is_dir():
        return out.samefile(source)
    if not out.resolve().is_relative_to(source.resolve()):
        return False
    # Earlier results may be replaced. Any other table may be a release's, or hold notes under an unusual header.
    return DocumentFile(out, out.name, in_folder=True).why_skipped() not in (MENTIONS, FOREIGN)


def write_results(chunks: Chunks, out: Path | None, format: str) -> None:
    with destination(out) as file:
        WRITERS[format](chunks, file)


@contextmanager
def destination(out: Path | None) -> Iterator[IO[bytes]]:
    if out is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif out.exists() and not out.is_file():  # a pipe or a device must not be replaced by a file
        with out.open("wb") as file:
            yield file
    else:
        with staged(out) as draft, draft.open("wb") as file:
            yield file


def as_cells(chunk: pl.DataFrame) -> pl.DataFrame:
    """Flat columns in which no text, headers included, runs as a formula."""

    def inert(column: pl.Series) -> pl.Series:
        if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return column
        text = column.cast(pl.String).replace("", None)
        return text.zip_with(text.str.contains(NUMBER), text.str.replace(FORMULA, "'$1"))

    cells = pl.DataFrame(inert(_flat(column)) for column in chunk)
    cells.columns = inert(pl.Series(chunk.columns)).fill_null("").to_list()
    return cells


def as_typed(cell: str) -> str:
    """A cell without the apostrophe that `as_cells` gave it."""
    return cell[1:] if cell.startswith("'") and re.match(FORMULA, cell[1:]) else cell


def flattened(chunk: pl.DataFrame) -> pl.DataFrame:
    """Nested values as JSON text."""
    return pl.DataFrame(map(_flat, chunk))


def _delimited(separator: str, chunks: Chunks, file: IO[bytes]) -> None:
    for index, chunk in enumerate(chunks):
        file.write(as_cells(chunk).write_csv(separator=separator, include_header=not index).encode())


def _json_lines(chunks: Chunks, file: IO[bytes]) -> None:
    for chunk in chunks:
        file.write(chunk.write_ndjson().encode())


def _parquet(chunks: Chunks, file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    tables: Iterator[pl.DataFrame] = iter(chunks)
    first = next(tables)
    with ParquetWriter(file, first.to_arrow().schema) as writer:
        for chunk in chain([first], tables):
            writer.write_table(chunk.to_arrow())


def _xlsx(chunks: Chunks, file: IO[bytes]) -> None:
    from atomsense.formats.workbook import gathered, write_workbook

    write_workbook(flattened(gathered(chunks)), file)


def _flat(column: pl.Series) -> pl.Series:
    if not column.dtype.is_nested():
        return column
    texts = (
        None if value is None else json.dumps(value, ensure_ascii=False, default=str) for value in column.to_list()
    )
    return pl.Series(column.name, texts, pl.String)


def _table(chunks: Chunks, _: IO[bytes]) -> None:
    for chunk in filter(len, chunks):
        print(*table_lines(flattened(chunk), shutil.get_terminal_size((100, 24)).columns), sep="\n", flush=True)


WRITERS: dict[str, Callable[[Chunks, IO[bytes]], None]] = {
    "csv": partial(_delimited, ","),
    "tsv": partial(_delimited, "\t"),
    "jsonl": _json_lines,
    "parquet": _parquet,
    "xlsx": _xlsx,
    "table": _table,
}
