"""OMOP's vocabulary tables, as Athena hands them out: tab-separated and unquoted, though they are named .csv."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePath

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.headers import Column, spelling
from atomsense.formats.tables import is_foreign, read_table

CONCEPTS, SYNONYMS, RELATIONSHIPS = "CONCEPT", "CONCEPT_SYNONYM", "CONCEPT_RELATIONSHIP"
COLUMNS = {
    CONCEPTS: ("concept_id", "concept_name", "vocabulary_id", "concept_code", "invalid_reason"),
    SYNONYMS: ("concept_id", "concept_synonym_name", "language_concept_id"),
    RELATIONSHIPS: ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"),
}
OPTIONAL = ("invalid_reason", "language_concept_id")  # which an extract from a database may lack
ENGLISH = "4180186"
CHUNK_ROWS = 100_000


def omop_files(source: Path) -> dict[str, Path]:
    """The tables of a download, given its folder or any one of them. Empty for anything else."""
    if source.is_dir():
        beside = {_table_of(path): path for path in sorted(source.iterdir())}
        return {table: beside[table] for table in COLUMNS if table in beside} if CONCEPTS in beside else {}
    return omop_files(source.parent) if _table_of(source) else {}


def is_omop(source: Path) -> bool:
    """Whether it is a download, or a table of any name and format that has the columns of CONCEPT."""
    if source.suffix.lower() == ".zip" and zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            return CONCEPTS in map(_table_of, map(PurePath, archive.namelist()))
    concepts = omop_files(source).get(CONCEPTS, source)
    try:
        return not is_foreign(concepts) and not _lacking(next(_chunks(concepts, CONCEPTS, 1)).columns, CONCEPTS)
    except (InputError, IsADirectoryError):
        return False


def read_omop(source: Path) -> dict[str, pl.DataFrame]:
    """The `COLUMNS` of the tables that a download has, or of a lone table of concepts."""
    if source.suffix.lower() != ".zip":
        files = omop_files(source) or {CONCEPTS: source}
        return {table: _read(path, table, path) for table, path in files.items()}
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(source) as archive:
        names = {table: name for name in archive.namelist() if (table := _table_of(PurePath(name)))}
        return {
            table: _read(Path(archive.extract(name, folder)), table, source / name) for table, name in names.items()
        }


def _table_of(path: PurePath) -> str | None:
    return path.stem.upper() if path.stem.upper() in COLUMNS and path.suffix.lower() in (".csv", ".tsv") else None


def _read(path: Path, table: str, label: Path) -> pl.DataFrame:
    with path.open("rb") as file:
        as_downloaded = re.fullmatch(rb"concept_id\w*(\t\w+)+\r?\n", file.readline(1000))
    try:
        if as_downloaded:
            rows = pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False, glob=False)
        else:
            rows = pl.concat(_chunks(path, table, CHUNK_ROWS))
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{label}: cannot be read as OMOP's table {table}: {str(error).splitlines()[0]}") from error
    rows = rows.rename(spelling)
    if column := _lacking(rows.columns, table):
        raise InputError(f"{label}: has no column {column}, which OMOP's table {table} must have.")
    cells = rows.select(name if name in rows.columns else pl.lit(None).alias(name) for name in COLUMNS[table])
    cells = cells.select(pl.all().cast(pl.String).str.replace_all(r"\s+", " ").str.strip_chars().replace("", None))
    return cells.filter(pl.any_horizontal(pl.all().is_not_null()))


def _chunks(path: Path, table: str, rows: int) -> Iterator[pl.DataFrame]:
    main = COLUMNS[table][1]
    return read_table(path, Column(main, (main,)), rows)


def _lacking(columns: list[str], table: str) -> str | None:
    present = {*map(spelling, columns), *OPTIONAL}
    return next((column for column in COLUMNS[table] if column not in present), None)
