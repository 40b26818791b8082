"""A semantic-group model with the rest of an editor's verbs."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from atomsense.groups.answering import Answerer, answered
from atomsense.groups.methods import AUDIT_CONFIDENCE, MIN_CONFIDENCE, Method
from atomsense.groups.model import COLUMNS, GroupModel
from atomsense.learning.pools import Pools
from atomsense.release.opening import opened
from atomsense.release.tables import Release

if TYPE_CHECKING:
    from atomsense.concepts.catalogue import Catalogue
    from atomsense.concepts.scorer import Scorer


class EditorModel(GroupModel):
    def suggest(
        self,
        terms: Any,
        release: str | PathLike[str],
        min_confidence: float = MIN_CONFIDENCE,
        column: str | None = None,
    ) -> Any:
        """Add what `predict` does, and `suggested_concept`, `suggested_name`, `concept_confidence` and `candidates`.

        The concept is one of `release`, an ingested folder or RRF, and is null if the term seems to be a new one.
        """
        with opened(Path(release)) as existing:
            return answered(terms, self.suggester(existing, min_confidence), column)

    def suggester(self, release: Release, min_confidence: float) -> Answerer:
        from atomsense.concepts.candidates import Candidates

        catalogue = self.catalogue(release)

        def answer(terms: pl.DataFrame, pools: Pools) -> pl.DataFrame:
            groups = self._decided(Method.FUSED, min_confidence, terms, pools)
            found = self.scorer.suggestions(Candidates.find(terms, pools, groups["chances"].to_numpy(), catalogue))
            in_doubt = pl.col("needs_review") | (pl.col("concept_confidence") < min_confidence)
            return groups.select(COLUMNS).hstack(found).with_columns(needs_review=in_doubt)

        return answer

    def concept_outcomes(self, atoms: pl.DataFrame, release: Release, earlier: Release) -> pl.DataFrame:
        """How `suggest` and its baselines do on new atoms of `release` that have the `chances` of the groups."""
        from atomsense.concepts.evaluation import outcomes, with_earlier_concepts

        return outcomes(with_earlier_concepts(atoms, release, earlier), self.catalogue(earlier), self.scorer)

    @staticmethod
    def audit(release: str | PathLike[str], min_confidence: float = AUDIT_CONFIDENCE) -> Any:
        """The concepts of a release whose group is probably wrong, surest first. No trained model takes part."""
        from atomsense.groups.audit import audit

        with opened(Path(release)) as existing:
            return audit(existing, min_confidence, seed=0).to_pandas()

    @cached_property
    def scorer(self) -> "Scorer":
        from atomsense.concepts.scorer import Scorer

        self._fused()
        return Scorer.open(self.folder / "scorer")

    def catalogue(self, release: Release) -> "Catalogue":
        from atomsense.concepts.catalogue import Catalogue

        return Catalogue.of(release, self.encoders.transformer if self.scorer.by_transformer else None)


def with_readable_candidates(answers: pl.DataFrame, most: int) -> pl.DataFrame:
    """The first few `candidates` as lines of text."""
    concept, name, confidence, reason = map(pl.element().struct.field, ("concept", "name", "confidence", "reason"))
    line = pl.format("{} {} ({}): {}", concept, name, confidence.round(2), reason)
    return answers.with_columns(pl.col("candidates").list.head(most).list.eval(line).list.join("\n"))
