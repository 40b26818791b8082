"""Put users' terms to a function that must see each term with all of its source synonyms.

The function is given tidy, named and distinct terms in a fixed order, so neither the order of the rows nor the way
they are cut into chunks reaches it.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import chain
from typing import IO, Any

import polars as pl

from atomsense.formats.frames import as_frame, extended
from atomsense.formats.headers import FIELDS, find_fields
from atomsense.learning.pools import POOL, Pools
from atomsense.learning.terms import tidy
from atomsense.runtime.progress import progress

ROWS_IN_MEMORY = 40_000
Answerer = Callable[[pl.DataFrame, Pools], pl.DataFrame]


def answered(terms: Any, answer: Answerer, column: str | None) -> Any:
    """A list or frame of terms, with the answers added."""
    frame = as_frame(terms, "name")
    return extended(frame, _answers(_fields(frame, column), answer))


def answered_in_chunks(chunks: Iterator[pl.DataFrame], answer: Answerer, column: str | None) -> Iterator[pl.DataFrame]:
    """The same for a stream of any length. Since synonyms may lie far apart in it, it passes through the disk."""
    first = next(chunks)
    if "source_concept" not in find_fields(first.columns, "The terms", column):
        yield from (answered(chunk, answer, column) for chunk in chain([first], chunks))
        return
    with tempfile.TemporaryFile() as file:
        given, by_pool, by_chunk = _Bins(file), _Bins(file), _Bins(file)
        sizes = [given.add(number, chunk) for number, chunk in enumerate(chain([first], chunks))]
        bins = sum(sizes) // ROWS_IN_MEMORY + 1
        for number in range(len(sizes)):
            terms = _fields(given[number], column).with_row_index("place").with_columns(chunk=number)
            by_pool.spread(terms, pl.coalesce(POOL, "name").hash() % bins)
        with progress("Answering", sum(sizes)) as advance:
            for terms in by_pool:
                by_chunk.spread(_answers(terms, answer).hstack(terms.select("chunk", "place")), pl.col("chunk"))
                advance(len(terms))
        for number in (number for number, size in enumerate(sizes) if size):
            yield extended(given[number], by_chunk[number].sort("place").drop("chunk", "place"))
    if not any(sizes):
        yield answered(first, answer, column)


def _fields(frame: Any, column: str | None) -> pl.DataFrame:
    places = find_fields([str(header) for header in frame.columns], "The terms", column)
    if isinstance(frame, pl.DataFrame):
        return tidy(frame.select(**{field: pl.nth(place) for field, place in places.items()}))
    # Whole numbers that pandas holds as floats, beside a missing value, must not gain a ".0".
    texts = {field: frame.iloc[:, place].convert_dtypes().astype("string") for field, place in places.items()}
    return tidy(pl.DataFrame({field: pl.from_pandas(text) for field, text in texts.items()}))


def _answers(terms: pl.DataFrame, answer: Answerer) -> pl.DataFrame:
    distinct = terms.select(FIELDS).drop_nulls("name").unique().sort(FIELDS)
    pools = Pools.of(distinct)
    answers = pl.concat(distinct[rows].hstack(answer(distinct[rows], pools.within(rows))) for rows in pools.chunks())
    joined = terms.select(FIELDS).join(answers, on=FIELDS, how="left", nulls_equal=True, maintain_order="left")
    return joined.drop(FIELDS).with_columns(
        pl.col("needs_review").fill_null(True), pl.col("evidence").fill_null("the name is empty")
    )


class _Bins:
    """Frames that wait in a scratch file, by number."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._pieces: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, number: int, frame: pl.DataFrame) -> int:
        start = self._file.seek(0, 2)
        self._pieces[number].append((start, self._file.write(frame.write_ipc(None, compression="lz4").getvalue())))
        return len(frame)

    def spread(self, frame: pl.DataFrame, number: pl.Expr) -> None:
        for (key,), part in frame.group_by(number.alias("bin")):
            self.add(key, part)

    def __getitem__(self, number: int) -> pl.DataFrame:
        def read(start: int, size: int) -> pl.DataFrame:
            self._file.seek(start)
            return pl.read_ipc(BytesIO(self._file.read(size)))

        return pl.concat(read(*piece) for piece in self._pieces[number])

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (self[number] for number in list(self._pieces))
