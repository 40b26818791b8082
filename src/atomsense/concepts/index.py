"""A vocabulary's atoms, indexed by key and by vector. That of a release is built once and mapped from disk."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.keys import KeyTable, letter_keys, letters, source_concept_keys, word_keys
from atomsense.encoders.index import VectorIndex
from atomsense.encoders.names import NameEncoder
from atomsense.errors import InputError
from atomsense.learning.terms import tidy
from atomsense.release.semantic_types import GROUPS
from atomsense.release.tables import Release
from atomsense.runtime.caching import built_once
from atomsense.runtime.locations import NothingWritable, cache
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.runtime.storage import digest, read_manifest, stored
from atomsense.text.hashing import hashes
from atomsense.text.wording import wordings

KIND, LAYOUT = "concept index", 1  # it is only a cache, so another layout is built anew
COLUMNS = ("aui", "concept", "name", "source", "source_concept", "code", "group", "preferred", "decided")
KEYS = ("source_concept", "words", "letters")
ATOMS_AT_ONCE = 100_000
SHELF = "concepts"
MOST_KEPT = 12  # indexes in the cache; every new model makes its own
DECIDED_NEW = "REVIEWED:"  # begins the id that `ingest` gives to a term which a curator decided to be new


@dataclass(frozen=True)
class ConceptIndex:
    encoder: NameEncoder
    atoms: pl.DataFrame  # concept after concept, each with its preferred name first
    concepts: pl.DataFrame  # `concept`, the `first` of its atoms, and the number of its `group`
    sharing: dict[str, float]  # by source, the share of its atoms whose concept has another source too
    keys: dict[str, KeyTable]
    vectors: VectorIndex
    cache_key: str | None = None  # of a release's index
    hidden: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))  # atoms that count as absent, if any
    sources: tuple[int, ...] = ()  # that the user asked for

    @classmethod
    def build(cls, atoms: pl.DataFrame, encoder: NameEncoder) -> Self:
        """`atoms` has the `COLUMNS`."""
        atoms = tidy(atoms.sort("concept", ~pl.col("preferred"), "aui")).with_columns(
            pl.col("name", "source").fill_null(""), number=pl.col("concept").rle_id().cast(pl.Int32)
        )
        shared = atoms.select("source", shared=pl.col("source").ne(pl.first("source")).any().over("number"))
        sharing = dict(shared.group_by("source").mean().sort("source").rows())
        parts = [atoms["name"].slice(start, ATOMS_AT_ONCE) for start in range(0, len(atoms) or 1, ATOMS_AT_ONCE)]
        texts = wordings(atoms["name"])
        by_words = word_keys(texts)
        by_letters = np.concatenate([letter_keys([letters(name) for name in part]) for part in parts])
        keys = dict(zip(KEYS, map(KeyTable.build, (source_concept_keys(atoms), by_words, by_letters)), strict=True))
        # A concept's inverted and plural names would crowd other concepts out of a term's neighbours.
        distinct = atoms.select(pl.struct("number", pl.Series("key", by_words)).is_first_distinct()).to_series()
        kept = np.flatnonzero(distinct.to_numpy())
        vectors = VectorIndex.build(lambda rows: encoder.encode_wordings(texts.gather(kept[rows])), len(kept))
        concepts = atoms.with_row_index("first").filter(pl.col("number").is_first_distinct())
        table = atoms.select(
            *("name", texts, "code", "number", pl.Series("aui", hashes(atoms["aui"]))),
            pl.col("preferred", "decided").cast(pl.UInt8),
            source=(pl.col("source").rank("dense") - 1).cast(pl.Int32),
            has_source_concept=pl.col("source_concept").is_not_null().cast(pl.UInt8),
            has_code=pl.col("code").is_not_null().cast(pl.UInt8),
        )
        group = (
            pl.col("group")
            .cast(pl.String)
            .cast(pl.Enum(GROUPS), strict=False)
            .to_physical()
            .cast(pl.Int8)
            .fill_null(-1)
        )
        concepts = concepts.select("concept", "first", group=group)
        return cls(encoder, table.rechunk(), concepts.rechunk(), sharing, keys, vectors.renumbered(kept))

    @classmethod
    def of(cls, release: Release, encoder: NameEncoder) -> Self:
        """Built on first use, and kept for this release and encoder. Where there can be no cache, it is in memory."""
        key = _key(release, encoder)
        try:
            folder = _cached(key, lambda draft: cls._in_memory(release, encoder)._save(draft), "Indexing the release")
        except NothingWritable:
            return replace(cls._in_memory(release, encoder), cache_key=key)
        sharing = read_manifest(folder, KIND)["sharing"]
        atoms, concepts = read_mapped(folder / "atoms"), read_mapped(folder / "concepts")
        keys = {name: KeyTable.open(folder / name) for name in KEYS}
        return cls(encoder, atoms, concepts, sharing, keys, VectorIndex.open(folder / "vectors"), key)

    @classmethod
    def _in_memory(cls, release: Release, encoder: NameEncoder) -> Self:
        return cls.build(release.atoms().select(COLUMNS).collect(), encoder)

    def _save(self, folder: Path) -> dict[str, Any]:
        """Returns the facts for the manifest."""
        write_mapped(self.atoms, folder / "atoms")
        write_mapped(self.concepts, folder / "concepts")
        self.vectors.save(folder / "vectors")
        for name, table in self.keys.items():
            table.save(folder / name)
        return {"sharing": self.sharing}

    def without(self, auis: pl.Series) -> Self:
        return replace(self, hidden=self.atoms["aui"].is_in(pl.Series(hashes(auis)).implode()).to_numpy(writable=True))

    def within(self, sources: Sequence[str], with_new: bool) -> Self:
        """Only the concepts that those sources have, if any are named, with all their names. `with_new` keeps the
        terms that were decided to be new."""
        numbers = self.source_numbers([source.strip().upper() for source in sources])
        if (numbers < 0).any():
            unknown = sources[int(numbers.argmin())]
            raise InputError(f"The release has no source {unknown!r}. Its sources are {', '.join(self.sharing)}.")
        is_new = self.concepts["concept"].str.starts_with(DECIDED_NEW).to_numpy() if sources or not with_new else None
        if is_new is None or not (sources or is_new.any()):
            return self
        concept = self.array("number")
        wanted = np.full(len(self.concepts), not sources)
        wanted[concept[np.isin(self.array("source"), numbers)]] = True
        hidden = ~np.where(is_new, with_new, wanted)[concept]
        vectors = self.vectors
        if self.cache_key and hidden.mean() > 0.5:
            key = f"{self.cache_key}-{digest(sorted(numbers.tolist()), with_new)}"
            vectors = cached_vectors(key, partial(self.vectors.without, hidden))
        return replace(self, vectors=vectors, hidden=hidden, sources=tuple(numbers.tolist()))

    def array(self, column: str) -> NDArray[Any]:
        """A column of numbers, without a copy."""
        return self.atoms[column].to_numpy()

    def source_numbers(self, sources: Sequence[str | None]) -> NDArray[np.int64]:
        """Of sources that have atoms here, and -1 for others."""
        return np.array([self._numbers.get(source, -1) for source in sources], np.int64)

    @cached_property
    def size(self) -> int:
        return len(self.atoms) - int(self.hidden.sum())

    @cached_property
    def _numbers(self) -> dict[str | None, int]:
        numbers: dict[str | None, int] = {source: number for number, source in enumerate(self.sharing)}
        if not len(self.hidden):
            return numbers
        left = np.bincount(self.array("source")[~self.hidden], minlength=len(numbers))
        return {source: number for source, number in numbers.items() if left[number]}


def forget_index(release: Release, encoder: NameEncoder) -> None:
    shutil.rmtree(cache() / SHELF / _key(release, encoder), ignore_errors=True)


def cached_vectors(key: str, build: Callable[[], VectorIndex]) -> VectorIndex:
    """From the cache, or in memory where there can be none."""
    try:
        return VectorIndex.open(_cached(key, lambda draft: build().save(draft)))
    except NothingWritable:
        return build()


def _key(release: Release, encoder: NameEncoder) -> str:
    return digest(LAYOUT, release.digest, encoder.digest)


def _cached(key: str, write: Callable[[Path], dict[str, Any] | None], announcement: str = "") -> Path:
    """`write` fills a folder, and may return facts for its manifest."""

    def build(folder: Path) -> None:
        with stored(folder, KIND) as (draft, facts):
            facts.update(write(draft) or {})
            files = (path for path in draft.rglob("*") if path.is_file())
            facts["sizes"] = {path.relative_to(draft).as_posix(): path.stat().st_size for path in files}

    return built_once(SHELF, key, build, partial(read_manifest, kind=KIND), MOST_KEPT, announcement)
