"""CSV, TSV and plain lists, as a header and then rows of text."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from atomsense.errors import InputError
from atomsense.formats.headers import HEADER_WITHIN_ROWS, column_names, is_header, no_name_column
from atomsense.formats.text import open_text


def read_delimited(path: Path, column: str | None) -> Iterator[list[str]]:
    """A title may stand above the header. A file that is not named .csv or .tsv may be a bare list of names."""
    suffix = path.suffix.lower()
    may_be_list = suffix not in (".csv", ".tsv") and not column
    with open_text(path) as lines:
        start = list(islice(lines, HEADER_WITHIN_ROWS))
        filled = [(number, line) for number, line in enumerate(start, 1) if line.strip()]
        for number, line in filled:
            for delimiter in ",;\t" if suffix == ".csv" else "\t,;":
                cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
                # Further down a list, "Term" or "Birth, Term" is just a name.
                in_list = may_be_list and (delimiter + " " in line or (number > filled[0][0] and len(cells) == 1))
                if is_header(cells, column) and not in_list:
                    header = column_names(cells, f"{path}, line {number}", column)
                    yield header
                    yield from _rows(chain(start[number:], lines), delimiter, len(header), path, number)
                    return
        if not may_be_list or not filled:
            raise no_name_column([line.strip() for _, line in filled[:1]], f"{path}, line 1", column)
        yield ["name"]
        for number, line in enumerate(chain(start, lines), 1):
            if "\t" in line.strip():
                raise InputError(f"{path}, line {number}: has several columns, but no header says which is the name.")
            yield [line.strip()]


def _rows(lines: Iterator[str], delimiter: str, width: int, path: Path, skipped: int) -> Iterator[list[str]]:
    line, reader = skipped + 1, csv.reader(lines, delimiter=delimiter, strict=True)
    try:
        for row in reader:
            if width == 1:  # with one column, a comma can only be part of the name
                row = [delimiter.join(row).rstrip(delimiter)] if len(row) > 1 else row
            if any(row[width:]):
                raise csv.Error(f"{len(row)} fields under {width} headers")
            yield row
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}. Put quotes around the whole field, and double those in it."
        ) from error
