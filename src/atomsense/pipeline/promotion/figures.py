"""Figures of a model's scored answers."""

from typing import Any

import numpy as np
import polars as pl

from atomsense.learning.metrics import calibration_error

WORST = 5
EXAMPLES = 3
FEWEST_CASES = 10


def figures(answers: pl.DataFrame) -> dict[str, Any]:
    """Answers without a confidence, such as flags, have no calibration error."""
    sure = answers.drop_nulls("confidence")
    error = calibration_error(sure["confidence"], sure["right"]) if len(sure) else None
    return {"cases": len(answers), "accuracy": answers["right"].mean(), "calibration_error": error}


def calibration_noise(confidence: pl.Series) -> float:
    """The error that this many perfectly calibrated answers stay under, 99 times in 100."""
    values = confidence.to_numpy()
    rng = np.random.default_rng(0)
    return float(np.quantile([calibration_error(values, rng.random(len(values)) < values) for _ in range(300)], 0.99))


def weakest(answers: pl.DataFrame, by: str, fewest: int = FEWEST_CASES) -> list[dict[str, Any]]:
    """The parts with the most errors, each with its most confident ones, one for each concept."""
    right = pl.col("right")
    example = pl.struct("shown", "truth", "answer").filter(~right, pl.struct("concept", right).is_first_distinct())
    ranked = answers.drop_nulls(by).sort("confidence", "case", descending=True, nulls_last=True).group_by(label=by)
    parts = ranked.agg(cases=pl.len(), errors=(~right).sum(), accuracy=right.mean(), examples=example.head(EXAMPLES))
    parts = parts.with_columns(all_errors=pl.sum("errors")).filter(pl.col("cases") >= fewest, pl.col("errors") > 0)
    return parts.sort("errors", "label", descending=[True, False]).head(WORST).to_dicts()
