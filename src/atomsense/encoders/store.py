"""Embeddings on disk, in shards of texts and vectors, so that each text is embedded once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl
from filelock import FileLock
from numpy.typing import NDArray

from atomsense.runtime.arrays import map_array
from atomsense.runtime.cluster import spread
from atomsense.runtime.lookup import positions
from atomsense.runtime.progress import notice, progress
from atomsense.runtime.staging import staged
from atomsense.runtime.storage import digest
from atomsense.text.hashing import hashes

SHARD_TEXTS = 20_000  # what an interrupted run loses at most: about ten seconds of two cores


class Encoder(Protocol):
    folder: Path
    digest: str
    width: int

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]: ...


@dataclass(frozen=True)
class Embedded:
    """The vectors of a column of texts, read when asked for. `rows` counts through all blocks; -1 is zeros."""

    blocks: list[NDArray[np.float16]]
    rows: NDArray[np.int64]

    @property
    def width(self) -> int:
        return int(self.blocks[0].shape[1])

    def __getitem__(self, index: NDArray[np.int64] | slice) -> NDArray[np.float16]:
        rows = self.rows[index]
        vectors = np.zeros((len(rows), self.width), np.float16)
        starts = np.cumsum([0, *map(len, self.blocks)])
        order = rows.argsort()
        edges = rows[order].searchsorted(starts)
        for number in np.flatnonzero(np.diff(edges)):
            inside = order[edges[number] : edges[number + 1]]
            vectors[inside] = self.blocks[number][rows[inside] - starts[number]]
        return vectors


class Embedder:
    """An encoder, and the shards that hold what it has computed before."""

    def __init__(self, encoder: Encoder, shards: Sequence[Path] = (), cluster: str | None = None) -> None:
        self.encoder = encoder
        self.cluster = cluster
        self.shards = list(shards)

    def __call__(self, texts: pl.Series) -> Embedded:
        """Texts that no shard holds are encoded now, in memory. A null gives zeros."""
        rows = self._rows(texts)
        absent = (rows < 0) & texts.is_not_null().to_numpy()
        new = texts.filter(absent).cast(pl.String).unique().sort()
        fresh = self.encoder.encode(new.to_list()) if len(new) else np.empty((0, self.encoder.width), np.float16)
        rows[absent] = len(self._index[0]) + positions(new, texts.filter(absent))
        return Embedded([*map(read_vectors, self.shards), fresh], rows)

    def missing(self, texts: pl.Series) -> pl.Series:
        distinct = texts.drop_nulls().unique()
        return distinct.filter(self._rows(distinct) < 0).sort()

    def extend(self, texts: pl.Series, cache: Path, out: Path) -> None:
        """Write the texts that no shard holds as the shard `out`, through a cache that outlives the run."""
        wanted = self.missing(texts)
        cached = self.through(cache, wanted, out.name)
        with _writing_shard(out, wanted, self.encoder.width) as vectors:
            for start in range(0, len(wanted), SHARD_TEXTS):
                vectors[start : start + SHARD_TEXTS] = cached[start : start + SHARD_TEXTS]

    def through(self, cache: Path, texts: pl.Series, label: str) -> Embedded:
        """As a call does, but what is encoded goes to the cache on disk, so a killed run loses little of it."""
        cache = cache.resolve() / self.encoder.digest
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / ".lock"):
            missing = Embedder(self.encoder, self.shards + _shards_in(cache)).missing(texts)
            self._fill(cache, missing, label, texts.n_unique())
            return Embedder(self.encoder, self.shards + _shards_in(cache))(texts)

    def _fill(self, cache: Path, texts: pl.Series, label: str, wanted: int) -> None:
        notice(f"{label}: embedding {len(texts):,} strings; {wanted - len(texts):,} more are cached")
        # Texts of like length have few token lengths between them, which fills the encoder's batches.
        texts = texts.gather(texts.str.len_bytes().arg_sort())
        chunks = [texts.slice(start, SHARD_TEXTS) for start in range(0, len(texts), SHARD_TEXTS)]
        encoder = _unloaded(self.encoder) if self.cluster else self.encoder
        with progress(f"Embedding ({label})", int(texts.str.len_bytes().cast(pl.Int64).sum())) as advance:
            for done in spread(lambda: partial(_embed_shard, encoder, cache), chunks, self.cluster):
                advance(done)

    def _rows(self, texts: pl.Series) -> NDArray[np.int64]:
        """Where the shards hold each text, or -1."""
        known, rows = self._index
        places = positions(known, pl.Series(hashes(texts)).set(texts.is_null(), None))
        return np.where(places < 0, -1, rows[places]) if len(rows) else places

    @cached_property
    def _index(self) -> tuple[pl.Series, NDArray[np.int64]]:
        """The sorted hashes of the stored texts, and their rows. The texts themselves would take gigabytes."""
        stored = np.concatenate([np.empty(0, np.uint64), *(hashes(read_texts(shard)["text"]) for shard in self.shards)])
        rows = stored.argsort()
        return pl.Series(stored[rows]), rows


def read_texts(shard: Path) -> pl.DataFrame:
    return pl.read_parquet(shard / "texts.parquet", glob=False)


def read_vectors(shard: Path) -> NDArray[np.float16]:
    return map_array(shard / "vectors.npy")


def _unloaded(encoder: Encoder) -> Encoder:
    """A copy to send to other machines, each of which loads the weights for itself."""
    unloaded = copy(encoder)
    for name in vars(encoder).keys() & vars(type(encoder)).keys():  # its cached properties
        delattr(unloaded, name)
    unloaded.folder = encoder.folder.resolve()
    return unloaded


def _embed_shard(encoder: Encoder, cache: Path, texts: pl.Series) -> Iterator[int]:
    """Yields the bytes of text that it has done."""
    with _writing_shard(cache / digest(texts.to_list()), texts, encoder.width) as vectors:
        vectors[:] = encoder.encode(texts.to_list())
    yield int(texts.str.len_bytes().sum())


def _shards_in(cache: Path) -> list[Path]:
    return sorted(cache.glob("[!.]*"))


@contextmanager
def _writing_shard(out: Path, texts: pl.Series, width: int) -> Iterator[NDArray[np.float16]]:
    with staged(out) as folder:
        folder.mkdir()
        texts.to_frame("text").rechunk().write_parquet(folder / "texts.parquet")
        vectors = np.lib.format.open_memmap(folder / "vectors.npy", "w+", np.float16, (len(texts), width))
        yield vectors
        vectors.flush()
