"""Every method's answers on labelled atoms, and the figures that sum them up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from atomsense.groups.methods import PAPER_METHODS, Method
from atomsense.groups.paper.calibration import Calibration
from atomsense.learning.metrics import calibration_error, macro_f1


@dataclass(frozen=True)
class Slice:
    """Atoms that are also scored on their own, with their hierarchy withheld."""

    source: str
    code_prefix: str = ""

    def of(self, predictions: pl.DataFrame) -> pl.DataFrame:
        in_slice = pl.col("code").fill_null("").str.starts_with(self.code_prefix)
        return predictions.filter(in_slice, view="no hierarchy", source=self.source.upper())


def judged(outcomes: pl.DataFrame, calibration: Calibration) -> pl.DataFrame:
    """Add each of the paper's methods' group, under the method's name, and its confidence."""
    columns = []
    for method in PAPER_METHODS:
        answers = calibration.decide(outcomes, method)
        columns += [answers["predicted_group"].alias(method), answers["confidence"].alias(f"{method} confidence")]
    return outcomes.with_columns(columns)


def with_fused(outcomes: pl.DataFrame, fused: pl.DataFrame) -> pl.DataFrame:
    """The atoms that both have, with the answers of both."""
    doubted = pl.col("fused confidence", "unpooled confidence", "type confidence") * pl.col("plausibility")
    return outcomes.join(fused, on=["aui", "view", "group"], maintain_order="left").with_columns(doubted)


def cross_fitted(
    outcomes: pl.DataFrame, calibrate: Callable[[pl.DataFrame], Calibration], in_first: pl.Series
) -> pl.DataFrame:
    """Judge each half of the concepts with a calibration that saw only the other half."""
    first, second = outcomes.filter(in_first), outcomes.filter(~in_first)
    return pl.concat([judged(first, calibrate(second)), judged(second, calibrate(first))])


def is_right(method: str) -> pl.Expr:
    return pl.col(method) == pl.col("group")


def summarise(predictions: pl.DataFrame) -> dict[str, Any]:
    figures: dict[str, Any] = {"atoms": len(predictions)}
    for method in Method if len(predictions) else ():
        right = predictions.select(is_right(method)).to_series().to_numpy()
        figures[method.value] = {
            "accuracy": round(float(right.mean()), 5),
            "macro_f1": round(macro_f1(predictions["group"], predictions[method]), 5),
            "calibration_error": round(calibration_error(predictions[f"{method} confidence"].to_numpy(), right), 5),
        }
    return figures
