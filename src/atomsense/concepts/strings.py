"""Normalised names, and a vector of their spelling that costs no encoder."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.text.hashing import Hashes, Places, character_ngrams, hashes

STOP_WORDS = ["", "of", "and", "with", "for", "to", "in", "by", "on", "the"]
SIGNS = {"'s ": " ", "\u2019s ": " ", ", nos ": " ", "+": " + "}
# Fixed strings are replaced many times faster than patterns. The last but one keeps a lone S, as in "protein S".
PLURALS = {"ies ": "y ", "ss ": "ss ", "us ": "us ", "is ": "is ", " s ": " s ", "s ": " "}
SKETCH_WIDTH = 128


def words(names: pl.Series) -> pl.Series:
    """Lower-case words between single spaces, without accents, possessives or plural endings. A plus stays."""
    plain = names.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"\p{M}", "") + " "
    spaced = plain.str.replace_many(SIGNS).str.replace_all(r"[^\p{L}\p{N}+]{2,}|[^\p{L}\p{N}+ ]", " ")
    return spaced.str.replace_many(PLURALS, leftmost=True).str.strip_chars()


def normalised(names: pl.Series) -> tuple[Places, Hashes]:
    """The rows that have a word, and a hash of their words in any order, less stop words, much as NLM's Norm has it."""
    split = words(names).str.split(" ").to_frame("word").with_row_index("row").explode("word")
    kept = split.filter(~pl.col("word").is_in(STOP_WORDS))
    rows = kept["row"].to_numpy().astype(np.int64)
    firsts = np.flatnonzero(np.diff(rows, prepend=-1))
    return rows[firsts], np.add.reduceat(hashes(kept["word"]), firsts)


def spelling_vectors(names: Sequence[str] | pl.Series) -> NDArray[np.float32]:
    """Unit vectors with about the cosines of the names' character trigrams, each of which adds 1 or -1 somewhere."""
    rows, found = character_ngrams(" " + words(pl.Series(names, dtype=pl.String)) + " ", 3)
    bits = (found >> np.uint64(40)).astype(np.int64)
    sums = np.bincount(rows * SKETCH_WIDTH + (bits >> 1) % SKETCH_WIDTH, 2 * (bits & 1) - 1, len(names) * SKETCH_WIDTH)
    vectors = sums.astype(np.float32).reshape(-1, SKETCH_WIDTH)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1))
