"""Pictures of an evaluation, and the data behind DVC's plots."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from atomsense.groups.evaluation import is_right, methods_in
from atomsense.groups.methods import DEFAULT_METHOD
from atomsense.groups.paper.calibration import DELTA_BINS
from atomsense.pipeline.report.tables import by_delta, by_step, has_baselines
from atomsense.release.semantic_types import GROUPS

RELIABILITY_EDGES = [0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
FEWEST_IN_BIN = 20


def write_plots(atoms: pl.DataFrame, title: str, folder: Path) -> None:
    write_empty_plots(folder)
    reliability(atoms, title).savefig(folder / "reliability.png")
    confusion(atoms, title).savefig(folder / "confusion.png")
    if has_baselines(atoms):
        by_delta(atoms).write_csv(folder / "delta.csv")
        named_steps(atoms).drop_nulls().write_csv(folder / "steps.csv")
        delta_curve(atoms, title).savefig(folder / "delta.png")
        step_bars(atoms, title).savefig(folder / "steps.png")


def write_empty_plots(folder: Path) -> None:
    """The plots of dvc.yaml name these files, also when their methods are switched off."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, first in (("delta", "delta"), ("steps", "step")):
        (folder / f"{name}.csv").write_text(f"{first},coverage,accuracy\n")


def named_steps(atoms: pl.DataFrame) -> pl.DataFrame:
    return by_step(atoms).with_columns(step=pl.format("{} {}", "step", pl.col("name").str.replace("_", " ")))


def step_bars(atoms: pl.DataFrame, title: str) -> Figure:
    steps = named_steps(atoms)
    figure = Figure((7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(steps["step"].to_list(), steps["coverage"], color="#8db9e2")
    axes.bar_label(
        bars, ["no atom" if share is None else f"{share:.1%} right" for share in steps["accuracy"]], padding=4
    )
    axes.set(title=f"Waterfall steps, {title}", xlabel="share of atoms that the step decides")
    axes.margins(x=0.25)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def delta_curve(atoms: pl.DataFrame, title: str) -> Figure:
    bins = by_delta(atoms)
    figure = Figure((7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.bar(bins["delta"], bins["coverage"], 0.94, align="edge", color="#c9d6e3", label="share of atoms")
    axes.plot(bins["delta"] + 0.5, bins["accuracy"], "o-", color="#1f5f99", label="accuracy")
    axes.set(xlabel=f"delta: the gap between the top two logits (the last bin is {DELTA_BINS - 1} and over)")
    axes.set(title=f"Network accuracy by delta, {title}", xlim=(0, DELTA_BINS), ylim=(0, 1.03))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="center right", frameon=False)
    return figure


def reliability(atoms: pl.DataFrame, title: str) -> Figure:
    figure = Figure((7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="#999999", linestyle=":", label="perfect")
    for method in methods_in(atoms):
        confidence = pl.col(f"{method} confidence")
        bins = atoms.group_by(bin=pl.sum_horizontal(confidence > edge for edge in RELIABILITY_EDGES)).agg(
            pl.len(), x=confidence.mean(), y=is_right(method).mean()
        )
        points = bins.filter(pl.col("len") >= FEWEST_IN_BIN).sort("x")
        axes.plot(points["x"], points["y"], "o-", label=method.value, linewidth=2.5 if method == DEFAULT_METHOD else 1)
    axes.set(
        title=f"Reliability, {title}", xlabel=f"confidence (bins of {FEWEST_IN_BIN} atoms or more)", ylabel="accuracy"
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right", frameon=False)
    return figure


def confusion(atoms: pl.DataFrame, title: str) -> Figure:
    """A matrix for each method. Colour is the share of the true group, so that small groups show."""
    methods = methods_in(atoms)
    rows = (len(methods) + 1) // 2
    columns = min(len(methods), 2)
    figure = Figure((7.5 * columns, 7 * rows), dpi=90, layout="constrained")
    figure.suptitle(f"Atoms by true and predicted group, {title}.\nColour is the share of the row.")
    for place, method in enumerate(methods, 1):
        axes = figure.add_subplot(rows, columns, place)
        counts = np.zeros((len(GROUPS), len(GROUPS)), int)
        for true, predicted, size in atoms.group_by("group", method.value).len().rows():
            counts[GROUPS.index(true), GROUPS.index(predicted)] = size
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(counts):
            size = counts[row, column]
            colour = "white" if shares[row, column] > 0.6 else "black"
            label = f"{size / 1000:.0f}k" if size >= 10_000 else str(size)
            axes.text(column, row, label, ha="center", va="center", fontsize=8, color=colour)
        axes.set_xticks(range(len(GROUPS)), GROUPS, rotation=90)
        axes.set_yticks(range(len(GROUPS)), GROUPS)
        axes.set(title=method.value, xlabel="predicted", ylabel="true")
    return figure
