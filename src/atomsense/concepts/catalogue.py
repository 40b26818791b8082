"""A release's atoms, indexed by source concept, by normalised name and by vector, and mapped from disk."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from filelock import FileLock
from numpy.typing import NDArray

from atomsense.concepts.strings import normalised, spelling_vectors
from atomsense.encoders.index import VectorIndex
from atomsense.encoders.store import Embedder
from atomsense.groups.counts import FEATURES
from atomsense.learning.terms import tidy
from atomsense.release.tables import Release
from atomsense.runtime.locations import cache
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import digest, kind_of, read_manifest, stored
from atomsense.text.hashing import Hashes, Places

KIND, LAYOUT = "catalogue", 1  # a catalogue is only a cache, so another layout is built anew
ATOMS_AT_ONCE, MOST_MATCHES, NEIGHBOURS = 100_000, 50, 24


def _source_concepts(terms: pl.DataFrame) -> tuple[Places, Hashes]:
    keys = FEATURES["source_concept"](terms)
    return keys.rows, keys.hashes


KEYS: dict[str, Callable[[pl.DataFrame], tuple[Places, Hashes]]] = {
    "synonym": _source_concepts,
    "normalised": lambda terms: normalised(terms["name"]),
}


@dataclass(frozen=True)
class Catalogue:
    """Without a `transformer`, neighbours are found by spelling. `hidden` marks atoms to treat as absent."""

    folder: Path
    transformer: Embedder | None
    hidden: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, release: Release, transformer: Embedder | None) -> Self:
        """Built on first use, and kept for this release and encoder."""
        folder = cache() / "catalogues" / digest(LAYOUT, release.digest, transformer and transformer.encoder.digest)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if kind_of(folder) != KIND:
                notice(f"Indexing the release once, by {'its embeddings' if transformer else 'spelling'}, in {folder}")
                _build(release, transformer, folder)
        return cls(folder, transformer)

    @cached_property
    def sharing(self) -> dict[str, float]:
        """The share of each source's atoms whose concept has another source too."""
        sharing = dict(read_manifest(self.folder, KIND)["sharing"])
        if self.hidden is None:
            return sharing
        left = self._tables["atoms"]["source"].filter(~self.hidden).unique().drop_nulls()
        return {source: sharing[source] for source in left}

    def atoms(self, rows: pl.Series) -> pl.DataFrame:
        """`aui`, `name`, `source`, `has_source_concept`, and the `number` of the concept."""
        return self._tables["atoms"][rows]

    def concepts(self, numbers: pl.Series) -> pl.DataFrame:
        """`concept`, `concept_name`, `group`, and the `first` row and `size` of its atoms."""
        return self._tables["concepts"][numbers]

    def without(self, auis: pl.Series) -> Self:
        hidden = self._tables["atoms"]["aui"].is_in(auis.implode()).to_numpy()
        return type(self)(self.folder, self.transformer, hidden)

    def visible(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs if self.hidden is None else pairs.filter(~self.hidden[pairs["atom"].to_numpy()])

    def matches(self, key: str, terms: pl.DataFrame) -> pl.DataFrame:
        """`row` and `atom` wherever a term and an atom have the same key."""
        known, atoms = (np.load(self.folder / f"{key}.{part}.npy", mmap_mode="r") for part in ("hashes", "atoms"))
        rows, wanted = KEYS[key](terms)
        first, end = known.searchsorted(wanted), known.searchsorted(wanted, "right")
        ranges = pl.DataFrame({"row": rows, "first": first, "end": np.minimum(end, first + MOST_MATCHES)})
        found = ranges.select("row", place=pl.int_ranges("first", "end")).explode("place")
        return self.visible(found.select("row", atom=atoms[found["place"].to_numpy()].astype(np.int64)))

    def neighbours(self, names: pl.Series) -> pl.DataFrame:
        """`row`, `atom` and `cosine`."""
        vectors = self.transformer(names)[:] if self.transformer else spelling_vectors(names)
        cosines, atoms = self._index.nearest(vectors, NEIGHBOURS, self.hidden)
        rows = np.repeat(np.arange(len(names)), NEIGHBOURS)
        return pl.DataFrame({"row": rows, "atom": atoms.ravel(), "cosine": cosines.ravel()}).filter(pl.col("atom") >= 0)

    @cached_property
    def _index(self) -> VectorIndex:
        return VectorIndex.open(self.folder / "names.faiss")

    @cached_property
    def _tables(self) -> dict[str, pl.DataFrame]:
        return {name: read_mapped(self.folder / name) for name in ("atoms", "concepts")}


def _build(release: Release, transformer: Embedder | None, out: Path) -> None:
    columns = release.atoms().select("aui", "concept", "name", "source", "source_concept", "group", "preferred")
    # Each concept's atoms lie together, with its preferred name first.
    atoms = tidy(columns.sort("concept", ~pl.col("preferred"), "aui").collect()).with_columns(
        pl.col("name").fill_null(""), number=pl.col("concept").rle_id()
    )
    with stored(out, KIND) as (folder, facts):
        shared = atoms.select("source", shared=pl.col("source").ne(pl.first("source")).any().over("number"))
        facts["sharing"] = dict(shared.drop_nulls().group_by("source").mean().sort("source").rows())
        for key, of in KEYS.items():
            parts = {start: of(atoms.slice(start, ATOMS_AT_ONCE)) for start in range(0, len(atoms), ATOMS_AT_ONCE)}
            rows = np.concatenate([start + rows for start, (rows, _) in parts.items()]).astype(np.uint32)
            found = np.concatenate([found for _, found in parts.values()])
            order = found.argsort(kind="stable")
            np.save(folder / f"{key}.hashes.npy", found[order])
            np.save(folder / f"{key}.atoms.npy", rows[order])
        firsts = atoms.with_row_index("first").filter(pl.col("number").is_first_distinct())
        size = pl.col("first").shift(-1, fill_value=len(atoms)) - pl.col("first")
        write_mapped(firsts.select("concept", "group", "first", concept_name="name", size=size), folder / "concepts")
        known = pl.col("source_concept").is_not_null()
        write_mapped(atoms.select("aui", "name", "source", "number", has_source_concept=known), folder / "atoms")
        names = atoms["name"]
        del atoms, firsts, shared
        VectorIndex.build(_vectors(names, transformer), len(names)).save(folder / "names.faiss")


def _vectors(names: pl.Series, transformer: Embedder | None) -> Callable[[Places], NDArray[Any]]:
    if transformer:
        return transformer.through(cache() / "embeddings", names, "names").__getitem__
    return lambda rows: spelling_vectors(names.gather(rows))
