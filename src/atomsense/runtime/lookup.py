"""Find values in a sorted column, without building an index of it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray


def positions(ordered: pl.Series, wanted: pl.Series) -> NDArray[np.int64]:
    """Where each wanted value stands in a sorted series, or -1."""
    if ordered.is_empty():
        return np.full(len(wanted), -1)
    nearest = ordered.search_sorted(wanted).clip(0, len(ordered) - 1)
    found = (ordered.gather(nearest) == wanted).fill_null(False).to_numpy()
    return np.where(found, nearest.to_numpy().astype(np.int64), -1)
