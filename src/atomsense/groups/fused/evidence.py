"""From the experts' opinions to what a ranker reads: a few candidates for each term, with the evidence for each."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.learning.pools import Pools
from atomsense.learning.ranker import Features
from atomsense.release.semantic_types import GROUPS, MEMBERSHIP, TYPES
from atomsense.text.hashing import Places

# By expert, so many atoms' worth of evidence: terms by groups, or terms by types.
Opinions = dict[str, NDArray[np.float32]]
CERTAINTY = 10_000  # the atoms that a probability of 1 counts as
UNSEEN = 0.1  # the atoms that every label is granted
GROUP_CANDIDATES, TYPE_CANDIDATES = 6, 4
POOLED = "pooled"
# How evidence names the experts.
TITLES = {
    "source": "source",
    "hierarchy": "hierarchy",
    "folded_name": "same name",
    "word": "words",
    "ngrams": "n-grams",
    "network": "network",
    "neighbours": "nearest atoms",
}


@dataclass(frozen=True)
class Evidence:
    candidates: Places  # terms by candidates, as numbers of groups or types
    features: Features
    names: list[str]  # of the features; the first word of each is its expert's

    @classmethod
    def of_groups(cls, terms: pl.DataFrame, opinions: Opinions, pools: Pools) -> Self:
        by_group = {
            name: atoms if atoms.shape[1] == len(GROUPS) else (atoms @ MEMBERSHIP.astype(float)).astype(np.float32)
            for name, atoms in opinions.items()
        }
        return cls._gather(terms, by_group, pools, np.ones((1, len(GROUPS)), bool), GROUP_CANDIDATES)

    @classmethod
    def of_types(cls, terms: pl.DataFrame, opinions: Opinions, pools: Pools, groups: NDArray[np.uint8]) -> Self:
        """Only the types of each term's group are candidates."""
        by_type = {name: atoms for name, atoms in opinions.items() if atoms.shape[1] == len(TYPES)}
        return cls._gather(terms, by_type, pools, MEMBERSHIP.T[groups], TYPE_CANDIDATES)

    def told(self, chosen: Places, experts: Iterable[str]) -> pl.Series:
        """The share that some experts give to each term's chosen candidate, where they know anything."""
        features, parts = self.features[np.arange(len(chosen)), chosen], []
        for expert in experts:
            share, support = (features[:, self.names.index(f"{expert} {POOLED} {of}")] for of in ("share", "support"))
            percent = pl.lit(pl.Series(np.round(100 * share.astype(float)).astype(np.int64)))
            parts.append(pl.when(pl.Series(support > 0)).then(pl.format(f"{TITLES[expert]} {{}}%", percent)))
        return pl.select(pl.concat_str(parts, separator=", ", ignore_nulls=True)).to_series()

    @classmethod
    def _gather(
        cls, terms: pl.DataFrame, opinions: Opinions, pools: Pools, allowed: NDArray[np.bool_], most: int
    ) -> Self:
        totals = {name: atoms.sum(1, keepdims=True) for name, atoms in opinions.items()}
        shares = {name: atoms / np.maximum(totals[name], 1e-6) for name, atoms in opinions.items()}
        backing = sum(shares.values(), np.zeros((), np.float32))
        backing = np.where(allowed, backing + pools.mean(backing), -1)
        candidates = np.argsort(-backing, axis=1, kind="stable")[:, :most]
        picked = np.arange(len(terms))[:, None], candidates
        columns: dict[str, NDArray[Any]] = {}
        for name, atoms in opinions.items():
            odds, support = np.log((atoms + UNSEEN) / (totals[name] + UNSEEN * len(GROUPS))), np.log1p(totals[name])
            knowing = np.maximum(pools.mean((totals[name] > 0).astype(np.float32)), 1e-6)
            columns |= {
                f"{name} share": shares[name][picked],
                f"{name} odds": odds[picked],
                f"{name} support": support,
                f"{name} {POOLED} share": pools.mean(shares[name])[picked] / knowing,
                f"{name} {POOLED} odds": pools.mean(odds)[picked],
                f"{name} {POOLED} support": pools.mean(support),
            }
        sizes = {
            f"term {POOLED} size": pools.sizes,
            "term words": terms["name"].str.count_matches(" ", literal=True).to_numpy() + 1,
            "term characters": terms["name"].str.len_chars().to_numpy(),
        }
        columns |= {name: np.log(size[:, None]) for name, size in sizes.items()}
        features = np.stack(np.broadcast_arrays(*columns.values()), 2, dtype=np.float32)
        features[backing[picked] < 0] = np.nan
        return cls(candidates, features, list(columns))
