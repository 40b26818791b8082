"""From the experts' scores to what a ranker reads: a few candidates for each term, with the evidence for each."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.learning.pools import Pools
from atomsense.learning.ranker import Features
from atomsense.release.semantic_types import GROUPS, MEMBERSHIP, TYPES
from atomsense.runtime.compiling import compiled
from atomsense.text.hashing import Places

Floats = NDArray[np.float32]
CERTAINTY = 10_000  # the atoms that a probability of 1 counts as
UNSEEN, ALL_UNSEEN = 0.1, 0.1 * len(GROUPS)  # the atoms that a label is granted, and that all of them are
GROUP_CANDIDATES, TYPE_CANDIDATES = 6, 4
POOLED = "pooled"
MEASURES = ("share", "odds", "support", f"{POOLED} share", f"{POOLED} odds", f"{POOLED} support")
OF_TERM = (f"term {POOLED} size", "term words", "term characters", "term novelty", f"term {POOLED} novelty")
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
_GROUP_OF_TYPE = MEMBERSHIP.argmax(1)


@dataclass(frozen=True)
class Scores:
    """By expert, so many atoms' worth of evidence: terms by groups, or terms by types."""

    experts: dict[str, Floats]
    novelty: Floats  # the share of each term's words that the release lacks

    def __or__(self, more: dict[str, Floats]) -> "Scores":
        return Scores(self.experts | more, self.novelty)


@dataclass(frozen=True)
class Evidence:
    candidates: Places  # terms by candidates, as numbers of groups or types
    features: Features
    names: list[str]  # of the features; the first word of each is its expert's

    @classmethod
    def of_groups(cls, terms: pl.DataFrame, scores: Scores, pools: Pools) -> Self:
        by_group = {
            name: atoms if atoms.shape[1] == len(GROUPS) else _by_group(atoms, _GROUP_OF_TYPE, len(GROUPS))
            for name, atoms in scores.experts.items()
        }
        allowed = np.ones((len(terms), len(GROUPS)), bool)
        return cls._gather(terms, Scores(by_group, scores.novelty), pools, allowed, GROUP_CANDIDATES)

    @classmethod
    def of_types(cls, terms: pl.DataFrame, scores: Scores, pools: Pools, groups: NDArray[Any]) -> Self:
        """Only the types of each term's group are candidates."""
        by_type = {name: atoms for name, atoms in scores.experts.items() if atoms.shape[1] == len(TYPES)}
        return cls._gather(terms, Scores(by_type, scores.novelty), pools, MEMBERSHIP.T[groups], TYPE_CANDIDATES)

    def of_chosen(self, chosen: Places, feature: str) -> NDArray[Any]:
        return np.asarray(self.features[np.arange(len(chosen)), chosen, self.names.index(feature)])

    def told(self, chosen: Places, experts: Iterable[str]) -> list[str]:
        """The share that some experts give to each term's chosen candidate, where they know anything."""
        columns = []
        for expert in experts:
            share, support = (self.of_chosen(chosen, f"{expert} {POOLED} {of}") for of in ("share", "support"))
            percents = np.where(support > 0, np.round(100 * share.astype(float)), -1).astype(int).tolist()
            columns.append([f"{TITLES[expert]} {percent}%" if percent >= 0 else "" for percent in percents])
        return [", ".join(filter(None, parts)) for parts in zip(*columns, strict=True)]

    @classmethod
    def _gather(cls, terms: pl.DataFrame, scores: Scores, pools: Pools, allowed: NDArray[np.bool_], most: int) -> Self:
        atoms = np.stack(list(scores.experts.values()), 1)  # terms by experts by labels
        totals = atoms.sum(2, keepdims=True)
        shares = atoms / np.maximum(totals, 1e-6)
        odds, support = np.log((atoms + UNSEEN) / (totals + ALL_UNSEEN)), np.log1p(totals)
        backing = shares.sum(1)
        backing = np.where(allowed, backing + pools.mean(backing), -1)
        candidates = np.argsort(-backing, axis=1, kind="stable")[:, :most]
        rows = np.arange(len(terms))[:, None]

        def picked(values: Floats) -> Floats:
            return np.asarray(values[rows, :, candidates] if values.shape[2] > 1 else values.swapaxes(1, 2))

        knowing = np.maximum(pools.mean((totals > 0).astype(np.float32)), 1e-6)
        pooled = picked(pools.mean(shares)) / picked(knowing), picked(pools.mean(odds)), picked(pools.mean(support))
        names = terms["folded"].to_list()
        sizes = pools.sizes, [name.count(" ") + 1 for name in names], [len(name) or 1 for name in names]
        features = np.empty((len(terms), most, len(scores.experts) * len(MEASURES) + len(OF_TERM)), np.float32)
        for place, values in enumerate([picked(shares), picked(odds), picked(support), *pooled]):
            features[..., place : -len(OF_TERM) : len(MEASURES)] = values
        of_term = np.column_stack([*np.log(np.array(sizes)), scores.novelty, pools.mean(scores.novelty)])
        features[..., -len(OF_TERM) :] = of_term[:, None]
        features[backing[rows, candidates] < 0] = np.nan
        listed = [f"{expert} {measure}" for expert in scores.experts for measure in MEASURES]
        return cls(candidates, features, [*listed, *OF_TERM])


def softmax(logits: NDArray[Any]) -> Floats:
    odds = np.exp((logits - logits.max(1, keepdims=True)).clip(-60).astype(np.float32))
    return np.asarray(odds / odds.sum(1, keepdims=True))


@compiled
def _by_group(atoms: Floats, group_of_type: Places, groups: int) -> Floats:
    """A product of matrices would add in an order that depends on the batch."""
    sums = np.zeros((len(atoms), groups), np.float32)
    for row in range(len(atoms)):
        for column, group in enumerate(group_of_type):
            sums[row, group] += atoms[row, column]
    return sums
