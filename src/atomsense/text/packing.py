"""Many texts as one array of bytes, for code that works on arrays."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

Texts = Sequence[str | None] | pl.Series
FEW = 500  # texts; up to here Python is quicker than a chain of calls to polars


def as_bytes(texts: Texts) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """All texts end to end, and where each one starts and the last one ends."""
    edges = np.zeros(len(texts) + 1, np.int64)
    if isinstance(texts, pl.Series):
        texts = texts if texts.dtype == pl.String else texts.cast(pl.String)
        if len(texts) > FEW:
            edges[1:] = texts.fill_null("").str.len_bytes().to_numpy()
            return np.frombuffer(texts.str.join("").cast(pl.Binary).item(), np.uint8), edges.cumsum()
        texts = texts.to_list()
    encoded = [text.encode() if text else b"" for text in texts]
    edges[1:] = list(map(len, encoded))
    return np.frombuffer(b"".join(encoded), np.uint8), edges.cumsum()
