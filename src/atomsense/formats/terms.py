"""Tables of terms in every format, read in chunks of rows."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from atomsense.errors import InputError
from atomsense.formats import rrf
from atomsense.formats.headers import find_fields, name_column
from atomsense.formats.obo import read_obo
from atomsense.formats.packing import PackedFile, on_disk
from atomsense.formats.tables import in_chunks, is_foreign, read_table

CHUNK_ROWS = 20_000
ATOM_COLUMNS = {"AUI": "aui", "CUI": "cui", "STR": "name", "SAB": "source", "SCUI": "source_concept"}


def read_terms(path: Path, column: str | None = None) -> Iterator[pl.DataFrame]:
    """At least one chunk, all with the same columns. Text stays text: `NA` is a name and `007` a code."""
    for chunk in _chunks(path, column):
        find_fields(chunk.columns, path, column)
        yield chunk


def _chunks(path: Path, column: str | None) -> Iterator[pl.DataFrame]:
    if path.name.lower().endswith((".rrf", ".rrf.gz")) or path.name == "MRCONSO":
        return _atoms(path)
    if path.suffix.lower() == ".obo":
        return in_chunks(read_obo(path), CHUNK_ROWS)
    if is_foreign(path):
        raise InputError(f"{path}: terms are read from .txt, .csv, .tsv, .xlsx, .jsonl, .parquet, .rrf and .obo files.")
    return read_table(path, name_column(column), CHUNK_ROWS)


def _atoms(path: Path) -> Iterator[pl.DataFrame]:
    for block in rrf.read(PackedFile(str(path), {"": on_disk(path, path.name)}), "MRCONSO", list(ATOM_COLUMNS)):
        yield from list(block.rename(ATOM_COLUMNS).iter_slices(CHUNK_ROWS)) or [block.rename(ATOM_COLUMNS)]
