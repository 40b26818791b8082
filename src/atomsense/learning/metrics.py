"""Accuracy, calibration and significance, on plain arrays."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

CALIBRATION_BINS = 10


def reported(confidence: pl.Expr) -> pl.Expr:
    """Four decimals, rounded down so that no doubtful answer claims certainty."""
    return ((confidence * 10_000 + 1e-6).floor() / 10_000).round(4)


def rounded_down(confidence: NDArray[np.float64]) -> NDArray[np.float64]:
    """As `reported`, for an array."""
    return np.asarray(np.floor(confidence * 10_000 + 1e-6) / 10_000)


def per_class(truth: pl.Series, predicted: pl.Series) -> pl.DataFrame:
    """Atoms, precision, recall and F1 of each class that occurs in `truth`."""
    pairs = pl.DataFrame({"label": truth, "predicted": predicted})
    chosen = pairs.group_by(label="predicted").agg(chosen=pl.len())
    right = (pl.col("label") == pl.col("predicted")).sum()
    return (
        pairs.group_by("label")
        .agg(atoms=pl.len(), right=right)
        .join(chosen, on="label", how="left")
        .fill_null(0)
        .select(
            "label",
            "atoms",
            precision=(pl.col("right") / pl.col("chosen")).fill_nan(0),
            recall=pl.col("right") / pl.col("atoms"),
            f1=2 * pl.col("right") / (pl.col("atoms") + pl.col("chosen")),
        )
        .sort("label")
    )


def macro_f1(truth: pl.Series, predicted: pl.Series) -> float:
    return float(per_class(truth, predicted)["f1"].to_numpy().mean())


def calibration_error(confidence: ArrayLike, right: ArrayLike) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal width weighted by their size."""
    confidence = np.asarray(confidence, float)
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - np.asarray(right, float))).sum() / len(bins))


def bootstrap_interval(right: ArrayLike, cases: ArrayLike, resamples: int = 2000) -> tuple[float, float]:
    """A 95% interval for accuracy, by resampling clusters with their numbers of right answers and of cases."""
    right, cases = np.asarray(right), np.asarray(cases)
    picks = np.random.default_rng(0).integers(len(cases), size=(resamples, len(cases)))
    low, high = np.quantile(right[picks].sum(1) / cases[picks].sum(1), [0.025, 0.975])
    return float(low), float(high)


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """P-values adjusted so that the chance of any false alarm among them stays at the level of one test."""
    values = np.asarray(p_values, float)
    order = values.argsort()
    adjusted = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.asarray(np.minimum(adjusted, 1)[order.argsort()])


def mcnemar_one_sided(won: int, lost: int) -> float:
    """The chance of winning this few of the disputed cases, if both methods are equally good."""
    from scipy.stats import binom

    return float(binom.cdf(won, won + lost, 0.5))


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the numbers of cases that just one of two methods got right."""
    return min(1.0, 2 * mcnemar_one_sided(*sorted((only_first, only_second))))
