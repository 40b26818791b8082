"""What the release report says about each model, and about the groups of new atoms."""

from dataclasses import dataclass
from io import StringIO
from typing import Any

import polars as pl
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from atomsense.groups.methods import DEFAULT_METHOD, MIN_CONFIDENCE
from atomsense.groups.settings import Slice
from atomsense.pipeline.promotion.figures import figures, weakest
from atomsense.pipeline.promotion.record import Version
from atomsense.pipeline.promotion.scoring import KINDS, is_right
from atomsense.pipeline.promotion.verdict import Verdict
from atomsense.pipeline.report import plots, tables
from atomsense.pipeline.report.figures import headline, subsets
from atomsense.pipeline.report.standing import standing
from atomsense.pipeline.tracking.descriptions import PURPOSES

THRESHOLDS = (0.5, 0.8, 0.9, MIN_CONFIDENCE, 0.98, 0.99)


@dataclass(frozen=True)
class Judged:
    """A version as the gates saw it."""

    verdict: Verdict
    standing: dict[str, Any]
    purpose: str
    tests: dict[str, dict[str, Any]]  # figures and test set, by kind of answer
    weakest: list[dict[str, Any]]  # sources, or for senses ambiguous terms

    @classmethod
    def of(cls, version: Version, verdict: Verdict) -> "Judged":
        answers = {kind: version.answers.filter(kind=kind) for kind in KINDS[version.name]}
        tests = {
            kind: figures(own) | {"on": version.facts["test_sets"][kind]} for kind, own in answers.items() if len(own)
        }
        now = standing(version.name, version.number, verdict.passed, verdict.advice)
        main = answers[KINDS[version.name][0]]
        return cls(verdict, now, PURPOSES[version.name], tests, weakest(main, "source", fewest=1))


def group_results(scored: dict[str, pl.DataFrame], slices: dict[str, Slice], new_atoms: int | None) -> dict[str, Any]:
    """`scored` has the predictions of each pair, and `new_atoms` counts those that the last pair's were drawn from."""
    pair, predictions = list(scored.items())[-1]
    atoms = predictions.filter(view="as given")
    newest_first = dict(reversed(scored.items()))
    answers = _as_answers(atoms)
    baselines = (plots.step_bars, plots.delta_curve) if tables.has_baselines(atoms) else ()
    return {
        "pair": pair,
        "tested": len(atoms),
        "new_atoms": new_atoms,
        "accuracy": answers["right"].mean(),
        "methods": {label: headline(rows, slices) for label, rows in newest_first.items()},
        "types": {label: _by_answer(rows.filter(view="as given"))["type"] for label, rows in newest_first.items()},
        "answers": {label: _by_answer(rows) for label, rows in subsets(predictions, slices).items()},
        "acceptance": [acceptance(answers, threshold, new_atoms or len(atoms)) for threshold in THRESHOLDS],
        "weakest": {column: weakest(answers, column) for column in ("source", "group")},
        "reliability": _svg(plots.reliability(atoms, pair)),
        "baselines": [_svg(plot(atoms, pair)) for plot in baselines],
    }


def acceptance(answers: pl.DataFrame, threshold: float, population: int) -> dict[str, Any]:
    """What a threshold would accept of the `population` that the answers are a uniform sample of."""
    right = answers.filter(pl.col("confidence") >= threshold)["right"]
    scale = population / len(answers)
    return {
        "threshold": threshold,
        "is_default": threshold == MIN_CONFIDENCE,
        "share": len(right) / len(answers),
        "accuracy": right.mean(),
        "accepted": _about(len(right), scale),
        "wrong": _about(int((~right).sum()), scale),
        "left": _about(len(answers) - len(right), scale),
    }


def _about(counted: int, scale: float) -> int:
    """An estimate from a sample gets three digits."""
    return counted if scale == 1 else round(float(f"{counted * scale:.3g}"))


def _as_answers(atoms: pl.DataFrame) -> pl.DataFrame:
    """The default method's predictions, in the columns of `promotion.scoring`."""
    given = {"answer": DEFAULT_METHOD.value, "confidence": f"{DEFAULT_METHOD} confidence"}
    rows = atoms.select("concept", "source", "group", case="aui", shown="name", truth=pl.concat_list("group"), **given)
    return rows.with_columns(right=is_right())


def _by_answer(atoms: pl.DataFrame) -> dict[str, Any]:
    return tables.by_answer(atoms).rows_by_key("answer", named=True, unique=True)


def _svg(figure: Figure) -> Markup:
    drawing = StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "atomsense"}):
        figure.savefig(drawing, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return Markup(drawing.getvalue()[drawing.getvalue().index("<svg") :])
