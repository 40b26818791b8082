"""The experts and the two rankers that weigh them, as one model of groups and types."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.groups.fused.embedded import EmbeddingExperts, Encode
from atomsense.groups.fused.evidence import Evidence, Scores
from atomsense.groups.fused.lexical import LexicalExperts
from atomsense.groups.fused.spelling import Spelling
from atomsense.groups.gibberish import LetterModel
from atomsense.learning.pools import Pools
from atomsense.learning.ranker import Ranker
from atomsense.release.semantic_types import GROUPS, TYPES
from atomsense.runtime.storage import read_manifest
from atomsense.text.hashing import Places

KIND = "fused model"
# A name objects to its pool's group if its own experts each give that less than this. Once so large a share of the
# pool objects, the names are probably no synonyms, and the answer of each that does is held below certainty.
OBJECTION, CONTRADICTED, MOST_IF_CONTRADICTED = 0.02, 0.4, 0.9
RARE_TYPE = 5  # concepts; the confidence in a type that has n of them is at most n / (n + this)

Answers = dict[str, Any]  # columns


@dataclass(frozen=True)
class Experts:
    lexical: LexicalExperts
    embedded: EmbeddingExperts

    def scores(self, terms: pl.DataFrame) -> Scores:
        """Of spelt terms."""
        return next(self.scores_in([terms]))

    def scores_in(self, views: list[pl.DataFrame]) -> Iterator[Scores]:
        """Of the same names in several contexts."""
        of_names = self.embedded.of_names(views[0])
        return (self.lexical.scores(terms) | self.embedded.scores(terms, *of_names) for terms in views)


@dataclass(frozen=True)
class FusedModel:
    experts: Experts
    group_ranker: Ranker
    type_ranker: Ranker
    letters: NDArray[np.float64]
    type_ceilings: NDArray[np.float64]

    @classmethod
    def open(cls, folder: Path, encoder: Callable[[str], Encode], masked: bool = False) -> Self:
        """`encoder` opens one by its name."""
        spelling = Spelling(read_manifest(folder, KIND).get("spelling", Spelling.NORMALISED))
        experts = Experts(LexicalExperts.open(folder, masked, spelling), EmbeddingExperts.open(folder, encoder))
        groups, types = (Ranker.open(folder / f"{name}.safetensors") for name in ("groups", "types"))
        return cls(experts, groups, types, np.load(folder / "letters.npy"), np.load(folder / "type_ceilings.npy"))

    def save(self, folder: Path) -> None:
        self.experts.lexical.save(folder)
        self.experts.embedded.save(folder)
        self.group_ranker.save(folder / "groups.safetensors")
        self.type_ranker.save(folder / "types.safetensors")
        np.save(folder / "letters.npy", self.letters)
        np.save(folder / "type_ceilings.npy", self.type_ceilings)

    def spell(self, terms: pl.DataFrame) -> pl.DataFrame:
        return self.experts.lexical.spell(terms)

    def groups(
        self, terms: pl.DataFrame, scores: Scores, pools: Pools, plausibility: NDArray[Any] | None = None
    ) -> Answers:
        """`predicted_group`, `confidence`, `evidence` and, unless it is given, `plausibility`, for spelt terms."""
        evidence = Evidence.of_groups(terms, scores, pools)
        probabilities = _shared(self.group_ranker.probabilities(evidence.features), evidence.candidates, pools)
        best = probabilities.argmax(1)
        groups = [GROUPS[group] for group in evidence.candidates[np.arange(len(terms)), best].tolist()]

        own = np.maximum(*(evidence.of_chosen(best, f"{expert} share") for expert in ("ngrams", "network_of_name")))
        objects = (own < OBJECTION) & (pools.sizes > 1)
        contradicted = objects & (pools.mean(objects.astype(np.float32)) >= CONTRADICTED)
        confidence = np.minimum(probabilities.max(1), np.where(contradicted, MOST_IF_CONTRADICTED, 1))

        shares = evidence.told(best, ("folded_name", "ngrams", "network", "neighbours"))
        told = list(map(_evidence, groups, shares, pools.sizes.tolist(), contradicted.tolist()))
        if plausibility is None:
            plausibility = self.plausibility(terms, scores)
        return {
            "predicted_group": groups,
            "confidence": confidence * plausibility,
            "evidence": told,
            "plausibility": plausibility,
        }

    def types(self, terms: pl.DataFrame, scores: Scores, pools: Pools, groups: Answers) -> Answers:
        """`predicted_type` and `type_confidence`, given any method's `predicted_group` and `confidence`."""
        numbers = np.array([GROUPS.index(group) for group in groups["predicted_group"]], int)
        evidence = Evidence.of_types(terms, scores, pools, numbers)
        probabilities = self.type_ranker.probabilities(evidence.features, several=True)
        best = evidence.candidates[np.arange(len(terms)), probabilities.argmax(1)]
        confidence = groups["confidence"] * np.minimum(probabilities.max(1), self.type_ceilings[best])
        return {"predicted_type": [TYPES[number] for number in best.tolist()], "type_confidence": confidence}

    def plausibility(self, terms: pl.DataFrame, scores: Scores) -> NDArray[np.float64]:
        """A name whose words are all known, or that has a place in a vocabulary, is a name however it is spelt."""
        places = zip(terms["source_concept"].to_list(), terms["hierarchy"].to_list(), strict=True)
        has_place = np.array(list(map(any, places)), bool)
        words = terms["words"].to_list()
        has_letter = np.array([any(map(str.isalpha, own)) for own in words], bool)
        is_known = (scores.novelty == 0) & has_letter
        doubtful = np.flatnonzero(~has_place & ~is_known)
        plausibility = np.ones(len(terms))
        if len(doubtful):
            letters = LetterModel(self.letters, self.experts.lexical.tables["word"])
            plausibility[doubtful] = letters.plausibility([words[row] for row in doubtful])
        return plausibility


def _evidence(group: str, shares: str, synonyms: int, contradicted: bool) -> str:
    evidence = f"{group} has {shares}"
    if synonyms > 1:
        evidence += f" over {synonyms} synonyms"
    if contradicted:
        evidence += ", which this name contradicts"
    return evidence


def _shared(probabilities: NDArray[np.float64], candidates: Places, pools: Pools) -> NDArray[np.float64]:
    """Synonyms are of one group, so each gets the mean of their probabilities."""
    rows = np.arange(len(candidates))[:, None]
    of_all = np.zeros((len(candidates), len(GROUPS)), np.float32)
    of_all[rows, candidates] = probabilities
    return np.where(pools.sizes[:, None] > 1, pools.mean(of_all)[rows, candidates], probabilities)
