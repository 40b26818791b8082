"""The experts that need no encoder: counts, and character n-grams."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.groups.counts import FEATURES, Table, count, summed
from atomsense.groups.fused.evidence import CERTAINTY, Opinions
from atomsense.groups.fused.ngrams import Ngrams
from atomsense.release.semantic_types import GROUPS, TYPES, group_numbers, type_numbers

# The waterfall has the same tables by group, so a model stores them once.
BY_GROUP = ("name", "parenthesis", "word", "bigram", "trigram")
BY_TYPE = ("source", "source_concept", "folded_name", "hierarchy", "head")
HIERARCHY_CERTAINTY = 100


@dataclass(frozen=True)
class LexicalExperts:
    tables: dict[str, Table]
    ngrams: Ngrams

    @classmethod
    def fit(cls, atoms: pl.DataFrame, rates: NDArray[Any], seed: int) -> Self:
        """`atoms` have one `type` each. All are counted, and the n-grams draw them with the chances `rates`."""
        types = type_numbers(atoms["type"])
        tables = count(BY_GROUP, atoms, group_numbers(atoms["group"])) | count(BY_TYPE, atoms, types)
        return cls(tables, Ngrams.fit(atoms["name"], types, rates, seed))

    @classmethod
    def open(cls, folder: Path, waterfall: dict[str, Table]) -> Self:
        tables = {feature: waterfall[feature] for feature in BY_GROUP}
        return cls(tables | {feature: Table.open(folder, feature) for feature in BY_TYPE}, Ngrams.open(folder))

    def save(self, folder: Path) -> None:
        self.ngrams.save(folder)
        for feature in BY_TYPE:
            self.tables[feature].save(folder, feature)

    def opinions(self, terms: pl.DataFrame) -> Opinions:
        found = {feature: self._counted(feature, terms) for feature in self.tables}
        # A node that no count knows, as in a new source, is still a name that can be read.
        nodes = terms["hierarchy"].fill_null("").unique().sort()
        of_nodes = self.ngrams.chances(nodes) * (nodes != "").to_numpy()[:, None]
        return found | {
            "hierarchy_ngrams": HIERARCHY_CERTAINTY * of_nodes[nodes.search_sorted(terms["hierarchy"].fill_null(""))],
            "ngrams": CERTAINTY * self.ngrams.chances(terms["name"]),
        }

    def _counted(self, feature: str, terms: pl.DataFrame) -> NDArray[np.float32]:
        keys = FEATURES[feature](terms)
        counts = self.tables[feature].look_up(keys.hashes, len(TYPES if feature in BY_TYPE else GROUPS))
        total = counts.sum(1)
        # Where a term has several keys, a common one must not drown the others.
        weights = np.ones(len(total)) if feature in (*BY_TYPE, "name") else np.log2(1 + total) / np.maximum(total, 1)
        return summed(counts, weights, keys.rows, len(terms)).astype(np.float32)
