"""Convert pretrained word vectors, such as BioWordVec's two .bin files, without loading them.

gensim would need about 35 GB for the fastText file. Entries that no text splits into, such as `il-2`, are left out.
"""

import mmap
import re
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.encoders.words import WORD, writing_words
from atomsense.errors import InputError
from atomsense.runtime.progress import progress

FASTTEXT_MAGIC = struct.pack("<i", 793712314)
FASTTEXT_HEADER = struct.Struct("<14id3i2q")
WORD2VEC_HEADER = re.compile(rb"(\d+) (\d+)\r?\n")
VECTOR_AS_TEXT = re.compile(rb"\S+ [-+\d.eE ]{16}")
ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class _Layout:
    """Where in a file the fp32 vector of each word, and then of each n-gram bucket, starts."""

    words: list[str]
    offsets: NDArray[np.int64]
    width: int
    ngrams: tuple[int, int] = (0, 0)


def convert_words(path: Path, out: Path) -> None:
    with path.open("rb") as file:
        start = file.read(1024)
        header = WORD2VEC_HEADER.match(start)
        if not start.startswith(FASTTEXT_MAGIC) and (not header or VECTOR_AS_TEXT.match(start, header.end())):
            raise InputError(
                f"{path}: is neither a binary word2vec file nor a fastText model. "
                "Text vectors and compressed files are not read."
            )
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            try:
                layout = _word2vec(data, header) if header else _fasttext(data)
                if layout.offsets[-1] + 4 * layout.width > len(data):
                    raise ValueError("it is cut short")
            except (ValueError, IndexError, struct.error) as error:
                raise InputError(f"{path}: these word vectors cannot be read: {error}.") from error
            _copy(data, layout, path.name, out)


def _word2vec(data: mmap.mmap, header: re.Match[bytes]) -> _Layout:
    count, width = map(int, header.groups())
    words = []
    offsets = []
    position = header.end()
    for _ in range(count):
        word, position = _until(data, b" ", position)
        words.append(word.lstrip("\n"))
        offsets.append(position)
        position += 4 * width
    return _Layout(words, np.array(offsets), width)


def _fasttext(data: mmap.mmap) -> _Layout:
    header = FASTTEXT_HEADER.unpack_from(data)
    shortest, longest, (entries, count, _, _, pruned) = header[11], header[12], header[-5:]
    words = []
    position = FASTTEXT_HEADER.size
    for _ in range(entries):
        word, position = _until(data, b"\0", position)
        words.append(word)
        position += struct.calcsize("<qb")
    matrix_header = struct.Struct("<?2q")
    quantized, rows, width = matrix_header.unpack_from(data, position)
    if pruned > 0 or quantized:
        raise ValueError("it is a quantized fastText model")
    offsets = position + matrix_header.size + 4 * width * np.arange(rows)
    return _Layout(words[:count], offsets, width, (shortest, longest))


def _until(data: mmap.mmap, separator: bytes, position: int) -> tuple[str, int]:
    end = data.find(separator, position)
    if end < 0:
        raise ValueError("it is cut short")
    return data[position:end].decode(errors="replace"), end + 1


def _copy(data: mmap.mmap, layout: _Layout, name: str, out: Path) -> None:
    words = pl.Series(layout.words)
    reachable = words.str.contains(f"^{WORD}$") & (words == words.str.to_lowercase())
    buckets, size = len(layout.offsets) - len(words), 4 * layout.width
    offsets = layout.offsets[np.r_[reachable.to_numpy(), np.ones(buckets, bool)]]
    with (
        writing_words(out, words.filter(reachable), layout.width, buckets, layout.ngrams, name=name) as matrix,
        progress(f"Converting {name}", len(offsets)) as advance,
    ):
        for start in range(0, len(offsets), ROWS_AT_ONCE):
            block = offsets[start : start + ROWS_AT_ONCE].tolist()
            rows = b"".join(data[offset : offset + size] for offset in block)
            matrix[start : start + len(block)] = np.frombuffer(rows, "<f4").reshape(-1, layout.width)
            advance(len(block))
