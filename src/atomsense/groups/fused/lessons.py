"""What the rankers learn from: the experts' opinions of atoms new to them, in every state that terms come in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.groups.fused.embedded import no_opinions
from atomsense.groups.fused.evidence import Evidence
from atomsense.groups.fused.model import Experts
from atomsense.learning.pools import Pools
from atomsense.learning.ranker import Features, Ranker, RankerSettings
from atomsense.learning.terms import VIEWS, viewed
from atomsense.release.semantic_types import TYPES, group_numbers, type_numbers
from atomsense.text.draws import draw

UNENCODED = 7  # one in so many lessons on types goes without embeddings, as the waterfall alone does


@dataclass(frozen=True)
class Lessons:
    """Rows of `cases` (`concept`, `source`, `code`, `group`, `weight` and `view`) with evidence on groups or types."""

    cases: pl.DataFrame
    features: Features
    right: NDArray[np.bool_]
    names: list[str]

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        features, right = (np.concatenate([getattr(part, name) for part in parts]) for name in ("features", "right"))
        return cls(pl.concat(part.cases for part in parts), features, right, parts[0].names)

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return type(self)(self.cases.filter(rows), self.features[rows], self.right[rows], self.names)

    def ranker(self, seed: int, several: bool = False) -> Ranker:
        return Ranker.fit(self.features, self.right, self.cases["weight"].to_numpy(), RankerSettings(), seed, several)


def lessons_from(experts: Experts, atoms: pl.DataFrame, seed: int, bare: bool = False) -> tuple[Lessons, Lessons]:
    """On groups, and on types given the right group. With `bare`, only on the names."""
    of_groups, of_types = [], []
    for rows in Pools.of(atoms).chunks():
        part = atoms[rows]
        groups = group_numbers(part["group"])
        listed = part.select("types").with_row_index("row").explode("types")
        types = np.zeros((len(part), len(TYPES)), bool)
        types[listed["row"].to_numpy(), type_numbers(listed["types"])] = True
        for view, terms, pools in _states(part, seed, bare):
            cases = part.select("concept", "source", "code", "group", "weight", view=pl.lit(view))
            opinions = experts.opinions(terms)
            evidence = Evidence.of_groups(terms, opinions, pools)
            of_groups.append(_lessons(cases, evidence, evidence.candidates == groups[:, None]))
            encoded = pools.numbers[:, None] % UNENCODED > 0
            opinions |= {name: opinions[name] * encoded for name in no_opinions(0)}
            evidence = Evidence.of_types(terms, opinions, pools, groups)
            of_types.append(_lessons(cases, evidence, np.take_along_axis(types, evidence.candidates, 1)))
    return Lessons.joined(of_groups), Lessons.joined(of_types)


def _lessons(cases: pl.DataFrame, evidence: Evidence, right: NDArray[np.bool_]) -> Lessons:
    real = ~np.isnan(evidence.features[..., 0])
    return Lessons(cases, evidence.features.astype(np.float16), right & real, evidence.names)


def _states(atoms: pl.DataFrame, seed: int, bare: bool) -> Iterator[tuple[str, pl.DataFrame, Pools]]:
    for view in ["name only"] if bare else VIEWS:
        terms = viewed(atoms, view)
        yield view, terms, Pools.of(terms)
    if bare:
        return

    def at_times(field: str) -> pl.Expr:
        return pl.when(draw(atoms["concept"], seed, field) < 0.5).then(field)

    yield "unpooled", atoms.with_columns(at_times("source_concept"), at_times("hierarchy")), Pools.apart(atoms)
    renamed = atoms.with_columns(at_times("hierarchy"), source="new " + pl.col("source"))
    yield "new source", renamed, Pools.of(renamed)
