"""The concepts that a term might belong to, with the evidence for each."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.index import ConceptIndex
from atomsense.concepts.matches import MATCH, Matches
from atomsense.learning.pools import Pools
from atomsense.release.semantic_types import GROUPS
from atomsense.runtime.compiling import compiled
from atomsense.text.hashing import Places

MOST, MOST_ATOMS = 12, 200  # candidates of a term, and atoms read of a concept
OWN = (*MATCH, "votes", "phrases_cosine")
# Taken over a term's source synonyms too, as the best and the mean.
POOLED = (
    *("source_concept", "letters", "words", "preferred_name", "cosine"),
    *("nearly_covered", "its_nearly_covered", "numbers", "ratio"),
)
KINDS = ("CHEM", "GENE", "LIVB", "DISO")  # how far apart two names of one concept may be depends on its group
OF_CONCEPTS = ("size", "same_source", "rival", "its_sharing", *KINDS, "kindred")
OF_TERMS = (
    "has_source_concept",
    "known_source",
    "sharing",
    "synonyms",
    "phrases",
    "length",
    "word_count",
    "vocabulary",
)
FEATURES = (*OWN, *(f"{name}_{how}" for how in ("best", "mean") for name in POOLED), *OF_CONCEPTS, *OF_TERMS)
PROMISE = {"source_concept": 4, "known": 2, "letters": 1, "words": 1, "slip": 0.5, "cosine": 1}
PROMISE |= {"run": 0.1, "covered": 0.15, "its_covered": 0.15}


@dataclass(frozen=True)
class Candidates:
    """Arrays of terms by candidates. Where a term has fewer, the concept is -1 and the features are NaN."""

    concepts: Places
    atoms: Places  # the one that matched best
    features: NDArray[np.float32]
    known: NDArray[np.float32]  # the odds of each concept that has the term's very name, or below 1 its wording

    @classmethod
    def find(cls, terms: pl.DataFrame, pools: Pools, index: ConceptIndex) -> Self:
        size = max(len(index.concepts), 1)
        matches = Matches.find(terms, index)
        pairs, own, atoms = _by_concept(matches, index, size)
        rows, concepts = np.divmod(pairs, size)
        known = own[:, OWN.index("known")].copy()
        own[:, OWN.index("known")] = known >= 1

        promise = sum(weight * own[:, OWN.index(name)] for name, weight in PROMISE.items()) + np.log1p(known) / 10
        pooled, order, starts = _grouped(pools.numbers[rows] * size + concepts, promise)
        # Halves add up to the same sum in any order.
        values = own[:, [OWN.index(name) for name in POOLED]].astype(np.float16).astype(np.float64)[order]
        best, sums = np.maximum.reduceat(values, starts), np.add.reduceat(values, starts)
        places = _shortlists(pooled // size, promise[order[starts]] + sums[:, POOLED.index("cosine")] / 50, pools)

        term, place = np.nonzero(places >= 0)
        chosen = places[term, place]
        concept = pooled[chosen] % size
        at = pairs.searchsorted(term * size + concept).clip(0, len(pairs) - 1)
        is_own = pairs[at] == term * size + concept
        of_terms, sources = _of_terms(terms, pools, matches.sizes, index)
        parts = own[at] * is_own[:, None], best[chosen], sums[chosen] / pools.sizes[term, None]
        features = np.hstack([*parts, _of_concepts(concept, sources[term], index), of_terms[term]], dtype=np.float32)
        # A source that has this concept under another id holds the term to be another one.
        features[:, FEATURES.index("rival")] *= of_terms[term, 0] * (1 - best[chosen, 0])

        def spread(values: NDArray[Any], padding: float) -> NDArray[Any]:
            grid = np.full((len(terms), MOST, *values.shape[1:]), padding, values.dtype)
            grid[term, place] = values
            return grid

        nearest = atoms[np.where(is_own, at, order[starts][chosen])]
        grid = spread(features, np.nan)
        grid[..., FEATURES.index("kindred")] = _kindred(grid)
        return cls(spread(concept, -1), spread(nearest, -1), grid, spread(known[at] * is_own, 0))

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return np.nan_to_num(self.features[..., FEATURES.index(name)])

    def ranked(self, scores: NDArray[Any]) -> Places:
        """Each term's places, the best first. Ties go by the concept, and so not by how the term was typed."""
        return np.lexsort((self.concepts, -scores, self.concepts < 0))

    def among(self, wanted: pl.Series, index: ConceptIndex) -> NDArray[np.bool_]:
        """Which candidates are in their term's list of concept ids."""
        term, place = np.nonzero(self.concepts >= 0)
        pairs = pl.DataFrame({"ids": wanted.gather(term), "id": index.concepts["concept"][self.concepts[term, place]]})
        found = np.zeros(self.concepts.shape, bool)
        found[term, place] = pairs.select(pl.col("ids").list.contains(pl.col("id"))).to_series().to_numpy()
        return found


def with_unlisted(features: NDArray[Any]) -> NDArray[Any]:
    """Add a last candidate for the concepts that were not found, so that "none of these" does not pass for "new"."""
    unlisted = np.zeros_like(features[:, :1])
    unlisted[..., -len(OF_TERMS) :] = np.nan_to_num(features[:, :1, -len(OF_TERMS) :])
    unlisted[..., FEATURES.index("size")] = -1
    return np.concatenate([features, unlisted], 1)


def _grouped(keys: Places, merit: NDArray[Any]) -> tuple[Places, Places, Places]:
    """The distinct keys, an order that puts the rows of each together with the best first, and where each begins."""
    order = np.lexsort((-merit, keys))
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[starts]], order, starts


def _by_concept(matches: Matches, index: ConceptIndex, size: int) -> tuple[Places, NDArray[np.float32], Places]:
    """Each distinct pair of a term and a concept, the best of each likeness over its atoms, and the best atom."""
    concepts = index.array("number")[matches.atoms]
    merit = np.log1p(matches["known"]) + matches["letters"] + matches["words"] + matches["slip"] + matches["cosine"]
    pairs, order, starts = _grouped(matches.terms * size + concepts, merit)
    best = np.maximum.reduceat(matches.values[order], starts)
    # How well the concept suits all of the term's phrases, and not just one.
    _, by_phrase, firsts = _grouped(matches.phrases * size + concepts, matches["cosine"])
    top = by_phrase[firsts]
    sums = np.bincount(
        pairs.searchsorted(matches.terms[top] * size + concepts[top]), matches["cosine"][top], len(pairs)
    )
    votes = np.log(np.diff(starts, append=len(order)))
    own = np.column_stack([best, votes, sums / matches.sizes[pairs // size, 0]]).astype(np.float32)
    return pairs, own, matches.atoms[order[starts]]


def _shortlists(owners: Places, promise: NDArray[Any], pools: Pools) -> Places:
    """For each term, the rows of its pool's most promising concepts."""
    _, order, starts = _grouped(owners, promise)
    ranks = np.arange(len(order)) - np.repeat(starts, np.diff(starts, append=len(order)))
    lists = np.full((pools.numbers.max(initial=-1) + 1, MOST), -1)
    lists[owners[order[ranks < MOST]], ranks[ranks < MOST]] = order[ranks < MOST]
    return lists[pools.numbers]


def _kindred(grid: NDArray[np.float32]) -> NDArray[np.float32]:
    """The share of a candidate's group among all, where the nearer ones count for more."""
    groups, cosines = grid[..., FEATURES.index("kindred")], grid[..., FEATURES.index("cosine_best")]
    weights = np.nan_to_num(np.exp(5 * cosines))
    shares = ((groups[:, :, None] == groups[:, None]) * weights[:, None]).sum(2) / weights.sum(1, keepdims=True).clip(1)
    return np.asarray(shares + 0 * groups)  # the padding stays NaN


def _of_terms(terms: pl.DataFrame, pools: Pools, sizes: Places, index: ConceptIndex) -> tuple[NDArray[Any], Places]:
    sources = index.source_numbers(terms["source"].to_list())
    sharing = np.array([*index.sharing.values(), 0])[sources]
    columns = terms["source_concept"].is_not_null().to_numpy(), sources >= 0, sharing, np.log(pools.sizes)
    return np.column_stack([*columns, np.log1p(sizes), np.full(len(terms), np.log(index.size + 1) / 5)]), sources


def _of_concepts(concepts: Places, sources: Places, index: ConceptIndex) -> NDArray[Any]:
    """In the place of `kindred` stands the number of the group."""
    found = index.concepts[concepts]
    atoms = index.array("number"), index.array("source"), index.array("has_source_concept"), index.hidden
    described = _described(found["first"].to_numpy(), sources, np.array([*index.sharing.values(), 0.0]), *atoms)
    groups = found["group"].to_numpy()
    return np.column_stack([described, groups[:, None] == [GROUPS.index(kind) for kind in KINDS], groups])


@compiled
def _described(
    firsts: NDArray[np.uint32],
    own_sources: Places,
    sharing: NDArray[np.float64],
    concepts: NDArray[np.int32],
    sources: NDArray[np.int32],
    has_source_concept: NDArray[np.uint8],
    hidden: NDArray[np.bool_],
) -> NDArray[np.float32]:
    found = np.zeros((len(firsts), 4), np.float32)
    for row, first in enumerate(firsts):
        for atom in range(first, min(first + MOST_ATOMS, len(concepts))):
            if concepts[atom] != concepts[first]:
                break
            if not (len(hidden) and hidden[atom]):
                own = sources[atom] == own_sources[row]
                found[row, 0] += 1
                found[row, 1] = max(found[row, 1], own)
                found[row, 2] = max(found[row, 2], own * has_source_concept[atom])
                found[row, 3] = max(found[row, 3], sharing[sources[atom]])
        found[row, 0] = np.log1p(found[row, 0])
    return found
