"""Source synonyms: the terms that share a source and a source concept, and so a group and a concept."""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.runtime.compiling import compiled
from atomsense.runtime.threads import in_threads
from atomsense.text.hashing import Places

ROWS_AT_ONCE = 1_000
# A source concept with more names than this is a placeholder, such as NOCODE, and its terms stand alone.
MOST_SYNONYMS = 2_000
POOL = pl.concat_str(pl.col("source").fill_null(""), "source_concept", separator="|")


class Pools:
    """A number for each term, counted from 0 and shared by its synonyms."""

    def __init__(self, numbers: Places) -> None:
        self.numbers = numbers
        self.sizes = np.bincount(numbers)[numbers]

    @classmethod
    def of(cls, terms: pl.DataFrame) -> Self:
        if len(terms) < 2 or terms["source_concept"].null_count() == len(terms):
            return cls.apart(terms)
        keyed = terms.select(pool=POOL).with_row_index("row")
        pooled = pl.col("pool").is_not_null() & (pl.len().over("pool") <= MOST_SYNONYMS)
        first = pl.when(pooled).then(pl.min("row").over("pool")).otherwise("row")
        return cls(keyed.select(first.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy())

    @classmethod
    def apart(cls, terms: pl.DataFrame) -> Self:
        return cls(np.arange(len(terms)))

    def mean(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each term, the mean over its synonyms and itself."""
        if not (self.sizes > 1).any():
            return values
        return _means(self.numbers, self.sizes, values.reshape(len(values), -1)).reshape(values.shape)

    def chunks(self) -> Iterator[Places]:
        """The rows, about a thousand at a time, without parting any pool."""
        order = self.numbers.argsort(kind="stable")
        numbers = self.numbers[order]
        cuts = np.unique(numbers.searchsorted(numbers[ROWS_AT_ONCE::ROWS_AT_ONCE]))
        return iter(np.split(order, cuts[cuts > 0]))

    def within(self, rows: Places) -> Self:
        return type(self)(np.unique(self.numbers[rows], return_inverse=True)[1])


Answerer = Callable[[pl.DataFrame, Pools], pl.DataFrame]


def in_pieces(answer: Answerer, terms: pl.DataFrame, pools: Pools) -> pl.DataFrame:
    """A row for each term, from pieces that fit the processor's cache and run side by side."""
    if len(terms) <= ROWS_AT_ONCE:
        return answer(terms, pools)
    chunks = list(pools.chunks())
    answers = pl.concat(in_threads(lambda rows: answer(terms[rows], pools.within(rows)), chunks))
    return answers[np.concatenate(chunks).argsort()]


@compiled
def _means(numbers: Places, sizes: Places, values: NDArray[np.float32]) -> NDArray[np.float32]:
    means = np.zeros((numbers.max() + 1, values.shape[1]), np.float32)
    for row, pool in enumerate(numbers):
        share = np.float32(1 / sizes[row])
        for column in range(values.shape[1]):
            means[pool, column] += share * values[row, column]
    return means[numbers]
