"""Read an ingested release."""

from pathlib import Path

import polars as pl

from atomsense.runtime.storage import read_manifest

KIND = "release"


class Release:
    """A folder written by `ingest`. docs/data.md describes its tables."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder, KIND)

    @property
    def digest(self) -> str:
        return str(self.manifest["digest"])

    def atoms(self) -> pl.LazyFrame:
        """The atoms that passed the filters. `group` is null where the concept has no known type."""
        return pl.scan_parquet(self.folder / "atoms.parquet", glob=False)

    def all_auis(self) -> pl.LazyFrame:
        """`aui` and `concept` of every atom, also those that the filters dropped."""
        return pl.scan_parquet(self.folder / "all_auis.parquet", glob=False)

    def relations(self) -> pl.LazyFrame:
        """`relation` is what `other` is to `concept`."""
        return pl.scan_parquet(self.folder / "relations.parquet", glob=False)

    def definitions(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.folder / "definitions.parquet", glob=False)

    def labelled(self) -> pl.DataFrame:
        """The atoms that a model can learn from, with the columns that it needs."""
        return _for_models(self.atoms())

    def new_since(self, previous: "Release") -> pl.LazyFrame:
        """Atoms whose id is nowhere in `previous`, not even among the atoms that its filters dropped."""
        return self.atoms().join(previous.all_auis(), on="aui", how="anti", maintain_order="left")

    def labelled_since(self, previous: "Release") -> pl.DataFrame:
        return _for_models(self.new_since(previous))


def _for_models(atoms: pl.LazyFrame) -> pl.DataFrame:
    return atoms.drop_nulls("group").drop("term_type", "preferred").collect()
