"""The index in which a concept scorer of format 2 finds its candidates, with that format's own normal form of names."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.index import cached_vectors
from atomsense.concepts.keys import KeyTable, source_concept_keys, word_keys
from atomsense.encoders.index import VectorIndex
from atomsense.encoders.transformer import TransformerEncoder
from atomsense.learning.terms import tidy
from atomsense.runtime.storage import digest
from atomsense.text.hashing import Hashes, character_ngrams

SIGNS = {"'s ": " ", "\u2019s ": " ", ", nos ": " ", "+": " + "}
PLURALS = {"ies ": "y ", "ss ": "ss ", "us ": "us ", "is ": "is ", " s ": " s ", "s ": " "}
SKETCH_WIDTH, MOST_MATCHES, NEIGHBOURS = 128, 50, 24


@dataclass(frozen=True)
class Catalogue:
    atoms: pl.DataFrame  # concept after concept, with each concept's `number`
    concepts: pl.DataFrame
    sharing: dict[str, float]
    keys: dict[str, KeyTable]
    vectors: VectorIndex
    transformer: TransformerEncoder | None  # without one, neighbours are found by spelling

    @classmethod
    def build(cls, atoms: pl.DataFrame, transformer: TransformerEncoder | None, release: str | None = None) -> Self:
        """The vectors are kept in the cache if the atoms are those of a `release`, given by its digest."""
        atoms = tidy(atoms.sort("concept", ~pl.col("preferred"), "aui")).with_columns(
            pl.col("name").fill_null(""), number=pl.col("concept").rle_id()
        )
        shared = atoms.select("source", shared=pl.col("source").ne(pl.first("source")).any().over("number"))
        sharing = dict(shared.drop_nulls().group_by("source").mean().rows())
        its_sharing = pl.col("source").replace_strict(sharing, default=0, return_dtype=pl.Float64).max()
        concepts = atoms.group_by("number").agg(
            pl.first("concept"),
            concept_name=pl.first("name"),
            size=pl.len().clip(0, 100).log(),
            its_sharing=its_sharing,
        )
        keys = {name: KeyTable.build(found) for name, found in _keys(atoms).items()}

        def index() -> VectorIndex:
            return VectorIndex.build(lambda rows: _vectors(atoms["name"].gather(rows), transformer), len(atoms))

        if release is None:
            return cls(atoms, concepts, sharing, keys, index(), transformer)
        key = digest("format 2", release, transformer and transformer.digest)
        return cls(atoms, concepts, sharing, keys, cached_vectors(key, index), transformer)

    def hits(self, terms: pl.DataFrame) -> pl.DataFrame:
        """Each `atom` that the term of a `row` finds, and how."""
        cosines, atoms = self.vectors.nearest(_vectors(terms["name"], self.transformer), NEIGHBOURS)
        rows = np.repeat(np.arange(len(terms)), NEIGHBOURS)
        found = [pl.DataFrame({"row": rows, "atom": atoms.ravel(), "cosine": cosines.ravel().astype(float)})]
        for name, wanted in _keys(terms).items():
            rows, atoms = self.keys[name].find(wanted, MOST_MATCHES, np.zeros(0, bool))
            found.append(pl.DataFrame({"row": rows, "atom": atoms, name: np.ones(len(rows))}))
        return pl.concat(found, how="diagonal").filter(pl.col("atom") >= 0).fill_null(0).group_by("row", "atom").max()


def words(names: pl.Series) -> pl.Series:
    """Lower-case words between single spaces, without accents, possessives or plural endings. A plus stays."""
    plain = names.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"\p{M}", "") + " "
    spaced = plain.str.replace_many(SIGNS).str.replace_all(r"[^\p{L}\p{N}+]{2,}|[^\p{L}\p{N}+ ]", " ")
    return spaced.str.replace_many(PLURALS, leftmost=True).str.strip_chars()


def _keys(terms: pl.DataFrame) -> dict[str, Hashes]:
    return {"synonym": source_concept_keys(terms), "normalised": word_keys(words(terms["name"]))}


def _vectors(names: pl.Series, transformer: TransformerEncoder | None) -> NDArray[Any]:
    if transformer:
        return transformer.encode(names.to_list())
    # Each character trigram adds 1 or -1 somewhere.
    rows, found = character_ngrams(" " + words(names) + " ", 3)
    bits = (found >> np.uint64(40)).astype(np.int64)
    sums = np.bincount(rows * SKETCH_WIDTH + (bits >> 1) % SKETCH_WIDTH, 2 * (bits & 1) - 1, len(names) * SKETCH_WIDTH)
    return sums.reshape(-1, SKETCH_WIDTH)
