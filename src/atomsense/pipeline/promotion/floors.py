"""The least accuracy of types, suggested concepts, mentions and flags, which needs no champion to compare with."""

import polars as pl
from scipy.special import bdtr

from atomsense.pipeline.promotion.figures import figures
from atomsense.pipeline.promotion.scoring import CONCEPTS, FLAGS, MENTIONS, TYPES
from atomsense.pipeline.promotion.settings import Gates
from atomsense.pipeline.promotion.verdict import Gate

SETTINGS = {
    TYPES: "min_type_accuracy",
    CONCEPTS: "min_concept_accuracy",
    MENTIONS: "min_mention_accuracy",
    FLAGS: "min_flag_accuracy",
}
STEPS = {
    TYPES: "Check the release's MRSTY, and the settings under `fused`.",
    CONCEPTS: "Check the settings under `suggest` and `names`.",
    MENTIONS: "Check `senses.min_confidence`, and that `senses.corpus` and `senses.annotations` fit the release.",
    FLAGS: "See what changed in assertions/cues.toml.",
}


def floor_gate(answers: pl.DataFrame, kind: str, limits: Gates, name: str) -> Gate:
    """Accuracy alone would not do: seven names in ten are of a new concept, so suggesting nothing is 70% right.

    So half the floor must also be reached on the cases that need another answer than the commonest.
    """
    if answers.is_empty():
        return Gate.not_measured(name, "there are no labelled cases")
    setting = SETTINGS[kind]
    floor = getattr(limits, setting)
    accuracy = figures(answers)["accuracy"]
    figure = f"{accuracy:.2%} of {len(answers):,}"
    passed = accuracy >= floor
    others = _without_commonest(answers)
    if len(others):
        figure += f"; {figures(others)['accuracy']:.2%} of the {len(others):,} whose answer is not the commonest"
        passed = passed and not _falls_short(others["right"], floor / 2, limits.significance)
    needed = f"at least {100 * floor:g}%; {50 * floor:g}%"
    advice = f"Its {kind} are wrong too often. {STEPS[kind]} If no better is to be had, lower `gates.{setting}`."
    return Gate.measured(name, passed, figure, needed, advice)


def _falls_short(right: pl.Series, target: float, significance: float) -> bool:
    """These cases may be few, so chance is allowed for, but never so far that none need be right."""
    if not right.any():
        return target > 0
    return bool(bdtr(right.sum(), len(right), target) < significance)


def _without_commonest(answers: pl.DataFrame) -> pl.DataFrame:
    """The commonest right answer may be to give none. Of several, it is the one that the model has right most often."""
    truth = pl.col("truth")
    # With a null for "no answer", each case has a row for each of its right answers.
    wanted = answers.with_row_index("row").with_columns(pl.when(truth.list.len() > 0).then(truth)).explode("truth")
    by_answer = wanted.group_by("truth").agg("row", cases=pl.len(), right=pl.sum("right"))
    commonest = by_answer.sort("cases", "right", "truth")["row"][-1]
    return answers.filter(~pl.int_range(pl.len()).is_in(commonest.implode()))
