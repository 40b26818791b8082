"""Operations on sparse rows that scipy lacks."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from atomsense.senses.concepts import Indices

PARTS = ("data", "indices", "indptr")


def save_rows(rows: csr_array, stem: Path) -> None:
    rows.eliminate_zeros()
    rows.sort_indices()
    for part in PARTS:
        np.save(f"{stem}.{part}.npy", getattr(rows, part))


def map_rows(stem: Path, width: int | None = None) -> csr_array:
    """A saved matrix, mapped from disk. It is square unless `width` is given."""
    parts = tuple(np.load(f"{stem}.{part}.npy", mmap_mode="r") for part in PARTS)
    height = len(parts[-1]) - 1
    return csr_array(parts, shape=(height, height if width is None else width), copy=False)


def used_columns(rows: csr_array) -> tuple[Indices, csr_array]:
    """The columns that hold anything, and the rows with only those."""
    columns, indices = np.unique(rows.indices, return_inverse=True)
    return columns, csr_array((rows.data, indices, rows.indptr), (rows.shape[0], len(columns)))


def unit_rows(rows: csr_array) -> csr_array:
    lengths = np.sqrt(rows.multiply(rows).sum(axis=1))
    return csr_array(
        (rows.data / np.repeat(np.maximum(lengths, 1e-9), np.diff(rows.indptr)), rows.indices, rows.indptr), rows.shape
    )


def row_products(short: csr_array, short_rows: Indices, long: csr_array, long_rows: Indices) -> NDArray[np.float64]:
    """The dot products of pairs of rows, at the cost of the shorter ones."""
    pairs = short[short_rows].tocoo()
    long.sort_indices()
    values = long[long_rows[pairs.row], pairs.col] if pairs.nnz else np.zeros(0)
    return np.bincount(pairs.row, pairs.data * values, len(short_rows)).astype(float)
