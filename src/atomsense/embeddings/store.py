"""Embeddings on disk, in shards of texts and vectors, so that each text is embedded once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl
from filelock import FileLock
from numpy.typing import NDArray

from atomsense.progress import notice, progress
from atomsense.storage import digest, staged

SHARD_TEXTS = 20_000  # what an interrupted run loses at most: about ten seconds of two cores


class Encoder(Protocol):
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
        for block in self.blocks:
            inside = (rows >= 0) & (rows < len(block))
            vectors[inside] = block[rows[inside]]
            rows = rows - len(block)
        return vectors


class Embedder:
    """An encoder, and the shards that hold what it has computed before."""

    def __init__(self, encoder: Encoder, shards: Sequence[Path] = ()) -> None:
        self.encoder = encoder
        self.shards = list(shards)

    def __call__(self, texts: pl.Series) -> Embedded:
        """Texts that no shard holds are encoded now, in memory. A null gives zeros."""
        new = self.missing(texts)
        fresh = self.encoder.encode(new.to_list()) if len(new) else np.empty((0, self.encoder.width), np.float16)
        known = pl.concat([self._texts, new.to_frame()]).with_row_index("row")
        found = texts.to_frame("text").join(known, on="text", how="left", maintain_order="left")
        stored = [np.asarray(read_vectors(shard)) for shard in self.shards]
        return Embedded([*stored, fresh], found["row"].cast(pl.Int64).fill_null(-1).to_numpy())

    def missing(self, texts: pl.Series) -> pl.Series:
        distinct = texts.drop_nulls().unique().to_frame("text")
        return distinct.join(self._texts, on="text", how="anti")["text"].sort()

    def extend(self, texts: pl.Series, cache: Path, out: Path) -> None:
        """Write the texts that no shard holds as the shard `out`, through a cache that outlives the run."""
        wanted = self.missing(texts)
        cache = cache / self.encoder.digest
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / ".lock"):
            self._fill(cache, Embedder(self.encoder, _shards_in(cache)).missing(wanted), out.name, len(wanted))
            cached = Embedder(self.encoder, _shards_in(cache))(wanted)
        with _writing_shard(out, wanted, self.encoder.width) as vectors:
            for start in range(0, len(wanted), SHARD_TEXTS):
                vectors[start : start + SHARD_TEXTS] = cached[start : start + SHARD_TEXTS]

    def _fill(self, cache: Path, texts: pl.Series, label: str, wanted: int) -> None:
        notice(f"{label}: embedding {len(texts):,} strings; {wanted - len(texts):,} more are cached")
        # Texts of like length have few token lengths between them, which fills the encoder's batches.
        texts = texts.gather(texts.str.len_bytes().arg_sort())
        with progress(f"Embedding ({label})", int(texts.str.len_bytes().cast(pl.Int64).sum())) as advance:
            for start in range(0, len(texts), SHARD_TEXTS):
                chunk = texts.slice(start, SHARD_TEXTS)
                with _writing_shard(cache / digest(chunk.to_list()), chunk, self.encoder.width) as vectors:
                    vectors[:] = self.encoder.encode(chunk.to_list())
                advance(int(chunk.str.len_bytes().sum()))

    @cached_property
    def _texts(self) -> pl.DataFrame:
        return pl.concat([pl.DataFrame(schema={"text": pl.String}), *map(read_texts, self.shards)])


def read_texts(shard: Path) -> pl.DataFrame:
    return pl.read_parquet(shard / "texts.parquet", glob=False)


def read_vectors(shard: Path) -> NDArray[np.float16]:
    vectors: NDArray[np.float16] = np.load(shard / "vectors.npy", mmap_mode="r")
    return vectors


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
