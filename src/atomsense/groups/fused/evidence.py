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
_NOT_ALLOWED = np.float32(-1)  # as a score, below every share
_TAKEN = -2
_GROUP_OF_TYPE = MEMBERSHIP.argmax(1)
_MEASURES = len(MEASURES)
_LEAST = np.float32(1e-6)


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
        names = terms["folded"].to_list()
        sizes = pools.sizes, [name.count(" ") + 1 for name in names], [len(name) or 1 for name in names]
        of_terms = np.column_stack([*np.log(np.array(sizes)), scores.novelty, pools.mean(scores.novelty)])
        atoms = np.stack(list(scores.experts.values()), 1)
        order = pools.numbers.argsort(kind="stable")
        candidates, features = _weighed(atoms, of_terms, order, pools.sizes, allowed, most)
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


@compiled
def _weighed(
    atoms: Floats, of_terms: NDArray[np.float64], order: Places, sizes: Places, allowed: NDArray[np.bool_], most: int
) -> tuple[Places, Floats]:
    """Candidates and their features, from `atoms` of terms by experts by labels. In `order`, synonyms are together."""
    _, experts, labels = atoms.shape
    candidates = np.empty((len(atoms), most), np.int64)
    features = np.empty((len(atoms), most, experts * _MEASURES + of_terms.shape[1]), np.float32)
    totals = _totals(atoms)
    backing = np.empty(labels, np.float32)
    pooled = np.empty((3, experts, labels), np.float32)
    first = 0
    while first < len(order):
        pool = order[first : first + sizes[order[first]]]
        first += len(pool)
        # A lone term is its own pool, so there both names mean the array that is filled below.
        pooled_backing = _pool(atoms, totals, pool, pooled) if len(pool) > 1 else backing
        for row in pool:
            _backing(atoms[row], totals[row], backing)
            score = np.where(allowed[row], backing + pooled_backing, _NOT_ALLOWED)
            for place in range(most):
                label = candidates[row, place] = score.argmax()
                score[label] = _TAKEN
                out = features[row, place]
                for expert in range(experts):
                    own = _measures(atoms[row, expert, label], totals[row, expert])
                    at = expert * _MEASURES
                    for measure in range(3):
                        out[at + measure] = own[measure]
                        out[at + 3 + measure] = pooled[measure, expert, label] if len(pool) > 1 else own[measure]
                out[experts * _MEASURES :] = of_terms[row]
                if not allowed[row, label]:
                    out[:] = np.nan
    return candidates, features


@compiled
def _measures(atoms: np.float32, total: np.float32) -> tuple[np.float32, np.float32, np.float32]:
    """A label's share of an expert's atoms, its log odds, and how much the expert knows."""
    odds = (atoms + np.float32(UNSEEN)) / (total + np.float32(ALL_UNSEEN))
    return atoms / max(total, _LEAST), np.log(odds), np.log1p(total)


@compiled
def _backing(atoms: Floats, totals: Floats, out: Floats) -> None:
    """Each label's shares, added over the experts."""
    out[:] = 0
    for expert, total in enumerate(totals):
        for label in range(len(out)):
            out[label] += atoms[expert, label] / max(total, _LEAST)


@compiled
def _pool(atoms: Floats, totals: Floats, pool: Places, means: Floats) -> Floats:
    """Fill in the means of the measures, and return the mean backing. An expert's shares count where it knows any."""
    means[:] = 0
    backing = np.zeros(atoms.shape[2], np.float32)
    for expert in range(atoms.shape[1]):
        knowing = 0
        for row in pool:
            unseen = _measures(np.float32(0), totals[row, expert])
            if totals[row, expert] > 0:
                knowing += 1
            for label, count in enumerate(atoms[row, expert]):
                own = _measures(count, totals[row, expert]) if count else unseen
                for measure in range(3):
                    means[measure, expert, label] += own[measure] / len(pool)
        backing += means[0, expert]
        means[0, expert] *= len(pool) / max(knowing, 1)
    return backing


@compiled
def _totals(atoms: Floats) -> Floats:
    totals = np.zeros(atoms.shape[:2], np.float32)
    for row, expert in np.ndindex(totals.shape):
        total = np.float32(0)
        for label in range(atoms.shape[2]):
            total += atoms[row, expert, label]
        totals[row, expert] = total
    return totals
