"""The release report: one HTML page that needs nothing else, with the verdict first."""

from dataclasses import dataclass
from importlib.resources import files
from io import StringIO
from typing import Any

import polars as pl
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from atomsense.groups.evaluation import Slice, is_right
from atomsense.groups.methods import DEFAULT_METHOD
from atomsense.pipeline.report import plots, tables
from atomsense.pipeline.report.figures import headline, subsets

TARGETS = (0.95, 0.98, 0.99)
WORST, EXAMPLES, FEWEST_ATOMS = 5, 3, 10
CONFIDENCE = pl.col(f"{DEFAULT_METHOD} confidence")


@dataclass(frozen=True)
class Contents:
    release: str
    sample: float
    encoders: dict[str, str]
    verdicts: list[Any]
    scored: dict[str, pl.DataFrame]  # predictions by pair; the page is about the last
    slices: dict[str, Slice]
    suggestions: list[dict[str, Any]]  # by method, for the last pair
    studies: dict[str, pl.DataFrame]
    senses: pl.DataFrame
    findings: dict[str, list[dict[str, Any]]]
    mixes: dict[str, pl.Series]  # the groups of a set of atoms


def render(contents: Contents) -> str:
    pair, predictions = list(contents.scored.items())[-1]
    atoms = predictions.filter(view="as given")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["percent"] = lambda value, digits=1: "\u2013" if value is None else f"{value:.{digits}%}"
    environment.filters["count"] = "{:,}".format
    page = environment.from_string((files("atomsense.pipeline.report") / "release.html").read_text("utf-8"))
    return page.render(
        **vars(contents),
        pair=pair,
        atoms=len(atoms),
        default=DEFAULT_METHOD.value,
        methods={label: headline(rows, contents.slices) for label, rows in reversed(contents.scored.items())},
        answers={
            label: tables.by_answer(rows).rows_by_key("answer", named=True, unique=True)
            for label, rows in subsets(predictions, contents.slices).items()
        },
        steps=tables.by_step(atoms).to_dicts(),
        curves=[_svg(plots.delta_curve(atoms, pair)), _svg(plots.reliability(atoms, pair))],
        acceptance=[acceptance(atoms, target) for target in TARGETS],
        worst={column: worst(atoms, column) for column in ("group", "source")},
        sense_rows=contents.senses.to_dicts(),
        shares={name: dict(groups.value_counts(normalize=True).rows()) for name, groups in contents.mixes.items()},
    )


def acceptance(atoms: pl.DataFrame, target: float) -> dict[str, Any]:
    """The most atoms that some threshold accepts at the target accuracy, and what `target` as a threshold gives."""
    levels = atoms.group_by(threshold=CONFIDENCE).agg(atoms=pl.len(), right=is_right(DEFAULT_METHOD).sum())
    accepted = levels.sort("threshold", descending=True).with_columns(pl.col("atoms", "right").cum_sum())
    accepted = accepted.with_columns(accuracy=pl.col("right") / pl.col("atoms"), share=pl.col("atoms") / len(atoms))
    best, plain = (accepted.filter(pl.col(column) >= target).tail(1).to_dicts() for column in ("accuracy", "threshold"))
    return {"target": target, "best": best[0] if best else None, "plain": plain[0] if plain else None}


def worst(atoms: pl.DataFrame, column: str) -> list[dict[str, Any]]:
    """The least accurate groups or sources, each with its most confident errors, one for each concept."""
    right = is_right(DEFAULT_METHOD)
    example = pl.struct("name", truth="group", predicted=DEFAULT_METHOD.value).filter(
        ~right, pl.struct("concept", right).is_first_distinct()
    )
    ranked = atoms.sort(CONFIDENCE, "aui", descending=True).group_by(label=column)
    scores = ranked.agg(atoms=pl.len(), accuracy=right.mean(), examples=example.head(EXAMPLES))
    return (
        scores.filter(pl.col("atoms") >= FEWEST_ATOMS, pl.col("accuracy") < 1)
        .sort("accuracy", "label")
        .head(WORST)
        .to_dicts()
    )


def _svg(figure: Figure) -> Markup:
    drawing = StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "atomsense"}):
        figure.savefig(drawing, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return Markup(drawing.getvalue()[drawing.getvalue().index("<svg") :])
