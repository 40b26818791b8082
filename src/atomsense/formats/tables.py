"""A user's table, of terms or of notes, whatever its format."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.delimited import read_delimited
from atomsense.formats.headers import Column
from atomsense.formats.json_lines import read_json_table

# Files that would give nonsense if they were read as lines of text.
FOREIGN_SUFFIXES = (
    *(".doc", ".docx", ".htm", ".html", ".odt", ".pdf", ".rtf"),
    *(".gz", ".json", ".ods", ".owl", ".xls", ".xml", ".zip"),
)
FOREIGN_STARTS = (b"%PDF-", b"{\\rtf", b"<?xml")


def is_foreign(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in FOREIGN_SUFFIXES or file.read(5) in FOREIGN_STARTS


def read_table(path: Path, main: Column, chunk_rows: int) -> Iterator[pl.DataFrame]:
    """At least one chunk, all with the same columns. The header is the row that names the column `main`."""
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson"):
        return read_json_table(path, chunk_rows)
    if suffix == ".parquet":
        return _parquet(path, chunk_rows)
    if suffix == ".xlsx":
        from atomsense.formats.xlsx import read_xlsx

        return in_chunks(read_xlsx(path, main), chunk_rows)
    return in_chunks(read_delimited(path, main), chunk_rows)


def in_chunks(rows: Iterator[list[str]], size: int) -> Iterator[pl.DataFrame]:
    """The first row is the header. Short rows are padded. Empty ones, and the header of a joined file, are dropped."""
    header = next(rows)
    schema = dict.fromkeys(header, pl.String)
    padding = [""] * len(header)
    padded = ((row + padding)[: len(header)] for row in rows if "".join(row).strip())
    kept = (row for row in padded if row != header or len(header) == 1)
    yield pl.DataFrame(list(islice(kept, size)), schema, orient="row")
    while chunk := list(islice(kept, size)):
        yield pl.DataFrame(chunk, schema, orient="row")


def _parquet(path: Path, chunk_rows: int) -> Iterator[pl.DataFrame]:
    from pyarrow import ArrowException
    from pyarrow.parquet import ParquetFile

    try:
        with path.open("rb") as file:
            table = ParquetFile(file)
            yield pl.DataFrame(table.schema_arrow.empty_table())
            yield from map(pl.DataFrame, table.iter_batches(chunk_rows))
    except ArrowException as error:
        raise InputError(f"{path}: is not a readable Parquet file ({error}).") from error
