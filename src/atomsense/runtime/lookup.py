"""Find values in sorted columns and arrays, without building an index of them."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Indices = NDArray[np.int64]


def positions(ordered: pl.Series, values: pl.Series | list[str]) -> Indices:
    """Where each value stands in a sorted series, or -1."""
    wanted = pl.Series(values, dtype=ordered.dtype)
    if ordered.is_empty():
        return np.full(len(wanted), -1)
    nearest = ordered.search_sorted(wanted).clip(0, len(ordered) - 1)
    found = (ordered.gather(nearest) == wanted).fill_null(False).to_numpy()
    return np.where(found, nearest.to_numpy().astype(np.int64), -1)


def places_of(ordered: NDArray[Any], wanted: NDArray[Any]) -> Indices:
    """Where each wanted number stands in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    order = wanted.argsort()  # which keeps the searches in the processor's cache
    places = np.empty(len(wanted), np.int64)
    places[order] = np.minimum(ordered.searchsorted(wanted[order].astype(ordered.dtype)), len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, -1)


def ranges(first: Indices, end: Indices) -> Indices:
    """All numbers of each range, one range after the other."""
    sizes = end - first
    return np.asarray(np.repeat(end - sizes.cumsum(), sizes) + np.arange(sizes.sum()))


def ranks(ordered: NDArray[Any]) -> Indices:
    """How many equal numbers stand before each one, in a sorted array."""
    return np.arange(len(ordered)) - ordered.searchsorted(ordered)
