"""The lexicon: a vocabulary's concepts, their atoms, and their names by key. Elsewhere, each is its row number."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.learning.terms import tidy
from atomsense.lexicon.keys import Hits, Words
from atomsense.lexicon.names import Names, may_vary, wording
from atomsense.lexicon.thesaurus import Thesaurus
from atomsense.runtime.lookup import Indices, ranges
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.runtime.storage import read_json, read_manifest, sizes_of, stored, write_json

KIND = "lexicon"
COLUMNS = ("aui", "concept", "name", "source", "source_concept", "code", "group", "types", "preferred", "decided")
ATOMS_AT_ONCE = 200_000
NAMES_STUDIED = 1_000_000  # for the thesaurus


@dataclass(frozen=True, eq=False)
class Lexicon:
    # `aui`, `name`, `wording`, `code`, four flags, and the numbers of the `concept` and the `source`. The column
    # `member` is apart from the others: it lists the atoms concept by concept, each with its preferred name first.
    atoms: pl.DataFrame
    concepts: pl.DataFrame  # in the order of their ids: `concept`, `name`, `group`, `types`, `first` member and `size`
    sharing: dict[str, float]  # by source, the share of its atoms whose concept has another source too
    names: Names
    thesaurus: Thesaurus
    base: tuple[str, int] | None = None  # the digest of the lexicon that it extends, and the number of its atoms
    digest: str | None = None  # like the folder, only of a stored one
    folder: Path | None = None

    @classmethod
    def build(cls, atoms: pl.DataFrame, base: Self | None = None) -> Self:
        """`atoms` has the `COLUMNS`. The names of a `base` are not read again: its atoms are the first ones."""
        if "types" not in atoms.columns:  # the cases that an earlier version registered have none
            atoms = atoms.with_columns(types=pl.lit(None, pl.List(pl.String)))
        atoms = tidy(atoms).with_columns(pl.col("name", "source").fill_null(""))
        known = len(base.atoms) if base else 0
        parts = [_with_wordings(part) for part in atoms[known:].iter_slices(ATOMS_AT_ONCE)]
        added = pl.concat([_with_wordings(atoms.clear()), *parts])
        thesaurus = base.thesaurus if base else _thesaurus(added)
        names = [base.names] if base else []
        for start in range(0, max(len(added), 1), ATOMS_AT_ONCE):
            names.append(Names.build(added.slice(start, ATOMS_AT_ONCE), known + start, thesaurus))
        wordings = pl.concat([base.atoms["wording"], added["wording"]]) if base else added["wording"]
        tables = _tables(atoms.with_columns(wordings))
        extended = (base.digest, known) if base and base.digest else None
        return cls(*tables, Names.joined(names) if len(names) > 1 else names[0], thesaurus, extended)

    @classmethod
    def open(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, KIND)
        thesaurus = Thesaurus(**read_json(folder / "thesaurus.json"))
        atoms = read_mapped(folder / "atoms")
        concepts = read_mapped(folder / "concepts")
        base = tuple(manifest["base"]) if manifest["base"] else None
        names = Names.open(folder)
        return cls(atoms, concepts, manifest["sharing"], names, thesaurus, base, manifest["digest"], folder)

    def save(self, out: Path) -> None:
        with stored(out, KIND, sharing=self.sharing, base=self.base) as (folder, facts):
            write_mapped(self.atoms, folder / "atoms")
            write_mapped(self.concepts, folder / "concepts")
            write_json(folder / "thesaurus.json", asdict(self.thesaurus))
            self.names.save(folder)
            facts["sizes"] = sizes_of(folder)

    @cached_property
    def sources(self) -> list[str]:
        return list(self.sharing)

    @cached_property
    def texts(self) -> pl.DataFrame:
        return self.atoms.select("name", "wording", "code")

    def column(self, name: str) -> NDArray[Any]:
        """One of the atoms' columns of numbers, without a copy."""
        return self._arrays[name]

    def sizes(self, concepts: Indices) -> Indices:
        return np.asarray(self._arrays["size"][concepts], np.int64)

    def members(self, concepts: Indices, most: int = 2**31) -> Hits:
        """The atoms of each concept, the preferred one first."""
        first = self._arrays["first"][concepts].astype(np.int64)
        sizes = self.sizes(concepts).clip(max=most)
        atoms = self._arrays["member"][ranges(first, first + sizes)]
        return Hits(np.repeat(np.arange(len(concepts)), sizes), atoms.astype(np.int64))

    def synonyms(self, concepts: Indices, most: int) -> list[list[str]]:
        """The first few distinct names of each concept."""
        found: list[dict[str, None]] = [{} for _ in concepts]
        rows, atoms = self.members(concepts, 4 * most)
        for row, name in zip(rows.tolist(), self.texts[atoms]["name"].to_list(), strict=True):
            found[row][name] = None
        return [list(names)[:most] for names in found]

    def codes(self) -> pl.DataFrame:
        """Each distinct `code`, with the numbers of its `concept` and `source`."""
        return self.atoms.select("concept", "source", "code").drop_nulls().unique(maintain_order=True)

    @cached_property
    def _arrays(self) -> dict[str, NDArray[Any]]:
        columns = [*self.atoms, *self.concepts]
        return {column.name: column.to_numpy() for column in columns if column.dtype.is_integer()}


def _with_wordings(atoms: pl.DataFrame) -> pl.DataFrame:
    return atoms.with_columns(pl.Series("wording", list(map(wording, atoms["name"].to_list())), pl.String))


def _thesaurus(atoms: pl.DataFrame) -> Thesaurus:
    """From whole concepts, and of a large release only from some."""
    studied = atoms.select("wording", number=pl.col("concept").rank("dense")).filter(
        pl.col("wording").str.contains(" ")
    )
    studied = studied.filter(pl.col("number") % (len(studied) // NAMES_STUDIED + 1) == 0)
    studied = studied.filter(may_vary(Words.of(studied["wording"].to_list())))
    return Thesaurus.learn(Words.of(studied["wording"].to_list()), studied["number"].to_numpy())


def _tables(atoms: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, float]]:
    atoms = atoms.with_row_index("member").with_columns(number=pl.col("concept").rank("dense").cast(pl.Int32) - 1)
    members = atoms.select("member", "number", "preferred").sort("number", ~pl.col("preferred"), "member")
    runs = members["number"].rle().struct.unnest()["len"]
    first = runs.cum_sum() - runs
    concepts = atoms.select("concept", "name", "group", "types")[members["member"].gather(first)]
    shared = atoms.select("source", shared=pl.col("source").ne(pl.first("source")).any().over("number"))
    table = atoms.select(
        *("aui", "name", "wording", "code", members["member"]),
        pl.col("preferred", "decided").cast(pl.UInt8),
        has_source_concept=pl.col("source_concept").is_not_null().cast(pl.UInt8),
        has_code=pl.col("code").is_not_null().cast(pl.UInt8),
        concept="number",
        source=pl.col("source").rank("dense").cast(pl.Int32) - 1,
    )
    sharing = dict(shared.group_by("source").mean().sort("source").rows())
    return table.rechunk(), concepts.with_columns(first=first, size=runs).rechunk(), sharing
