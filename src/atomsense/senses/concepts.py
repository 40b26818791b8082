"""A release's concepts. Everywhere else in this package, a concept is its row number in this table."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.release.tables import Release

Indices = NDArray[np.int64]
SYNONYMS_KEPT, DEFINITION_KEPT = 4, 300


def concept_table(release: Release) -> pl.DataFrame:
    definitions = release.definitions().group_by("concept").agg(pl.col("definition").first().str.head(DEFINITION_KEPT))
    names = pl.col("name").unique(maintain_order=True)
    return (
        release.atoms()
        .drop_nulls(["concept", "name"])
        .sort("preferred", descending=True, maintain_order=True)
        .group_by("concept")
        .agg(
            pl.first("name", "group", "types"),
            synonyms=names.slice(1, SYNONYMS_KEPT),
            sources=pl.col("source").unique().sort(),
            atoms=pl.len(),
        )
        .join(definitions, on="concept", how="left")
        .sort("concept")
        .collect()
        .rechunk()
    )


def all_names(concepts: pl.DataFrame) -> pl.Series:
    return concepts.select(pl.concat_list("name", "synonyms").list.join("; ")).to_series()
