"""A name's vector as the sum of the transformer's vectors of its word pieces, without the transformer's layers.

It brings everyday English to a model whose release has few such words, for a hundredth of the transformer's time.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from atomsense.encoders.embedder import Bags
from atomsense.encoders.names import unit_sums
from atomsense.encoders.transformer import TransformerEncoder, from_pretrained
from atomsense.runtime.arrays import map_array
from atomsense.runtime.storage import link_or_copy, read_manifest, stored

KIND = "word pieces"
WIDTH = 256
MOST_PIECES = 64


def save_pieces(transformer: Path, out: Path) -> None:
    """Keep the principal components of a saved transformer's input vectors, in bytes."""
    vectors = from_pretrained(str(transformer))[1].get_input_embeddings().weight.detach().double().numpy()
    vectors -= vectors.mean(0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -WIDTH:]
    with stored(out, KIND, name=TransformerEncoder(transformer).manifest["name"]) as (folder, _):
        scaled = vectors * 127 / np.quantile(np.abs(vectors), 0.9999)
        np.save(folder / "table.npy", scaled.round().clip(-127, 127).astype(np.int8))
        link_or_copy(transformer / "tokenizer.json", folder / "tokenizer.json")


class PieceEncoder:
    def __init__(self, folder: Path) -> None:
        read_manifest(folder, KIND)
        self._table = map_array(folder / "table.npy")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_PIECES)

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, or zeros for an empty text."""
        pieces = [text.ids for text in self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)]
        starts = np.cumsum([0, *map(len, pieces)])
        rows = np.fromiter(chain.from_iterable(pieces), np.int32)
        return unit_sums(self._table, Bags(starts, rows, np.ones(len(rows), np.float32)))[0]
