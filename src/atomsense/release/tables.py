"""The tables of a release: on their way to a folder, and read from one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.runtime.storage import read_manifest

KIND = "release"
ROW_GROUP = 250_000
FLAGS = ("predicted", "decided")  # formats 1 and 2 lack these columns
# What the manifest says of a source that says nothing itself.
NO_FACTS: dict[str, Any] = {
    "dropped": {},
    "inactive": [],
    "synonym_fields": {},
    "rule_made_labels": False,
    "missing_files": [],
}


def _text(columns: str) -> dict[str, Any]:
    return dict.fromkeys(columns.split(), pl.String)


SCHEMAS = {
    "atoms": _text("aui concept source source_name source_concept code name term_type")
    | {"preferred": pl.Boolean, **_text("hierarchy group"), "types": pl.List(pl.String)}
    | dict.fromkeys(FLAGS, pl.Boolean),
    "all_auis": _text("aui concept"),
    "relations": _text("concept relation other source"),
    "definitions": _text("concept source definition"),
}


@dataclass(frozen=True)
class Tables:
    """What one or several sources hold, and the facts about them that go in the manifest."""

    atoms: pl.LazyFrame
    all_auis: pl.LazyFrame
    relations: pl.LazyFrame
    definitions: pl.LazyFrame
    facts: dict[str, Any]

    def write(self, folder: Path) -> None:
        for name, schema in SCHEMAS.items():
            rows = getattr(self, name).select(*schema)
            # Given a path, polars may create the file after it has raised a fault, while the folder is being removed.
            with (folder / f"{name}.parquet").open("wb") as file:
                rows.sink_parquet(file, compression="lz4", statistics=False, row_group_size=ROW_GROUP)


class Release:
    """A folder written by `ingest`. docs/data.md describes its tables."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder, KIND)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Release) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    @property
    def digest(self) -> str:
        return str(self.manifest["digest"])

    def atoms(self) -> pl.LazyFrame:
        """The atoms that passed the filters. `group` is null where the concept has no known type."""
        atoms = self._scan("atoms")
        return atoms.with_columns(pl.lit(False).alias(flag) for flag in FLAGS if flag not in atoms.collect_schema())

    def all_auis(self) -> pl.LazyFrame:
        """`aui` and `concept` of every atom, also those that the filters dropped."""
        return self._scan("all_auis")

    def relations(self) -> pl.LazyFrame:
        """`relation` is what `other` is to `concept`."""
        return self._scan("relations")

    def definitions(self) -> pl.LazyFrame:
        return self._scan("definitions")

    def tables(self) -> Tables:
        facts = {name: self.manifest.get(name, default) for name, default in NO_FACTS.items()}
        return Tables(self.atoms(), self.all_auis(), self.relations(), self.definitions(), facts)

    def inactive_sources(self) -> list[str]:
        """The sources that group training leaves out. Every other task uses their atoms."""
        return list(self.manifest["inactive"])

    def labelled(self) -> pl.DataFrame:
        """The atoms whose group is known, and not merely predicted, with the columns that a model needs."""
        return _for_models(self.atoms())

    def new_since(self, previous: "Release") -> pl.LazyFrame:
        """Atoms whose id is nowhere in `previous`, not even among the atoms that its filters dropped."""
        return self.atoms().join(previous.all_auis(), on="aui", how="anti", maintain_order="left")

    def labelled_since(self, previous: "Release") -> pl.DataFrame:
        return _for_models(self.new_since(previous))

    def _scan(self, table: str) -> pl.LazyFrame:
        path = self.folder / f"{table}.parquet"
        rows = pl.scan_parquet(path, glob=False)
        try:
            rows.collect_schema()
        except (pl.exceptions.PolarsError, FileNotFoundError) as error:
            raise InputError(f"{path}: is missing or damaged. Ingest the release again.") from error
        return rows


def _for_models(atoms: pl.LazyFrame) -> pl.DataFrame:
    return atoms.filter(~pl.col("predicted")).drop_nulls("group").drop("term_type", "preferred", *FLAGS).collect()
