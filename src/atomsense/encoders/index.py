"""Nearest neighbours among unit vectors, from a few hundred to tens of millions.

Vectors are kept in bytes and compared in whole numbers, so a cosine means the same at any size and in any batch.
A large index is an inverted file: its vectors lie in cells, and a query reads the cells whose centres are nearest.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from atomsense.runtime.arrays import Arrays
from atomsense.runtime.compiling import compiled
from atomsense.runtime.progress import progress
from atomsense.runtime.threads import in_threads

EXACT_UP_TO = 8_000
ROWS_AT_ONCE = 50_000
TRAINING_PER_CELL = 24
ROUNDS = 5
PROBED_CELLS = 12
CENTRES_EXACT_UP_TO, PROBED_FOR_CELL = 500, 12  # when building, centres are found through an index of their own

Rows = NDArray[np.int64]
Codes = NDArray[np.int8]
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class VectorIndex(Arrays):
    codes: Codes  # cell after cell
    scales: Floats  # one over each code's length
    rows: NDArray[np.int32]  # what each code's number was among the vectors given
    starts: Rows  # of the cells
    centres: Codes
    centre_scales: Floats

    @classmethod
    def build(cls, vectors: Callable[[Rows], NDArray[Any]], size: int) -> Self:
        """`vectors` gives those of some rows, so that they are never all in memory as floats."""
        codes = np.empty((size, vectors(np.arange(min(size, 1))).shape[1]), np.int8)
        with progress("Indexing vectors", size) as advance:

            def fill(rows: Rows) -> None:
                codes[rows] = _quantised(vectors(rows))
                advance(len(rows))

            in_threads(fill, np.array_split(np.arange(size), size // ROWS_AT_ONCE + 1))
        return cls._in_cells(codes, _cells_for(size))

    def renumbered(self, numbers: NDArray[np.integer]) -> Self:
        """The same index, answering with `numbers[row]` in place of each row."""
        return replace(self, rows=numbers[self.rows].astype(np.int32))

    def extended(self, vectors: NDArray[Any], rows: Rows) -> Self:
        """With a few more vectors, each at the end of its nearest cell. They answer with their `rows`."""
        codes = _quantised(vectors)
        cells = self._cells_of(codes, self.centres)
        order = cells.argsort(kind="stable")
        ends = self.starts[cells[order] + 1]
        return replace(
            self,
            codes=np.insert(self.codes, ends, codes[order], axis=0),
            scales=np.insert(self.scales, ends, _scales(codes[order])),
            rows=np.insert(self.rows, ends, rows[order]),
            starts=self.starts + np.append(0, np.bincount(cells, minlength=len(self.centres)).cumsum()),
        )

    def without(self, hidden: NDArray[np.bool_]) -> Self:
        """An index of the other rows. Where most are hidden, it finds far more than `nearest` does by skipping them."""
        kept = np.flatnonzero(~hidden[self.rows])
        return self._in_cells(self.codes[kept], _cells_for(len(kept))).renumbered(self.rows[kept])

    def nearest(
        self, vectors: NDArray[Any], count: int, hidden: NDArray[np.bool_] | None = None, cells: int = PROBED_CELLS
    ) -> tuple[Floats, Rows]:
        """Cosines and rows, nearest first, less the `hidden` rows. Where too few are left, the row is -1."""
        return self._search(_quantised(vectors), count, hidden, cells)

    def _search(self, queries: Codes, count: int, hidden: NDArray[np.bool_] | None, cells: int) -> tuple[Floats, Rows]:
        scan = _scanner(self.codes.shape[1])
        nothing = np.zeros(0, bool)
        skipped = nothing if hidden is None else np.require(hidden, bool, ["C", "W"])
        only_cell = np.zeros((len(queries), 1), np.int64)
        probes = min(cells, len(self.centres))
        _, probed = scan(*self._of_centres, queries, only_cell, probes, nothing)
        cosines, rows = scan(self.codes, self.scales, self.rows, self.starts, queries, probed, count, skipped)
        return np.where(rows < 0, 0, cosines * _scales(queries)[:, None]).clip(-1, 1), rows

    @cached_property
    def _of_centres(self) -> tuple[NDArray[Any], ...]:
        """The centres as the codes of one cell."""
        numbers = np.arange(len(self.centres), dtype=np.int32)
        starts = np.array([0, len(self.centres)])
        numbers.flags.writeable = starts.flags.writeable = False
        return self.centres, self.centre_scales, numbers, starts

    @classmethod
    def _in_cells(cls, codes: Codes, cells: int) -> Self:
        """By spherical k-means."""
        centres = np.zeros((1, codes.shape[1]), np.int8)
        cell = np.zeros(len(codes), np.int64)
        if cells > 1:
            some = codes[np.random.default_rng(0).permutation(len(codes))[: TRAINING_PER_CELL * cells]]
            centres = some[:cells]
            for _ in range(ROUNDS):
                sums = _sums(some, cls._cells_of(some, centres), len(centres))
                centres = _quantised(sums[sums.any(1) | (np.arange(len(sums)) == 0)])
            cell = cls._cells_of(codes, centres)
        order = cell.argsort(kind="stable")
        starts = np.r_[0, np.bincount(cell, minlength=len(centres)).cumsum()]
        return cls(codes[order], _scales(codes)[order], order.astype(np.int32), starts, centres, _scales(centres))

    @classmethod
    def _cells_of(cls, codes: Codes, centres: Codes) -> Rows:
        index = cls._in_cells(centres, 1 if len(centres) <= CENTRES_EXACT_UP_TO else int(2 * len(centres) ** 0.5))
        parts = np.array_split(codes, len(codes) // ROWS_AT_ONCE + 1)
        nearest = in_threads(lambda part: index._search(part, 1, None, PROBED_FOR_CELL)[1][:, 0], parts)
        return np.concatenate(nearest).clip(0)


def _cells_for(size: int) -> int:
    return 1 if size <= EXACT_UP_TO else int(3 * size**0.5)


def _quantised(vectors: NDArray[Any]) -> Codes:
    vectors = np.asarray(vectors, np.float32)
    largest = np.abs(vectors).max(1, keepdims=True, initial=1e-12)
    return np.ascontiguousarray(np.rint(vectors * (127 / largest)), np.int8)


def _scales(codes: Codes) -> Floats:
    squares = np.einsum("ij,ij->i", codes, codes, dtype=np.int32)
    return np.asarray(np.maximum(squares, 1) ** -0.5, np.float32)


@compiled
def _sums(codes: Codes, cell: Rows, cells: int) -> Floats:
    sums = np.zeros((cells, codes.shape[1]), np.float32)
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            sums[cell[row], column] += codes[row, column]
    return sums


@cache
def _scanner(width: int) -> Callable[..., tuple[Floats, Rows]]:
    """The search, compiled for one width, which makes it twice as fast."""

    @compiled
    def scan(
        codes: Codes,
        scales: Floats,
        rows: NDArray[np.int32],
        starts: Rows,
        queries: Codes,
        probed: Rows,
        count: int,
        hidden: NDArray[np.bool_],
    ) -> tuple[Floats, Rows]:
        """The best scores and rows for each query, in the cells that are `probed` for it."""
        scores = np.full((len(queries), count), -np.float32(1e9))
        found = np.full((len(queries), count), -1)
        wide = queries.astype(np.int16)
        products = np.empty(np.diff(starts).max(), np.float32)
        # Cell by cell, so that each is read once. The nearest come first, since their rows shut most others out.
        turns = probed + len(starts)
        turns[:, 0] = probed[:, 0]
        for visit in turns.ravel().argsort():
            number, probe = divmod(visit, probed.shape[1])
            start, end = starts[probed[number, probe]], starts[probed[number, probe] + 1]
            cell = codes[start:end]
            own_scales = scales[start:end]
            query = wide[number]
            for place in range(len(cell)):
                total = np.int32(0)
                for column in range(width):
                    total = np.int32(total + np.int32(cell[place, column]) * np.int32(query[column]))
                products[place] = np.float32(total) * own_scales[place]
            best, best_rows = scores[number], found[number]
            for place in range(len(cell)):
                if products[place] > best[count - 1] and not (len(hidden) and hidden[rows[start + place]]):
                    _insert(best, best_rows, products[place], np.int64(rows[start + place]))
        return scores, found

    return scan


@compiled
def _insert(scores: Floats, rows: Rows, score: float, row: int | np.int64) -> None:
    """Into a list that is in falling order, whose last entry drops out."""
    place = len(scores) - 1
    while place and scores[place - 1] < score:
        scores[place], rows[place] = scores[place - 1], rows[place - 1]
        place -= 1
    scores[place], rows[place] = score, row
