"""The concepts that a term might belong to, with named features of each."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.likeness import LIKENESS
from atomsense.concepts.matches import WAYS, Columns, TermMatches
from atomsense.concepts.search import Search
from atomsense.learning.pools import Pools
from atomsense.lexicon.namesakes import shares
from atomsense.release.semantic_types import GROUPS
from atomsense.runtime.lookup import Indices, places_of, ranks

MOST, MOST_ATOMS = 12, 200  # candidates of a term, and atoms read of a concept
# The features, in the order in which a stored ranker takes them. The first are the best over a concept's atoms.
OF_MATCHES = (
    *(*WAYS, "cosine", *LIKENESS, "swapped"),
    *("whole_words", "whole_cosine", "preferred_name", "repeated", "known", "votes"),
)
# These are also taken over a term's source synonyms, as the best and the mean.
POOLED = (
    *("source_concept", "letters", "words", "preferred_name", "cosine"),
    *("nearly_covered", "its_nearly_covered", "numbers", "ratio"),
)
TELLING_GROUPS = ("CHEM", "GENE", "LIVB", "DISO")  # how far apart two names of one concept may be depends on its group
OF_CONCEPTS = ("size", "same_source", "rival", "its_sharing", *TELLING_GROUPS)
OF_TERMS = (
    *("has_source_concept", "known_source", "sharing", "synonyms"),
    *("phrases", "length", "word_count", "vocabulary"),
)
FEATURES = (*OF_MATCHES, *(f"{name}_{how}" for how in ("best", "mean") for name in POOLED), *OF_CONCEPTS, *OF_TERMS)
# A rough score, which only decides who is among the candidates.
SHORTLIST_WEIGHTS = {
    **{"source_concept": 4, "known": 2, "name_share": 2, "letters": 1, "words": 1, "cosine": 1},
    **{"typo": 0.5, "stems": 0.3, "covered": 0.15, "its_covered": 0.15, "part": 0.1},
}


@dataclass(frozen=True)
class Candidates:
    """Arrays of terms by candidates. Where a term has fewer, the concept is -1 and the features are NaN."""

    concepts: Indices
    atoms: Indices  # the one that matched best
    features: NDArray[np.float32]
    name_shares: NDArray[np.float64]  # among the concepts that have the term's name, or else its wording
    same_spelling: NDArray[np.bool_]  # of each term: whether those have its very name,
    decided: NDArray[np.bool_]  # and whether that is by a curator's decision

    @classmethod
    def find(cls, terms: pl.DataFrame, pools: Pools, search: Search) -> Self:
        matches = TermMatches.find(terms, search)
        own = _ByConcept.of(matches, search)
        pooled = _Grouped(pools.numbers[own.terms], own.concepts, own.score)
        # Halves add up to the same sum in any order.
        halves = {name: own.features[name].astype(np.float16).astype(np.float64) for name in POOLED}
        chosen_by_term = _shortlists(pooled, pooled.best(own.score) + pooled.sum(halves["cosine"]) / 50, pools)
        term, place = np.nonzero(chosen_by_term >= 0)
        chosen = chosen_by_term[term, place]
        concept = pooled.concepts[chosen]

        # A candidate that only a synonym found has no features of its own.
        row = places_of(_pair(own.terms, own.concepts), _pair(term, concept))
        columns = {name: np.where(row >= 0, values[row], 0) for name, values in own.features.items()}
        for name, values in halves.items():
            columns[f"{name}_best"] = pooled.best(values)[chosen]
            columns[f"{name}_mean"] = pooled.sum(values)[chosen] / pools.sizes[term]
        sources = search.source_numbers(terms["source"])
        columns |= {name: values[term] for name, values in _of_terms(terms, sources, pools, matches, search).items()}
        columns |= _of_concepts(concept, sources[term], search)
        # A source that has this concept under another id holds the term to be another one.
        has_another_id = columns.pop("has_id_in_source") & (columns["source_concept_best"] == 0)
        columns["rival"] = has_another_id & columns["has_source_concept"]

        def grid(values: NDArray[Any], padding: float) -> NDArray[Any]:
            padded = np.full((len(terms), MOST, *values.shape[1:]), padding, values.dtype)
            padded[term, place] = values
            return padded

        best = [matches.namesakes.get(number, [None])[0] for number in range(len(terms))]
        return cls(
            concepts=grid(concept, -1),
            atoms=grid(own.atoms[np.where(row >= 0, row, pooled.leaders[chosen])], -1),
            features=grid(np.stack([columns[name] for name in FEATURES], 1, dtype=np.float32), np.nan),
            name_shares=grid(columns["name_share"].astype(float), 0),
            same_spelling=np.array([bool(one and one.priority.same_spelling) for one in best], bool),
            decided=np.array([bool(one and one.priority.same_spelling and one.priority.decided) for one in best], bool),
        )

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return np.asarray(np.nan_to_num(column(self.features, name)))

    def ranked(self, scores: NDArray[Any]) -> Indices:
        """Each term's places, the best first. Ties go by the concept, and so not by how the term was typed."""
        return np.lexsort((self.concepts, -scores, self.concepts < 0))

    def among(self, wanted: pl.Series, search: Search) -> NDArray[np.bool_]:
        """Which candidates are in their term's list of concept ids."""
        term, place = np.nonzero(self.concepts >= 0)
        ids = search.lexicon.concepts["concept"].gather(self.concepts[term, place])
        found = np.zeros(self.concepts.shape, bool)
        found[term, place] = pl.select(pl.lit(wanted.gather(term)).list.contains(pl.lit(ids))).to_series().to_numpy()
        return found


def column(features: NDArray[Any], name: str) -> NDArray[Any]:
    """One feature of all candidates, as a view."""
    return features[..., FEATURES.index(name)]


def with_unlisted(features: NDArray[Any]) -> NDArray[Any]:
    """Add a last candidate for the concepts that were not found, so that "none of these" does not pass for "new"."""
    unlisted = np.zeros_like(features[:, :1])
    for name in OF_TERMS:
        column(unlisted, name)[:] = np.nan_to_num(column(features[:, :1], name))
    column(unlisted, "size")[:] = -1
    return np.concatenate([features, unlisted], 1)


def _pair(owners: Indices, concepts: Indices) -> Indices:
    """One number for both, in their order."""
    return owners << 32 | concepts


class _Grouped:
    """Rows by owner and concept. The row of each group with the highest score is its leader."""

    def __init__(self, owners: Indices, concepts: Indices, scores: NDArray[Any]) -> None:
        pairs = _pair(owners, concepts)
        self._order = np.lexsort((-scores, pairs))
        self._starts = np.flatnonzero(np.diff(pairs[self._order], prepend=-1))
        self.leaders = self._order[self._starts]
        self.owners = owners[self.leaders]
        self.concepts = concepts[self.leaders]
        self.sizes = np.diff(self._starts, append=len(pairs))

    def best(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.maximum.reduceat(values[self._order], self._starts)

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(values[self._order], self._starts)


@dataclass(frozen=True)
class _ByConcept:
    """A row for each term and concept that it found, in their order."""

    terms: Indices
    concepts: Indices
    atoms: Indices
    features: Columns
    score: NDArray[Any]

    @classmethod
    def of(cls, matches: TermMatches, search: Search) -> Self:
        concepts = search.lexicon.column("concept")[matches.atoms].astype(np.int64)
        closeness = sum(matches.features[name].astype(np.float32) for name in ("letters", "words", "typo", "cosine"))
        groups = _Grouped(matches.terms, concepts, np.asarray(closeness))
        pairs = _pair(groups.owners, groups.concepts)
        features = {name: groups.best(values) for name, values in matches.features.items()}
        features["votes"] = np.log(groups.sizes)

        named = [
            (term, one, share)
            for term, ranked in matches.namesakes.items()
            for one, share in zip(ranked, shares(ranked), strict=True)
        ]
        rows = pairs.searchsorted([term << 32 | one.name.concept for term, one, _ in named])
        atoms = matches.atoms[groups.leaders]
        atoms[rows] = [one.name.atom for _, one, _ in named]
        features["known"] = np.bincount(rows, [one.priority.same_spelling for _, one, _ in named], len(pairs))
        features["name_share"] = np.bincount(rows, [share for *_, share in named], len(pairs))
        score = sum(weight * features[name] for name, weight in SHORTLIST_WEIGHTS.items())
        return cls(groups.owners, groups.concepts, atoms, features, np.asarray(score))


def _shortlists(pooled: _Grouped, scores: NDArray[Any], pools: Pools) -> Indices:
    """For each term, the groups of its pool that score highest, and -1 where there are fewer."""
    order = np.lexsort((-scores, pooled.owners))
    rank = ranks(pooled.owners[order])
    lists = np.full((pools.numbers.max(initial=-1) + 1, MOST), -1)
    lists[pooled.owners[order[rank < MOST]], rank[rank < MOST]] = order[rank < MOST]
    return lists[pools.numbers]


def _of_terms(terms: pl.DataFrame, sources: Indices, pools: Pools, matches: TermMatches, search: Search) -> Columns:
    return {
        "has_source_concept": terms["source_concept"].is_not_null().to_numpy(),
        "known_source": sources >= 0,
        "sharing": _sharing(search)[sources],
        "synonyms": np.log(pools.sizes),
        "vocabulary": np.full(len(terms), np.log(search.size + 1) / 5),
        **{name: np.log1p(sizes) for name, sizes in matches.sizes.items()},
    }


def _of_concepts(concepts: Indices, term_sources: Indices, search: Search) -> Columns:
    lexicon = search.lexicon
    rows, atoms = lexicon.members(concepts, MOST_ATOMS)
    if search.visible is not None:
        rows, atoms = rows[search.visible[atoms]], atoms[search.visible[atoms]]
    sources = lexicon.column("source")[atoms]
    is_own = sources == term_sources[rows]
    its_sharing = np.zeros(len(concepts))
    np.maximum.at(its_sharing, rows, _sharing(search)[sources])
    groups = search.groups(concepts)
    return {
        "size": np.log1p(np.bincount(rows, minlength=len(concepts))),
        "same_source": np.bincount(rows, is_own, len(concepts)) > 0,
        "has_id_in_source": np.bincount(rows, is_own * lexicon.column("has_source_concept")[atoms], len(concepts)) > 0,
        "its_sharing": its_sharing,
        **{group: groups == GROUPS.index(group) for group in TELLING_GROUPS},
    }


def _sharing(search: Search) -> NDArray[np.float64]:
    """By the number of a source. The last is for -1, an unknown one."""
    return np.array([*search.lexicon.sharing.values(), 0.0])
