"""Tables 1 to 4 of Mao et al. 2023, their McNemar tests, and the same figures by group and by source."""

from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import polars as pl

from atomsense.formats.results import write_results
from atomsense.groups.evaluation import is_right, methods_in, summarise
from atomsense.groups.methods import Method
from atomsense.groups.paper.calibration import delta_bin
from atomsense.groups.paper.waterfall import STEP_NAMES
from atomsense.groups.settings import Slice
from atomsense.learning.metrics import calibration_error, mcnemar, per_class
from atomsense.pipeline.report.figures import subsets

MICRO_AVERAGE = "micro-average"
PAPER_DELTA_WIDTH, PAPER_LAST_DELTA = 2, 16
SURE = 0.98
ANSWERS = (Method.ATOM_HYBRID.value, "pooled hybrid", Method.FUSED.value, "unpooled", "type")


def by_step(atoms: pl.DataFrame) -> pl.DataFrame:
    """Table 1. A step that took no atom has no accuracy."""
    counts = atoms.group_by("step").agg(atoms=pl.len(), correct=is_right(Method.WATERFALL).sum())
    steps = pl.DataFrame({"step": STEP_NAMES.keys(), "name": STEP_NAMES.values()})
    return _with_rates(steps.join(counts, on="step", how="left", maintain_order="left").fill_null(0))


def by_delta(atoms: pl.DataFrame, bins: pl.Expr | None = None) -> pl.DataFrame:
    """The network's accuracy in bins that are named by their lower edge."""
    counts = atoms.group_by(delta=delta_bin() if bins is None else bins)
    return _with_rates(counts.agg(atoms=pl.len(), correct=is_right(Method.NETWORK).sum()).sort("delta"))


def by_delta_range(atoms: pl.DataFrame) -> pl.DataFrame:
    """Table 2."""
    start = pl.col("delta")
    table = by_delta(atoms, (delta_bin() // PAPER_DELTA_WIDTH * PAPER_DELTA_WIDTH).clip(0, PAPER_LAST_DELTA))
    end = pl.when(start < PAPER_LAST_DELTA).then((start + PAPER_DELTA_WIDTH).cast(pl.String))
    return table.with_columns(delta=pl.format("[{}, {})", start, end.fill_null("inf")))


def contingency(atoms: pl.DataFrame) -> pl.DataFrame:
    """Table 3."""
    waterfall, network = is_right(Method.WATERFALL), is_right(Method.NETWORK)
    cells = {
        "both correct": waterfall & network,
        "both incorrect": ~waterfall & ~network,
        "only the waterfall correct": waterfall & ~network,
        "only the network correct": ~waterfall & network,
    }
    counts = atoms.select(cell.sum().alias(name) for name, cell in cells.items())
    return counts.unpivot(variable_name="outcome", value_name="atoms").with_columns(share=pl.col("atoms") / len(atoms))


def by_method(atoms: pl.DataFrame) -> pl.DataFrame:
    """Table 4, with macro-F1 and calibration error."""
    figures = summarise(atoms)
    return pl.DataFrame([{"method": name.value, "atoms": len(atoms), **figures[name]} for name in methods_in(atoms)])


def significance(atoms: pl.DataFrame) -> pl.DataFrame:
    def test(first: Method, second: Method) -> tuple[str, str, int, int, float]:
        one, other = is_right(first), is_right(second)
        only_first, only_second = atoms.select(a=(one & ~other).sum(), b=(other & ~one).sum()).row(0)
        return first.value, second.value, only_first, only_second, mcnemar(only_first, only_second)

    columns = ["first", "second", "only_first_correct", "only_second_correct", "p"]
    return pl.DataFrame([test(*pair) for pair in combinations(Method, 2)], columns, orient="row")


def by_group(atoms: pl.DataFrame) -> pl.DataFrame:
    scores = (
        per_class(atoms["group"], atoms[name]).with_columns(method=pl.lit(name.value)) for name in methods_in(atoms)
    )
    table = pl.concat(scores).sort("label", maintain_order=True)
    return table.select(pl.col("label").alias("group"), "method", pl.exclude("label", "method"))


def by_source(atoms: pl.DataFrame) -> pl.DataFrame:
    accuracies = (is_right(method).mean() for method in methods_in(atoms))
    return atoms.group_by("source").agg(pl.len().alias("atoms"), *accuracies).sort("source")


def by_answer(atoms: pl.DataFrame) -> pl.DataFrame:
    """The fused model with and without synonyms, and its types, beside the paper's best method."""
    rows = []
    for answer in (answer for answer in ANSWERS if answer in atoms.columns):
        right = atoms.select(pl.col("type right") if answer == "type" else is_right(answer)).to_series()
        confidence = atoms[f"{answer} confidence"]
        figures = {
            "accuracy": right.mean(),
            "calibration_error": calibration_error(confidence, right),
            "sure_share": (confidence >= SURE).mean(),
            "sure_accuracy": right.filter(confidence >= SURE).mean(),
        }
        rows.append({"answer": answer, "atoms": len(atoms), **figures})
    return pl.DataFrame(rows, schema_overrides={"sure_accuracy": pl.Float64})


def has_baselines(predictions: pl.DataFrame) -> bool:
    return Method.WATERFALL in predictions.columns


Tables = dict[str, Callable[[pl.DataFrame], pl.DataFrame]]
BASELINE_TABLES: Tables = {
    "table1_waterfall_steps": by_step,
    "table2_network_by_delta": by_delta_range,
    "table3_contingency": contingency,
    "mcnemar": significance,
}
TABLES: Tables = {"table4_methods": by_method, "by_answer": by_answer, "by_group": by_group, "by_source": by_source}


def write_tables(pairs: dict[str, pl.DataFrame], slices: dict[str, Slice], folder: Path) -> None:
    """A CSV file for each table, with rows for each pair of releases and each set of atoms."""
    scored = [(pair, *subset) for pair, rows in pairs.items() for subset in subsets(rows, slices).items()]
    for name, build in (TABLES | (BASELINE_TABLES if all(map(has_baselines, pairs.values())) else {})).items():
        parts = (
            build(atoms).select(pl.lit(pair).alias("pair"), pl.lit(subset).alias("scored"), pl.all())
            for pair, subset, atoms in scored
        )
        write_results(parts, folder / f"{name}.csv", "csv")


def _with_rates(counts: pl.DataFrame) -> pl.DataFrame:
    atoms = pl.col("atoms")
    return counts.with_columns(coverage=atoms / atoms.sum(), accuracy=(pl.col("correct") / atoms).fill_nan(None))
