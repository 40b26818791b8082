"""The figures of a sense benchmark, with Tables 1 to 4 of El-Rab et al. 2013."""

from pathlib import Path

import polars as pl

from atomsense.formats.results import write_results
from atomsense.learning.metrics import bootstrap_interval, calibration_error
from atomsense.senses.evaluation import variant
from atomsense.senses.methods import SUBSETS

SET = ("benchmark", "part")
PAPER_ORDER = ("PAR/CHD", "RB/RN", "RO", "SIB")
TOP_TERMS = 5


def by_term(answers: pl.DataFrame, instances: pl.DataFrame) -> pl.DataFrame:
    """Each method's accuracy on each term, and that of two baselines and of the best fixed subset for the term."""
    term = (*SET, "term")
    methods = answers.group_by(*term, "method").agg(instances=pl.len(), accuracy=pl.mean("credit"))
    fixed = methods.filter(pl.col("method").is_in([variant([subset]) for subset in SUBSETS]))
    oracle = fixed.group_by(term).agg(
        pl.lit("oracle subset").alias("method"), pl.first("instances"), pl.max("accuracy")
    )
    baselines = {
        "chance": (1 / pl.col("candidates").list.len()).mean(),
        "most frequent sense": pl.col("gold").unique_counts().max() / pl.len(),
    }
    simple = (
        instances.group_by(term).agg(method=pl.lit(name), instances=pl.len(), accuracy=accuracy)
        for name, accuracy in baselines.items()
    )
    return pl.concat([methods, oracle, *simple]).sort(*term, "method")


def by_method(answers: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
    """Accuracy over instances with its bootstrap interval by term. Baselines have no ties and no confidence."""
    rows = []
    for key, scored in terms.group_by(*SET, "method", maintain_order=True):
        labels = dict(zip((*SET, "method"), key, strict=True))
        sizes = scored["instances"].to_numpy()
        right = scored["accuracy"].to_numpy() * sizes
        own = answers.filter(**labels)
        low, high = bootstrap_interval(right, sizes)
        figures = {"accuracy": right.sum() / sizes.sum(), "low": low, "high": high, "ties": own["tie"].mean()}
        figures["calibration_error"] = calibration_error(own["confidence"], own["right"]) if len(own) else None
        rows.append(labels | {"terms": len(sizes), "instances": int(sizes.sum())} | figures)
    return pl.DataFrame(rows, infer_schema_length=None).with_columns(pl.selectors.float().round(5))


def top_terms(terms: pl.DataFrame, subset: str) -> pl.DataFrame:
    """The terms on which one subset does best, with their accuracy under every subset."""
    columns = (pl.col("accuracy").filter(method=variant([name])).first().alias(name) for name in PAPER_ORDER)
    wide = terms.group_by(*SET, "term").agg(pl.first("instances"), *columns)
    ranked = wide.sort(*SET, subset, "instances", "term", descending=[False, False, True, True, False])
    return ranked.filter(pl.int_range(pl.len()).over(SET) < TOP_TERMS)


def write_sense_tables(methods: pl.DataFrame, terms: pl.DataFrame, missing: pl.DataFrame, folder: Path) -> None:
    tables = {"by_method": methods, "by_term": terms, "senses_not_in_release": missing}
    for number, subset in enumerate(PAPER_ORDER, 1):
        tables[f"table{number}_{subset.replace('/', '_')}"] = top_terms(terms, subset)
    for name, table in tables.items():
        write_results([table], folder / f"{name}.csv", "csv")
