"""The whole predictor, as one folder: tables, network, encoders and calibration."""

from pathlib import Path
from typing import Any

import polars as pl

from atomsense.embeddings.encoders import Encoders
from atomsense.errors import InputError
from atomsense.formats.headers import find_fields
from atomsense.groups.calibration import Calibration
from atomsense.groups.classifier import Classifier
from atomsense.groups.methods import DEFAULT_METHOD, MIN_CONFIDENCE, Method
from atomsense.groups.opinions import Panel
from atomsense.groups.terms import tidy
from atomsense.groups.waterfall import Waterfall
from atomsense.kinds import GROUPS_MODEL, MODEL_KINDS
from atomsense.metrics import reported
from atomsense.storage import read_manifest
from atomsense.tables import as_frame, extended

ROWS_AT_ONCE = 50_000


class GroupModel:
    """Predicts semantic groups. With `embeddings`, strings that are stored there are not encoded again."""

    def __init__(self, folder: Path, embeddings: Path | None = None) -> None:
        self.manifest = read_manifest(folder, MODEL_KINDS[GROUPS_MODEL])
        waterfall = Waterfall(folder / "waterfall")
        self.panel = Panel(waterfall, Classifier(folder / "network"), Encoders.open(folder, embeddings))
        self.calibration = Calibration.open(folder / "calibration", waterfall.order)

    def predict(
        self,
        terms: Any,
        method: str = DEFAULT_METHOD,
        min_confidence: float = MIN_CONFIDENCE,
        column: str | None = None,
    ) -> Any:
        """Add `predicted_group`, `confidence`, `needs_review` and `evidence` to terms.

        `terms` is a list of names or of dicts, or a data frame with `name` and optionally `source`,
        `source_concept` and `hierarchy`. A polars frame gives a polars frame, and all else a pandas one.
        `column` is the header of the names, if it is not `name`.
        """
        if method not in list(Method):
            raise InputError(f"There is no method {method!r}. Choose from {', '.join(Method)}.")
        frame = as_frame(terms, "name")
        places = find_fields([str(header) for header in frame.columns], "The terms", column)
        if isinstance(frame, pl.DataFrame):
            fields = frame.select(**{field: pl.nth(place) for field, place in places.items()})
        else:
            # Whole numbers that pandas holds as floats, beside a missing value, must not gain a ".0".
            texts = {field: frame.iloc[:, place].convert_dtypes().astype("string") for field, place in places.items()}
            fields = pl.DataFrame({field: pl.from_pandas(text) for field, text in texts.items()})
        return extended(frame, self._answers(fields, Method(method), min_confidence))

    def rules(self) -> pl.DataFrame:
        """The rules that step 5 of the waterfall mined."""
        return self.panel.waterfall.rules()

    def _answers(self, terms: pl.DataFrame, method: Method, min_confidence: float) -> pl.DataFrame:
        terms = tidy(terms).with_row_index("place")
        named = terms.drop_nulls("name")
        chunks = list(named.iter_slices(ROWS_AT_ONCE)) or [named]
        decided = pl.concat(self._decided(chunk, method) for chunk in chunks)
        confidence = reported(pl.col("confidence"))
        answers = terms.join(decided.with_columns(named["place"]), on="place", how="left", maintain_order="left")
        return answers.select(
            "predicted_group",
            confidence,
            needs_review=(confidence < min_confidence).fill_null(True),
            evidence=pl.col("evidence").fill_null("the name is empty"),
        )

    def _decided(self, terms: pl.DataFrame, method: Method) -> pl.DataFrame:
        opinions = self.panel.opinions(terms, ask_network=method != Method.WATERFALL)
        doubt = pl.when(opinions["plausibility"] < 0.5).then(pl.lit("the name is not spelt like any term"))
        evidence = pl.concat_str("evidence", doubt, separator="; ", ignore_nulls=True)
        return self.calibration.decide(opinions, method).with_columns(evidence)
