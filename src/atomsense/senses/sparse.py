"""Operations on sparse rows that scipy lacks."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from atomsense.runtime.arrays import map_array
from atomsense.runtime.lookup import Indices, ranges

PARTS = ("data", "indices", "indptr")


def save_rows(rows: csr_array, stem: Path) -> None:
    rows.eliminate_zeros()
    rows.sort_indices()
    for part in PARTS:
        np.save(f"{stem}.{part}.npy", getattr(rows, part))


def map_rows(stem: Path, width: int | None = None) -> csr_array:
    """A saved matrix, mapped from disk. It is square unless `width` is given."""
    parts = tuple(map_array(Path(f"{stem}.{part}.npy")) for part in PARTS)
    height = len(parts[-1]) - 1
    return csr_array(parts, shape=(height, height if width is None else width), copy=False)


def used_columns(rows: csr_array) -> tuple[Indices, csr_array]:
    """The columns that hold anything, and the rows with only those."""
    columns, indices = np.unique(rows.indices, return_inverse=True)
    return columns, csr_array((rows.data, indices, rows.indptr), (rows.shape[0], len(columns)))


def counted(rows: Indices, columns: Indices, shape: tuple[int, int]) -> csr_array:
    """How often each cell is named. A negative column is left out."""
    known = columns >= 0
    cells, counts = np.unique(rows[known] << 32 | columns[known], return_counts=True)
    pointers = cells.searchsorted(np.arange(shape[0] + 1) << 32).astype(np.int32)
    return csr_array((counts.astype(np.float32), (cells & 0xFFFFFFFF).astype(np.int32), pointers), shape)


def unit_rows(rows: csr_array) -> csr_array:
    row = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    lengths = np.sqrt(np.bincount(row, np.square(rows.data))).clip(1e-9).astype(rows.dtype)
    return csr_array((rows.data / lengths[row], rows.indices, rows.indptr), rows.shape)


def row_products(short: csr_array, short_rows: Indices, long: csr_array, long_rows: Indices) -> NDArray[np.float64]:
    """The dot products of pairs of rows, at the cost of the shorter ones."""
    first, end = short.indptr[short_rows], short.indptr[short_rows + 1]
    cells = ranges(first, end)
    pair = np.repeat(np.arange(len(short_rows)), end - first)
    long.sum_duplicates()  # sorted rows are searched by halves
    values = long[long_rows[pair], short.indices[cells]] if len(cells) else np.zeros(0)
    return np.bincount(pair, short.data[cells] * values, len(short_rows)).astype(float)
