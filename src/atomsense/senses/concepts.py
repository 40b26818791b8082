"""A release's concepts and their codes. Everywhere else in this package, a concept is its row number in this table."""

from collections.abc import Sequence
from functools import lru_cache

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
        .agg(pl.first("name", "group", "types"), synonyms=names.slice(1, SYNONYMS_KEPT))
        .join(definitions, on="concept", how="left")
        .sort("concept")
        .collect()
        .rechunk()
    )


def all_names(concepts: pl.DataFrame, senses: Indices) -> list[str]:
    names, synonyms = (concepts[column].gather(senses).to_list() for column in ("name", "synonyms"))
    return ["; ".join([name, *others]) for name, others in zip(names, synonyms, strict=True)]


class Selection:
    """Which concepts a user asks for: those `listed` in some sources, of which some groups and types are `wanted`.

    `codes` has a `sense`, a `source` and a `code` in each row, in the order of the senses.
    """

    def __init__(
        self,
        concepts: pl.DataFrame,
        codes: pl.DataFrame,
        sources: Sequence[int] = (),
        groups: Sequence[str] = (),
        types: Sequence[str] = (),
    ) -> None:
        self._sources, self._senses, self._source_of = sources, codes["sense"].to_numpy(), codes["source"].to_numpy()
        self.listed = np.full(len(concepts), not sources)
        for source in sources:
            self.listed[self._senses[self._source_of == source]] = True
        self.wanted = self.listed.copy()
        if groups:
            self.wanted &= concepts["group"].is_in(groups).fill_null(False).to_numpy()
        if types:
            self.wanted &= concepts["types"].list.eval(pl.element().is_in(types)).list.any().fill_null(False).to_numpy()
        self.group = lru_cache(1 << 18)(concepts["group"].item)
        self.code = lru_cache(1 << 18)(self._code)

    def is_chosen(self, code: int) -> bool:
        return self._source_of.item(code) in self._sources

    def _code(self, sense: int, matched: int) -> int:
        """The row of a concept's code in the first source that has it. The name that matched, if any, comes first."""
        if matched >= 0 and not self._sources:
            return matched
        start, end = self._senses.searchsorted(np.array([sense, sense + 1], self._senses.dtype)).tolist()
        rows = [matched] * (matched >= 0) + list(range(start, end))
        return next((row for source in self._sources for row in rows if self._source_of.item(row) == source), rows[0])
