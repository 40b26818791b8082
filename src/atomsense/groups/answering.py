"""Put users' terms to a function that must see each term with all of its source synonyms.

The function is given tidy, named and distinct terms in a fixed order, so neither the order of the rows nor the way
they are cut into chunks reaches it.
"""

import tempfile
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.frames import as_frame, extended
from atomsense.formats.headers import FIELDS, find_fields
from atomsense.learning.pools import POOL, Answerer, Pools, in_pieces
from atomsense.learning.terms import tidy
from atomsense.runtime.progress import progress
from atomsense.runtime.threads import one_blas_thread

ROWS_IN_MEMORY = 40_000


def answered(terms: Any, answer: Answerer, column: str | None) -> Any:
    """A list or frame of terms, with the answers added."""
    frame = as_frame(terms, "name")
    return extended(frame, _answers(_fields(frame, column), answer))


def answered_in_chunks(chunks: Iterator[pl.DataFrame], answer: Answerer, column: str | None) -> Iterator[pl.DataFrame]:
    """The same for a stream of any length. Synonyms may lie far apart, so a long one passes through the disk."""
    first = next(chunks)
    has_synonyms = "source_concept" in find_fields(first.columns, "The terms", column)
    if not has_synonyms or (second := next(chunks, None)) is None:
        yield from (answered(chunk, answer, column) for chunk in chain([first], chunks))
        return
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        sizes = []
        for number, chunk in enumerate(filter(len, chain([first, second], chunks))):
            chunk.write_ipc(scratch / f"given{number}", compression="lz4")
            terms = _fields(chunk, column).with_row_index("place").with_columns(chunk=number)
            terms.write_parquet(scratch / f"terms{number}")
            sizes.append(len(chunk))
        if not sizes:
            yield answered(first, answer, column)
            return
        bins = pl.coalesce(POOL, "name").hash() % (sum(sizes) // ROWS_IN_MEMORY + 1)
        with progress("Answering", sum(sizes)) as advance:
            for number, terms in enumerate(_regrouped(scratch, "terms", bins)):
                answers = _answers(terms, answer).hstack(terms.select("chunk", "place"))
                answers.write_parquet(scratch / f"answers{number}")
                advance(len(terms))
        for number, answers in enumerate(_regrouped(scratch, "answers", pl.col("chunk"))):
            yield extended(pl.read_ipc(scratch / f"given{number}"), answers.sort("place").drop("chunk", "place"))


def _regrouped(scratch: Path, prefix: str, key: pl.Expr) -> Iterator[pl.DataFrame]:
    """The rows of some files, for each value of a whole-numbered key in turn."""
    rows = pl.scan_parquet(list(scratch.glob(f"{prefix}*")), glob=False)
    out = scratch / f"regrouped {prefix}"
    rows.with_columns(key=key).sink_parquet(pl.PartitionBy(out, key="key", include_key=False), mkdir=True)
    for folder in sorted(out.iterdir(), key=lambda folder: int(folder.name.removeprefix("key="))):
        yield pl.read_parquet(list(folder.iterdir()), glob=False)


def _fields(frame: Any, column: str | None) -> pl.DataFrame:
    places = find_fields([str(header) for header in frame.columns], "The terms", column)
    return tidy(pl.DataFrame({field: _texts(frame, place) for field, place in places.items()}))


def _texts(frame: Any, place: int) -> pl.Series:
    if not isinstance(frame, pl.DataFrame):
        values = frame.iloc[:, place].to_numpy(object, na_value=None)
    elif frame.dtypes[place].is_nested() or frame.dtypes[place].is_object():
        values = frame.to_series(place).to_list()
    else:
        return frame.to_series(place)
    return pl.Series([_text(value, frame.columns[place]) for value in values], dtype=pl.String)


def _text(value: Any, header: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Collection):
        raise InputError(f"The terms: a row's {header!r} is {repr(value)[:40]}, and not a text.")
    if isinstance(value, float) and value.is_integer():  # as pandas holds whole numbers beside a missing value
        return str(int(value))
    return str(value)


@one_blas_thread()
def _answers(terms: pl.DataFrame, answer: Answerer) -> pl.DataFrame:
    rows = list(zip(*([value or "" for value in terms[field].to_list()] for field in FIELDS), strict=True))
    named = sorted({row for row in rows if row[0]})
    columns = ([row[place] or None for row in named] for place in range(len(FIELDS)))
    distinct = pl.DataFrame(
        [pl.Series(field, values, pl.String) for field, values in zip(FIELDS, columns, strict=True)]
    )
    answers = in_pieces(answer, distinct, Pools.of(distinct))
    place = {row: number for number, row in enumerate(named)}
    places = pl.Series([place.get(row) for row in rows], dtype=pl.UInt32)
    if not places.has_nulls():
        return answers[places]
    return answers.select(pl.all().gather(places)).with_columns(
        pl.col("needs_review").fill_null(True), pl.col("evidence").fill_null("the name is empty")
    )
