"""Write results, chunk by chunk, to a file or to stdout."""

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
from atomsense.formats.cells import as_cells, flattened
from atomsense.formats.outputs import output_file
from atomsense.formats.terminal import table_lines

Chunks = Iterable[pl.DataFrame]


def check_destination(out: Path | None, format: str | None, also: Iterable[str] = ()) -> str:
    """The format to write. Called before any slow work, so that a wrong destination costs no time."""
    if out and out.is_dir():
        raise InputError(f"{out}: is a folder. Give the name of a file.")
    format = format or (_format_of(out) if out else "table" if sys.stdout.isatty() else "tsv")
    allowed = [name for name in (*WRITERS, *also) if name not in (["table"] if out else ["parquet", "xlsx"])]
    if format not in allowed:
        raise InputError(f"{out or 'stdout'}: the format must be one of {', '.join(allowed)}.")
    return format


def _format_of(out: Path) -> str:
    return "sssom" if out.name.lower().endswith(".sssom.tsv") else out.suffix.lower().lstrip(".")


def write_results(chunks: Chunks, out: Path | None, format: str) -> None:
    with destination(out) as file:
        WRITERS[format](chunks, file)


@contextmanager
def destination(out: Path | None) -> Iterator[IO[bytes]]:
    if out is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with output_file(out) as file:
            yield file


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
