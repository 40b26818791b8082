"""Choose among a term's candidates, or choose none. The two baselines and an ablation answer beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.candidates import FEATURES, GROUP_FEATURES, Candidates
from atomsense.learning.metrics import reported
from atomsense.learning.ranker import Features, Ranker, RankerSettings
from atomsense.runtime.storage import read_manifest, stored

KIND = "concept scorer"
METHODS = SUGGEST, UNGROUPED, EDITORS, NEAREST = (
    "suggest",
    "suggest without the group",
    "synonymy and normalised match",
    "nearest neighbour",
)
LISTED = 10
THRESHOLDS = np.linspace(0.5, 1.01, 103)


@dataclass(frozen=True)
class Scorer:
    ranker: Ranker
    ungrouped: Ranker
    threshold: float  # of the nearest neighbour's cosine
    by_transformer: bool  # whether the neighbours that it learnt from were the transformer's, or by spelling

    @classmethod
    def fit(cls, features: Features, right: NDArray[np.bool_], weights: NDArray[Any], seed: int, **known: Any) -> Self:
        rankers = (
            Ranker.fit(part, right, weights, RankerSettings(), seed) for part in (features, _ungrouped(features))
        )
        cosines = np.nan_to_num(features[..., FEATURES.index("cosine")])
        nearest_right, none_right = right[np.arange(len(right)), cosines.argmax(1)], ~right.any(1)
        scores = [weights @ np.where(cosines.max(1) >= cut, nearest_right, none_right) for cut in THRESHOLDS]
        return cls(*rankers, float(THRESHOLDS[np.argmax(scores)]), **known)  # type: ignore[call-arg, arg-type]

    @classmethod
    def open(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, KIND)
        ranker, ungrouped = (Ranker.open(folder / f"{name}.safetensors") for name in ("ranker", "ungrouped"))
        return cls(ranker, ungrouped, manifest["threshold"], manifest["by_transformer"])

    def save(self, out: Path) -> None:
        with stored(out, KIND, threshold=self.threshold, by_transformer=self.by_transformer) as (folder, _):
            self.ranker.save(folder / "ranker.safetensors")
            self.ungrouped.save(folder / "ungrouped.safetensors")

    def suggestions(self, candidates: Candidates) -> pl.DataFrame:
        """`suggested_concept`, `suggested_name`, `concept_confidence` and `candidates` for each term."""
        ranked = self._ranked(candidates, SUGGEST)
        listed = pl.struct("concept", name="concept_name", confidence=reported(pl.col("score")), reason="reason")
        best = (
            ranked.with_columns(reason=_reason())
            .group_by("row")
            .agg(
                suggested_concept=pl.when(pl.first("accepted")).then(pl.first("concept")),
                suggested_name=pl.when(pl.first("accepted")).then(pl.first("concept_name")),
                concept_confidence=pl.max_horizontal(pl.first("score"), pl.first("new")),
                candidates=listed.head(LISTED),
            )
        )
        answers = _for_each_term(best, candidates.terms)
        return answers.with_columns(
            reported(pl.col("concept_confidence").fill_null(1).clip(0, self.ranker.ceiling)),
            pl.col("candidates").fill_null([]),
        )

    def answers(self, candidates: Candidates, method: str) -> pl.DataFrame:
        """One method's `answer` (null for a new concept), `confidence` and `ranking` for each term."""
        best = (
            self._ranked(candidates, method)
            .group_by("row")
            .agg(
                answer=pl.when(pl.first("accepted")).then(pl.first("concept")),
                confidence=pl.max_horizontal(pl.first("score"), pl.first("new")),
                ranking=pl.col("concept").head(LISTED),
            )
        )
        return _for_each_term(best, candidates.terms).with_columns(pl.col("confidence").fill_null(1))

    def _ranked(self, candidates: Candidates, method: str) -> pl.DataFrame:
        """The candidates, best first, with a `score`, the score of being `new`, and whether one is `accepted`."""
        table = candidates.table
        if method == EDITORS:
            # Of several matches, an editor would take the closest.
            score = 4 * pl.col("synonym") + pl.col("normalised") * (1 + pl.col("exact") + pl.col("size") / 10)
            table = table.with_columns(score=score, new=0.5).filter(pl.col("score") > 0)
        elif method == NEAREST:
            table = table.with_columns(score="cosine", new=self.threshold)
        else:
            features = candidates.features()
            chances = (
                self.ranker.probabilities(features)
                if method == SUGGEST
                else self.ungrouped.probabilities(_ungrouped(features))
            )
            table = table.with_columns(
                score=chances[table["row"], table["place"]], new=1 - chances.sum(1)[table["row"]]
            )
        ranked = table.sort("row", "score", "concept", descending=[False, True, False])
        return ranked.with_columns(accepted=pl.col("score") >= pl.col("new"))


def _ungrouped(features: Features) -> Features:
    return features[..., : -len(GROUP_FEATURES)]


def _for_each_term(found: pl.DataFrame, terms: int) -> pl.DataFrame:
    return pl.DataFrame({"row": np.arange(terms)}).join(found, on="row", how="left", maintain_order="left").drop("row")


def _reason() -> pl.Expr:
    def if_so(name: str, text: str | pl.Expr) -> pl.Expr:
        return pl.when(pl.col(name).cast(pl.Float64) > 0).then(pl.lit(text) if isinstance(text, str) else text)

    likeness = pl.coalesce(
        if_so("exact", "the same name"),
        if_so("normalised", pl.format("the same normalised name as '{}'", "nearest")),
        if_so("normalised_best", "the same normalised name as a synonym"),
        if_so("cosine", pl.format("near '{}' (cosine {})", "nearest", pl.col("cosine").clip(0, 1).round(2))),
        if_so("cosine_best", "near a synonym"),
    )
    group = pl.format("{} has {}%", "group", (100 * pl.col("group_chance")).round().cast(pl.Int64))
    parts = if_so("synonym", "the same source concept"), likeness, if_so("rival", "its source holds it apart"), group
    return pl.concat_str(parts, separator="; ", ignore_nulls=True)
