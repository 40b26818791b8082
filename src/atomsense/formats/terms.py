"""Tables of terms in every format, read in chunks of rows."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import polars as pl

from atomsense.errors import InputError
from atomsense.formats import rrf
from atomsense.formats.delimited import read_delimited
from atomsense.formats.headers import find_fields
from atomsense.formats.json_lines import read_json_table
from atomsense.formats.obo import read_obo
from atomsense.formats.packing import PackedFile, on_disk

CHUNK_ROWS = 20_000
ATOM_COLUMNS = {"AUI": "aui", "CUI": "cui", "STR": "name", "SAB": "source", "SCUI": "source_concept"}


def read_terms(path: Path, column: str | None = None) -> Iterator[pl.DataFrame]:
    """At least one chunk, all with the same columns. Text stays text: `NA` is a name and `007` a code."""
    for chunk in _chunks(path, column):
        find_fields(chunk.columns, path, column)
        yield chunk


def _chunks(path: Path, column: str | None) -> Iterator[pl.DataFrame]:
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson"):
        return read_json_table(path, CHUNK_ROWS)
    if suffix == ".parquet":
        return _parquet(path)
    if path.name.lower().endswith((".rrf", ".rrf.gz")) or path.name == "MRCONSO":
        return _atoms(path)
    if suffix == ".xlsx":
        from atomsense.formats.xlsx import read_xlsx

        return _batched(read_xlsx(path, column))
    if suffix in (".xls", ".ods", ".json", ".xml", ".owl", ".zip", ".gz", ".docx", ".pdf"):
        raise InputError(f"{path}: terms are read from .txt, .csv, .tsv, .xlsx, .jsonl, .parquet, .rrf and .obo files.")
    return _batched(read_obo(path) if suffix == ".obo" else read_delimited(path, column))


def _batched(rows: Iterator[list[str]]) -> Iterator[pl.DataFrame]:
    """The first row is the header. Empty rows are dropped, and short ones padded."""
    schema = dict.fromkeys(next(rows), pl.String)
    padding = [""] * len(schema)
    filled = ((row + padding)[: len(schema)] for row in rows if "".join(row).strip())
    yield pl.DataFrame(list(islice(filled, CHUNK_ROWS)), schema, orient="row")
    while chunk := list(islice(filled, CHUNK_ROWS)):
        yield pl.DataFrame(chunk, schema, orient="row")


def _atoms(path: Path) -> Iterator[pl.DataFrame]:
    for block in rrf.read(PackedFile(str(path), {"": on_disk(path, path.name)}), "MRCONSO", list(ATOM_COLUMNS)):
        yield from list(block.rename(ATOM_COLUMNS).iter_slices(CHUNK_ROWS)) or [block.rename(ATOM_COLUMNS)]


def _parquet(path: Path) -> Iterator[pl.DataFrame]:
    from pyarrow import ArrowException
    from pyarrow.parquet import ParquetFile

    try:
        with path.open("rb") as file:
            table = ParquetFile(file)
            yield pl.DataFrame(table.schema_arrow.empty_table())
            yield from map(pl.DataFrame, table.iter_batches(CHUNK_ROWS))
    except ArrowException as error:
        raise InputError(f"{path}: is not a readable Parquet file ({error}).") from error
