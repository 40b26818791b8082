"""The whole predictor, as one folder: tables, networks, encoders, calibration and the fused model."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.encoders.encoders import Encoders
from atomsense.errors import InputError
from atomsense.groups.answering import Answerer, answered
from atomsense.groups.evaluation import judged, with_fused
from atomsense.groups.fused.model import Fusion
from atomsense.groups.methods import DEFAULT_METHOD, MIN_CONFIDENCE, Method
from atomsense.groups.paper.calibration import Calibration
from atomsense.groups.paper.classifier import Classifier
from atomsense.groups.paper.panel import Panel
from atomsense.groups.paper.waterfall import Waterfall
from atomsense.learning.metrics import reported
from atomsense.learning.pools import Pools
from atomsense.release.semantic_types import TYPE_NAMES
from atomsense.runtime.kinds import GROUPS_MODEL, MODEL_KINDS
from atomsense.runtime.storage import read_manifest

COLUMNS = ("predicted_group", "confidence", "predicted_type", "type_confidence", "needs_review", "evidence")


class GroupModel:
    """Predicts semantic groups and types. With `embeddings`, strings that are stored there are not encoded again."""

    def __init__(self, folder: Path, embeddings: Path | None = None) -> None:
        self.folder, self.manifest = folder, read_manifest(folder, MODEL_KINDS[GROUPS_MODEL])
        waterfall, self.encoders = Waterfall(folder / "waterfall"), Encoders.open(folder, embeddings)
        self.panel = Panel(waterfall, Classifier(folder / "network"), self.encoders)
        # Format 1 has only the paper's methods.
        self.fusion = Fusion.open(folder / "fusion", waterfall, self.encoders) if self.manifest["format"] > 1 else None

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.open(self.folder / "calibration", self.panel.waterfall.order)

    def predict(
        self, terms: Any, method: str | None = None, min_confidence: float = MIN_CONFIDENCE, column: str | None = None
    ) -> Any:
        """Add `predicted_group`, `confidence`, `predicted_type`, `type_confidence`, `needs_review` and `evidence`.

        `terms` is a list of names or of dicts, or a data frame with `name` and optionally `source`,
        `source_concept` and `hierarchy`. A polars frame gives a polars frame, and all else a pandas one.
        Terms of one source concept help each other, so give them in one call. The default `method` is `fused`.
        `column` is the header of the names, if it is not `name`.
        """
        return answered(terms, self.predictor(method, min_confidence), column)

    def predictor(self, method: str | None, min_confidence: float) -> Answerer:
        decide = partial(self._decided, self._method(method), min_confidence)
        return lambda terms, pools: decide(terms, pools).select(COLUMNS)

    def rules(self) -> pl.DataFrame:
        """The rules that step 5 of the waterfall mined."""
        return self.panel.waterfall.rules()

    def outcomes(self, atoms: pl.DataFrame) -> pl.DataFrame:
        """Every method's answers for labelled atoms, under each view."""
        return with_fused(judged(self.panel.outcomes(atoms), self.calibration), self._fused().outcomes(atoms))

    def _method(self, method: str | None) -> Method:
        if method is not None and method not in list(Method):
            raise InputError(f"There is no method {method!r}. Choose from {', '.join(Method)}.")
        if method == Method.FUSED:
            self._fused()
        return Method(method or (DEFAULT_METHOD if self.fusion else Method.ATOM_HYBRID))

    def _fused(self) -> Fusion:
        if self.fusion is None:
            raise InputError(f"{self.folder}: atomsense 0.1 trained this model, without `fused`. Train it again.")
        return self.fusion

    def _decided(self, method: Method, min_confidence: float, terms: pl.DataFrame, pools: Pools) -> pl.DataFrame:
        paper = self.panel.opinions(terms, ask_network=method not in (Method.WATERFALL, Method.FUSED))
        opinions = self.fusion.experts.opinions(terms, encode=method != Method.WATERFALL) if self.fusion else {}
        if method == Method.FUSED:
            agree = pl.col("predicted_group") == paper["waterfall"]
            joint = pl.when(agree).then(pl.lit("; also ")).otherwise(pl.lit("; outweighs "))
            groups = (
                self._fused()
                .groups(terms, opinions, pools)
                .with_columns(
                    confidence=pl.col("confidence") * paper["plausibility"],
                    evidence=pl.concat_str("evidence", joint, paper["waterfall_evidence"]),
                )
            )
        else:
            groups = self.calibration.decide(paper, method)
        untyped = {"predicted_type": pl.lit(None, pl.String), "type_confidence": pl.lit(None, pl.Float64)}
        types = self.fusion.types(terms, opinions, pools, groups).to_dict() if self.fusion else untyped
        doubt = pl.when(paper["plausibility"] < 0.5).then(pl.lit("the name is not spelt like any term"))
        named = pl.format(
            "{} is {}", "predicted_type", pl.col("predicted_type").replace_strict(TYPE_NAMES, default=None)
        )
        return groups.with_columns(**types).with_columns(
            reported(pl.col("confidence", "type_confidence")),
            needs_review=reported(pl.col("confidence")) < min_confidence,
            evidence=pl.concat_str("evidence", named, doubt, separator="; ", ignore_nulls=True),
        )
