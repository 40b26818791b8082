"""JSON Lines."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.text import open_text

MIXED = None


def json_objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of a JSON Lines file, with its line number."""
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    record = {**json.loads(line)}
                    if "\\ud" in line.lower():  # half of a surrogate pair is valid JSON, but not text
                        json.dumps(record, ensure_ascii=False).encode()
                    yield number, record
            except (ValueError, TypeError, RecursionError) as error:
                raise InputError(f"{path}, line {number}: is not a JSON object ({error}).") from error


def read_json_table(path: Path, chunk_rows: int) -> Iterator[pl.DataFrame]:
    """At least one chunk, all of one schema. A column of nested or mixed values holds them as JSON text."""
    seen: dict[str, set[Any]] = defaultdict(set)
    for _, record in json_objects(path):
        for column, value in record.items():
            seen[column].update(() if value is None else [_type_of(value)])
    types = {
        column: pl.Float64 if found == {pl.Int64, pl.Float64} else found.pop() if len(found) == 1 else MIXED
        for column, found in seen.items()
    }

    def cell(value: Any, column: str) -> Any:
        as_it_is = types[column] is not MIXED or value is None or isinstance(value, str)
        return value if as_it_is else json.dumps(value, ensure_ascii=False)

    records = (record for _, record in json_objects(path))
    chunk = list(islice(records, chunk_rows))
    while True:
        yield pl.DataFrame(
            pl.Series(column, [cell(record.get(column), column) for record in chunk], dtype or pl.String, strict=False)
            for column, dtype in types.items()
        )
        if not (chunk := list(islice(records, chunk_rows))):
            return


def _type_of(value: Any) -> Any:
    if isinstance(value, list):
        return pl.List(pl.String) if all(isinstance(item, str) for item in value) else MIXED
    if type(value) is int:
        return pl.Int64 if abs(value) < 2**63 else MIXED
    return {str: pl.String, bool: pl.Boolean, float: pl.Float64}.get(type(value), MIXED)
