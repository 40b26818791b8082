"""Random numbers that belong to a key, so that no row order, release or library version changes them."""

import hashlib
import zlib

import numpy as np
import polars as pl


def draw(keys: pl.Series, seed: int, purpose: str) -> pl.Series:
    """A uniform number in [0, 1) for each key. Other seeds and purposes give independent numbers."""
    salt = hashlib.sha256(f"{seed} {purpose}".encode()).digest()[:8]
    bits = np.fromiter(map(zlib.crc32, keys.cast(pl.Binary)), np.uint64, len(keys))
    bits += np.uint64(int.from_bytes(salt))
    # CRC is linear, so similar keys get related values until SplitMix64's finaliser mixes them.
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> shift)) * np.uint64(factor)
    return pl.Series("draw", (bits >> 11) / 2**53)
