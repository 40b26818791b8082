"""The vectors of a lexicon's names, for one name encoder."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.encoders.index import VectorIndex
from atomsense.encoders.names import NameEncoder
from atomsense.lexicon.caching import cached
from atomsense.lexicon.index import Lexicon
from atomsense.runtime.locations import cache
from atomsense.runtime.lookup import Indices
from atomsense.runtime.storage import digest, sizes_of, stored

KIND, SHELF = "name vectors", "concepts"


def vectors_of(lexicon: Lexicon, encoder: NameEncoder, visible: NDArray[np.bool_] | None = None) -> VectorIndex:
    """Those of a stored lexicon are kept. Where few atoms are `visible`, they get an index of their own."""
    if visible is not None and lexicon.digest and visible.mean() < 0.5:
        key = digest(lexicon.digest, encoder.digest, np.packbits(visible).tobytes().hex())
        return _cached(key, lambda: vectors_of(lexicon, encoder).without(~visible))
    if not lexicon.digest:
        return _built(lexicon, encoder, len(lexicon.atoms))
    return _cached(digest(lexicon.digest, encoder.digest), partial(_built_or_extended, lexicon, encoder))


def forget_vectors(lexicon: Lexicon, encoder: NameEncoder) -> None:
    shutil.rmtree(cache() / SHELF / digest(lexicon.digest, encoder.digest), ignore_errors=True)


def _built_or_extended(lexicon: Lexicon, encoder: NameEncoder) -> VectorIndex:
    if not lexicon.base:
        return _built(lexicon, encoder, len(lexicon.atoms))
    base_digest, size = lexicon.base
    base = _cached(digest(base_digest, encoder.digest), partial(_built, lexicon, encoder, size))
    added = np.arange(size, len(lexicon.atoms))
    return base.extended(encoder.encode_wordings(lexicon.atoms["wording"].gather(added)), added)


def _built(lexicon: Lexicon, encoder: NameEncoder, size: int) -> VectorIndex:
    """Of the first atoms."""
    kept = _distinct_in_concept(lexicon, size)
    wordings = lexicon.atoms["wording"]
    index = VectorIndex.build(lambda rows: encoder.encode_wordings(wordings.gather(kept[rows])), len(kept))
    return index.renumbered(kept)


def _distinct_in_concept(lexicon: Lexicon, size: int) -> Indices:
    """A concept's inverted and plural names would crowd other concepts out of a term's neighbours."""
    by_words = lexicon.names.tables["words"]
    keys = np.zeros(len(lexicon.atoms), np.uint64)
    keys[by_words.atoms] = by_words.keys
    names = pl.DataFrame({"concept": lexicon.column("concept")[:size], "key": keys[:size]})
    return np.flatnonzero(names.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy())


def _cached(key: str, build: Callable[[], VectorIndex]) -> VectorIndex:
    def save(index: VectorIndex, out: Path) -> None:
        with stored(out, KIND) as (folder, facts):
            index.save(folder)
            facts["sizes"] = sizes_of(folder)

    return cached(SHELF, key, build, save, VectorIndex.open)
