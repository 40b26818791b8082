"""What the rankers learn from: the experts' scores of atoms new to them, in every state that terms come in."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.groups.fused.evidence import Evidence
from atomsense.groups.fused.model import Experts
from atomsense.learning.pools import Pools
from atomsense.learning.ranker import Features, Ranker, RankerSettings
from atomsense.learning.splits import Sampling
from atomsense.learning.terms import VIEWS, viewed
from atomsense.release.semantic_types import TYPES, group_numbers, type_numbers
from atomsense.text.draws import draw

UNBALANCING = 0.75  # 1 would give the types the release's own mix again
UNTYPED = 1e-6  # what an atom without a type weighs among the examples of types


@dataclass(frozen=True)
class Examples:
    """Rows of `cases` (`concept`, `weight` and `view`), with evidence on groups or on types."""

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

    def ranker(self, settings: RankerSettings, seed: int, several: bool = False) -> Ranker:
        return Ranker.fit(self.features, self.right, self.cases["weight"].to_numpy(), settings, seed, several)

    def cross_validated(self, settings: RankerSettings, sampling: Sampling) -> pl.DataFrame:
        """The cases with `right` and `loss`, each half of the concepts judged by a ranker that the other trained."""
        first_half = sampling.in_first_half(self.cases)
        judged = []
        for half in (True, False):
            own = first_half.eq_missing(half).to_numpy()
            test = self[own]
            probabilities = self[~own].ranker(settings, sampling.seed).probabilities(test.features)
            of_right = np.where(test.right.any(1), (probabilities * test.right).sum(1), 1 - probabilities.sum(1))
            right = test.right[np.arange(len(probabilities)), probabilities.argmax(1)]
            judged.append(test.cases.with_columns(right=right, loss=-np.log(of_right + 1e-9)))
        return pl.concat(judged)


def examples_from(experts: Experts, atoms: pl.DataFrame, seed: int, bare: bool = False) -> tuple[Examples, Examples]:
    """On groups, and on types given the right group, from spelt atoms. With `bare`, only on their names."""
    of_groups, of_types = [], []
    for rows in Pools.of(atoms).chunks():
        part = atoms[rows]
        groups = group_numbers(part["group"])
        listed = part.select("types").with_row_index("row").explode("types").drop_nulls()
        types = np.zeros((len(part), len(TYPES)), bool)
        types[listed["row"].to_numpy(), type_numbers(listed["types"])] = True
        states = {"name only": viewed(part, "name only")} if bare else _states(part, seed)
        for (view, terms), scores in zip(states.items(), experts.scores_in(list(states.values())), strict=True):
            cases = part.select("concept", "weight", view=pl.lit(view))
            pools = Pools.apart(terms) if view == "unpooled" else Pools.of(terms)
            evidence = Evidence.of_groups(terms, scores, pools)
            of_groups.append(_examples(cases, evidence, evidence.candidates == groups[:, None]))
            evidence = Evidence.of_types(terms, scores, pools, groups)
            mix = _unbalancing(part, view) / _unbalancing(atoms, view).mean()
            typed = cases.with_columns(pl.col("weight") * mix * np.maximum(types.any(1), UNTYPED))
            of_types.append(_examples(typed, evidence, np.take_along_axis(types, evidence.candidates, 1)))
    return Examples.joined(of_groups), Examples.joined(of_types)


def _unbalancing(atoms: pl.DataFrame, view: str) -> NDArray[np.float64]:
    """A known source's mix of types is known too. Under the balanced mix, its usual types would look too doubtful."""
    if view in ("name only", "new source"):
        return np.ones(len(atoms))
    return np.asarray(atoms["rate"].to_numpy() ** -UNBALANCING)


def _examples(cases: pl.DataFrame, evidence: Evidence, right: NDArray[np.bool_]) -> Examples:
    real = ~np.isnan(evidence.features[..., 0])
    return Examples(cases, evidence.features.astype(np.float16), right & real, evidence.names)


def _states(atoms: pl.DataFrame, seed: int) -> dict[str, pl.DataFrame]:
    def at_times(field: str) -> pl.Expr:
        return pl.when(draw(atoms["concept"], seed, field) < 0.5).then(field)

    return {view: viewed(atoms, view) for view in VIEWS} | {
        "unpooled": atoms.with_columns(at_times("source_concept"), at_times("hierarchy")),
        "new source": atoms.with_columns(at_times("hierarchy"), source="new " + pl.col("source")),
    }
