"""A text's vector as the mean of its words' vectors, from a matrix that is mapped from disk."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from atomsense.runtime.arrays import map_array
from atomsense.runtime.lookup import positions
from atomsense.runtime.storage import read_manifest, stored
from atomsense.text.hashing import fasttext_ngrams

KIND = "word vectors"
WORD = r"[\p{L}\p{N}]+"


def split_words(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.extract_all(WORD)


@contextmanager
def writing_words(
    out: Path, words: pl.Series, width: int, buckets: int = 0, ngrams: tuple[int, int] = (0, 0), **facts: Any
) -> Iterator[NDArray[np.float16]]:
    """Yield the matrix to fill: a row for each word, then fastText's buckets of character n-grams, if any."""
    with stored(out, KIND, width=width, buckets=buckets, ngrams=ngrams, **facts) as (folder, _):
        index = words.to_frame("word").with_row_index("row")
        index.sort("word", maintain_order=True).rechunk().write_parquet(folder / "words.parquet")
        shape = (len(words) + buckets, width)
        matrix = np.lib.format.open_memmap(folder / "vectors.npy", "w+", np.float16, shape)
        yield matrix
        matrix.flush()


class WordEncoder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder, KIND)
        self.digest: str = self.manifest["digest"]
        self.width: int = self.manifest["width"]

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        """Unit vectors, or zeros for a text with no word that has a vector."""
        split = split_words(pl.Series(texts, dtype=pl.String))
        words = split.explode(empty_as_null=False)
        distinct = words.unique().sort()
        starts = np.r_[0, split.list.len().cum_sum().to_numpy()]
        bags = csr_array(
            (np.ones(len(words), np.float32), distinct.search_sorted(words).to_numpy(), starts),
            shape=(len(texts), len(distinct)),
        )
        sums = bags @ self.word_vectors(distinct)
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        return np.asarray(sums / np.maximum(lengths, 1e-12), np.float16)

    def word_vectors(self, words: pl.Series) -> NDArray[np.float32]:
        """As in fastText: the mean of a word's own row, if it is known, and its n-grams' rows."""
        found = positions(self._index["word"], words)
        owners = np.flatnonzero(found >= 0)
        rows = self._index["row"].gather(found[owners]).to_numpy().astype(np.int64)
        if buckets := self.manifest["buckets"]:
            of_word, hashed = fasttext_ngrams(words, *self.manifest["ngrams"])
            owners = np.r_[owners, of_word]
            rows = np.r_[rows, len(self._index) + hashed % buckets]
        needed = pl.Series(rows).unique().sort().to_numpy()
        shares = (1 / np.bincount(owners)[owners]).astype(np.float32)
        means = csr_array((shares, (owners, needed.searchsorted(rows))), shape=(len(words), len(needed)))
        return np.asarray(means @ self._matrix[needed].astype(np.float32))

    @cached_property
    def _matrix(self) -> NDArray[np.float16]:
        return map_array(self.folder / "vectors.npy")

    @cached_property
    def _index(self) -> pl.DataFrame:
        return pl.read_parquet(self.folder / "words.parquet", glob=False).rechunk()
