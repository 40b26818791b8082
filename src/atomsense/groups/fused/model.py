"""The experts and the two rankers that weigh them, as one model of groups and types."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from atomsense.encoders.encoders import Encoders
from atomsense.groups.fused.embedded import EmbeddingExperts, no_opinions
from atomsense.groups.fused.evidence import Evidence, Opinions
from atomsense.groups.fused.lexical import LexicalExperts
from atomsense.groups.paper.waterfall import Waterfall
from atomsense.learning.pools import Pools
from atomsense.learning.ranker import Ranker
from atomsense.learning.terms import VIEWS, viewed
from atomsense.release.semantic_types import GROUPS, TYPES, group_numbers
from atomsense.runtime.storage import read_manifest

KIND = "fused model"


@dataclass(frozen=True)
class Experts:
    lexical: LexicalExperts
    embedded: EmbeddingExperts
    encoders: Encoders

    def opinions(self, terms: pl.DataFrame, encode: bool = True) -> Opinions:
        embedded = self.embedded.opinions(terms, self.encoders) if encode else no_opinions(len(terms))
        return self.lexical.opinions(terms) | embedded


@dataclass(frozen=True)
class Fusion:
    experts: Experts
    group_ranker: Ranker
    type_ranker: Ranker

    @classmethod
    def open(cls, folder: Path, waterfall: Waterfall, encoders: Encoders) -> Self:
        read_manifest(folder, KIND)
        experts = Experts(LexicalExperts.open(folder, waterfall.tables), EmbeddingExperts.open(folder), encoders)
        return cls(experts, Ranker.open(folder / "groups.safetensors"), Ranker.open(folder / "types.safetensors"))

    def save(self, folder: Path) -> None:
        self.experts.lexical.save(folder)
        self.experts.embedded.save(folder)
        self.group_ranker.save(folder / "groups.safetensors")
        self.type_ranker.save(folder / "types.safetensors")

    def groups(self, terms: pl.DataFrame, opinions: Opinions, pools: Pools) -> pl.DataFrame:
        """`predicted_group`, `confidence`, `evidence`, and the `chances` of all groups."""
        evidence = Evidence.of_groups(terms, opinions, pools)
        chances = self.group_ranker.probabilities(evidence.features)
        best, of_all = chances.argmax(1), np.zeros((len(terms), len(GROUPS)))
        np.put_along_axis(of_all, evidence.candidates, chances, 1)
        answers = {
            "predicted_group": pl.Series(GROUPS).gather(evidence.candidates[np.arange(len(terms)), best]),
            "confidence": chances.max(1),
            "evidence": evidence.told(best, ("ngrams", "network", "neighbours")),
            "chances": of_all,
        }
        synonyms = pl.when(pl.Series(pools.sizes > 1)).then(pl.format(" over {} synonyms", pl.Series(pools.sizes)))
        told = pl.format("{} has {}{}", "predicted_group", "evidence", synonyms.fill_null(""))
        return pl.DataFrame(answers).with_columns(evidence=told)

    def types(self, terms: pl.DataFrame, opinions: Opinions, pools: Pools, groups: pl.DataFrame) -> pl.DataFrame:
        """`predicted_type` and `type_confidence`, given any method's `predicted_group` and `confidence`."""
        evidence = Evidence.of_types(terms, opinions, pools, group_numbers(groups["predicted_group"]))
        chances = self.type_ranker.probabilities(evidence.features, several=True)
        best = evidence.candidates[np.arange(len(terms)), chances.argmax(1)]
        return pl.DataFrame(
            {"predicted_type": pl.Series(TYPES).gather(best), "type_confidence": groups["confidence"] * chances.max(1)}
        )

    def outcomes(self, atoms: pl.DataFrame) -> pl.DataFrame:
        """Answers for labelled atoms under each view, with and without their synonyms."""
        found, all_pools = [], Pools.of(atoms)
        for rows in all_pools.chunks():
            for view in VIEWS:
                terms = viewed(atoms[rows], view)
                opinions, pools = self.experts.opinions(terms), Pools.of(terms)
                groups, alone = (self.groups(terms, opinions, among) for among in (pools, Pools.apart(terms)))
                types = self.types(terms, opinions, pools, groups)
                columns: dict[str, pl.Expr | pl.Series] = {
                    "view": pl.lit(view),
                    "fused": groups["predicted_group"],
                    "fused confidence": groups["confidence"],
                    "chances": groups["chances"],
                    "unpooled": alone["predicted_group"],
                    "unpooled confidence": alone["confidence"],
                    "type": types["predicted_type"],
                    "type confidence": types["type_confidence"],
                    "type right": pl.col("types").list.contains(types["predicted_type"]),
                }
                found.append(terms.select("aui", "group", **columns))
        return pl.concat(found)
