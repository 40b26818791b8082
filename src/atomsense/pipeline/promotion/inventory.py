"""What a release holds, and how much of an earlier one's it has lost."""

from dataclasses import dataclass

import polars as pl

from atomsense.pipeline.checks.settings import LARGE_ATOMS, LARGE_SHARE
from atomsense.release.tables import Release
from atomsense.text.hashing import hashes

ALL = "all sources"


@dataclass(frozen=True)
class Loss:
    source: str  # a large one, or ALL
    had: int
    lost: int
    unit: str = "atoms"

    def __str__(self) -> str:
        return f"{self.lost / self.had:.0%} of {self.source} ({self.lost:,} of {self.had:,} {self.unit})"


@dataclass(frozen=True)
class Earlier:
    """An earlier release: its atoms by source, and how many of them a later one has lost."""

    release: str
    sizes: dict[str, int]
    losses: list[Loss]


def inventory_of(release: Release) -> pl.DataFrame:
    """A curator's decisions come and go, and are no part of it."""
    return inventory(release.atoms().filter(~pl.col("decided")).select("source", "name").collect())


def inventory(atoms: pl.DataFrame) -> pl.DataFrame:
    """The `source` and `key` of each atom. The key is its name's letters and digits, so a new id is no loss."""
    plain = atoms["name"].str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\W+", "")
    return atoms.select("source").with_columns(key=hashes(plain)).sort("source", "key")


def sizes(held: pl.DataFrame) -> dict[str, int]:
    return {ALL: len(held)} | dict(held["source"].value_counts().sort("source").rows())


def losses(before: pl.DataFrame, now: pl.DataFrame, unit: str = "atoms") -> list[Loss]:
    """Of all sources together, then of each large one. What `now` has gained makes up for nothing."""
    had = sizes(before)
    lost = sizes(before.join(now, on=["source", "key"], how="anti"))
    large = max(LARGE_ATOMS, LARGE_SHARE * len(before))
    return [
        Loss(source, had[source], lost.get(source, 0), unit) for source in had if source == ALL or had[source] >= large
    ]
