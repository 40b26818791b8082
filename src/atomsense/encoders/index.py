"""Nearest neighbours among unit vectors, from a few hundred to tens of millions, with FAISS."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from atomsense.runtime.progress import progress

EXACT_UP_TO, BYTES_UP_TO = 20_000, 2_000_000  # vectors; beyond the second, two numbers share four bits
ROWS_AT_ONCE, TRAINING_PER_CELL, PROBED_CELLS = 50_000, 40, 12

Rows = NDArray[np.int64]


class VectorIndex:
    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def build(cls, vectors: Callable[[Rows], NDArray[Any]], size: int) -> Self:
        """`vectors` gives those of some rows, so that they are never all in memory."""
        cells = int(2 * size**0.5)
        some = vectors(np.linspace(0, size - 1, min(size, TRAINING_PER_CELL * cells)).astype(np.int64))
        codes = "SQ8" if size <= BYTES_UP_TO else f"PQ{some.shape[1] // 2}x4fsr"
        layout = "SQfp16" if size <= EXACT_UP_TO else f"IVF{cells},{codes}"
        index = faiss.index_factory(some.shape[1], layout, faiss.METRIC_INNER_PRODUCT)
        if size > EXACT_UP_TO:
            index.cp.niter, index.nprobe = 6, PROBED_CELLS
        index.train(some.astype(np.float32))
        with progress("Indexing vectors", size) as advance:
            for rows in np.array_split(np.arange(size), size // ROWS_AT_ONCE + 1):
                index.add(vectors(rows).astype(np.float32))
                advance(len(rows))
        return cls(index)

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC))

    def save(self, path: Path) -> None:
        faiss.write_index(self._index, str(path))

    def nearest(
        self, vectors: NDArray[Any], count: int, hidden: NDArray[np.bool_] | None = None
    ) -> tuple[NDArray[np.float32], Rows]:
        """Cosines and rows, nearest first, less the `hidden` rows. Where too few are left, the row is -1."""
        options = None
        if hidden is not None:
            visible = np.packbits(~hidden, bitorder="little")
            options = faiss.SearchParametersIVF(sel=faiss.IDSelectorBitmap(visible), nprobe=PROBED_CELLS)
        cosines, rows = self._index.search(vectors.astype(np.float32), count, params=options)
        return np.where(rows < 0, 0, cosines), rows
