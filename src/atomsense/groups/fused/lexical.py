"""The experts that need no encoder: counts, and character n-grams."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.groups.counts import FEATURES, Table, count
from atomsense.groups.fused.evidence import CERTAINTY, Floats, Scores
from atomsense.groups.fused.ngrams import Ngrams
from atomsense.groups.fused.spelling import Spelling, spelt
from atomsense.groups.settings import FusedSettings
from atomsense.release.semantic_types import GROUPS, TYPES, group_numbers, type_numbers

BY_GROUP = ("name", "parenthesis", "word", "bigram", "trigram")
BY_TYPE = ("source", "source_concept", "folded_name", "hierarchy", "head", "typed_word")
SEVERAL_KEYS = ("parenthesis", "word", "bigram", "trigram", "typed_word")
EXACT = ("name", "folded_name", "source_concept")  # the look-ups that also know the withheld concepts
HIERARCHY_CERTAINTY = 100
WITHHELD = "withheld_"


@dataclass(frozen=True)
class LexicalExperts:
    tables: dict[str, Table]
    ngrams: Ngrams
    withheld: dict[str, Table] = field(default_factory=dict)

    @classmethod
    def fit(cls, atoms: pl.DataFrame, rates: NDArray[Any], settings: FusedSettings, seed: int) -> Self:
        """`atoms` are spelt, with one `type` each. All are counted, and the n-grams draw them by `rates`."""
        tables = count_tables(atoms, (*BY_GROUP, *BY_TYPE))
        return cls(tables, Ngrams.fit(atoms, type_numbers(atoms["type"]), rates, settings, seed))

    @classmethod
    def open(cls, folder: Path, masked: bool, spelling: Spelling) -> Self:
        def present(features: tuple[str, ...], prefix: str = "") -> dict[str, Table]:
            stored = (name for name in features if (folder / f"{prefix}{name}.atoms.npy").exists())
            return {name: Table.open(folder, f"{prefix}{name}.") for name in stored}

        withheld = {} if masked else present(EXACT, WITHHELD)
        return cls(present((*BY_GROUP, *BY_TYPE)), Ngrams.open(folder, spelling), withheld)

    def save(self, folder: Path) -> None:
        self.ngrams.save(folder)
        for prefix, tables in (("", self.tables), (WITHHELD, self.withheld)):
            for feature, table in tables.items():
                table.save(folder, f"{prefix}{feature}.")

    def spell(self, terms: pl.DataFrame) -> pl.DataFrame:
        return spelt(terms, self.ngrams.spelling)

    def scores(self, terms: pl.DataFrame) -> Scores:
        """Of spelt terms."""
        found = {feature: _counted(feature, table, terms) for feature, table in self.tables.items()}
        experts = {feature: atoms for feature, (atoms, _) in found.items()}
        for feature, table in self.withheld.items():
            experts[feature] += _counted(feature, table, terms)[0]
        experts["hierarchy_ngrams"] = self._of_nodes(terms["hierarchy"].to_list()) * HIERARCHY_CERTAINTY
        experts["ngrams"] = self.ngrams.probabilities(terms) * CERTAINTY
        return Scores(experts, found["word"][1])

    def _of_nodes(self, nodes: list[str | None]) -> Floats:
        """A node that no count knows, as in a new source, is still a name that can be read."""
        places = {node: place for place, node in enumerate(dict.fromkeys(filter(None, nodes)), 1)}
        read = np.zeros((len(places) + 1, len(TYPES)), np.float32)
        if places:
            read[1:] = self.ngrams.probabilities(self.spell(pl.DataFrame({"name": list(places)})))
        return read[[places.get(node or "", 0) for node in nodes]]


def count_tables(atoms: pl.DataFrame, features: tuple[str, ...]) -> dict[str, Table]:
    # Case counts only for the names that it tells apart, so that it changes no other answer.
    several = (pl.col(column).ne(pl.first(column)).any().over("folded") for column in ("cased", "group"))
    shared = atoms.filter(pl.col("folded").is_duplicated())
    atoms = atoms.with_columns(
        cased=pl.when(pl.col("folded").is_in(shared.filter(*several)["folded"].implode())).then("cased")
    )
    by_group = count((name for name in BY_GROUP if name in features), atoms, group_numbers(atoms["group"]))
    return by_group | count((name for name in BY_TYPE if name in features), atoms, type_numbers(atoms["type"]))


def _counted(feature: str, table: Table, terms: pl.DataFrame) -> tuple[Floats, Floats]:
    """Terms by labels, and the share of each term's keys that the table lacks."""
    keys = FEATURES[feature](terms)
    labels = len(TYPES if feature in BY_TYPE else GROUPS)
    if not len(keys.rows):
        return np.zeros((len(terms), labels), np.float32), np.zeros(len(terms), np.float32)
    counts = table.look_up(keys.hashes)
    # Where a term has several keys, a common one must not drown the others.
    several = feature in SEVERAL_KEYS
    weights = np.log2(1 + counts.total) / np.maximum(counts.total, 1) if several else np.ones(len(counts.total))
    lacking = np.bincount(keys.rows, counts.total == 0, len(terms)) / np.bincount(keys.rows, None, len(terms)).clip(1)
    return counts.by_term(weights, keys.rows, len(terms), labels).astype(np.float32), lacking.astype(np.float32)
