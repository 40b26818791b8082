"""Every method's answers on labelled atoms, and the figures that sum them up."""

from typing import TYPE_CHECKING, Any

import polars as pl

from atomsense.groups.fused.model import FusedModel
from atomsense.groups.methods import Method
from atomsense.learning.metrics import calibration_error, macro_f1
from atomsense.learning.pools import Pools
from atomsense.learning.terms import VIEWS, context_of, viewed

if TYPE_CHECKING:
    from atomsense.groups.paper.model import Baselines


def outcomes(atoms: pl.DataFrame, fused: FusedModel, baselines: "Baselines | None") -> pl.DataFrame:
    """A row for each atom under each view: the truth, and each method's group and confidence."""
    found = []
    for rows in Pools.of(atoms).chunks():
        part = fused.spell(atoms[rows])
        views = [viewed(part, view) for view in VIEWS]
        for view, terms, scores in zip(VIEWS, views, fused.experts.scores_in(views), strict=True):
            pools = Pools.of(terms)
            groups, alone = (fused.groups(terms, scores, among) for among in (pools, Pools.apart(terms)))
            types = fused.types(terms, scores, pools, groups)
            columns = [
                context_of(terms, fused.experts.embedded.sources),
                pl.Series("fused", groups["predicted_group"], pl.String),
                pl.Series("fused confidence", groups["confidence"]),
                pl.Series("unpooled", alone["predicted_group"], pl.String),
                pl.Series("unpooled confidence", alone["confidence"]),
                pl.Series("type", types["predicted_type"], pl.String),
                pl.Series("type confidence", types["type_confidence"]),
            ]
            truth = pl.lit(view).alias("view"), "aui", "concept", "source", "code", "name", "group", "types"
            table = part.select(*truth, *columns).with_columns(pl.col("types").list.contains(pl.col("type")))
            table = table.rename({"types": "type right"})
            if baselines:
                paper = baselines.outcomes(terms).drop("context")
                table = table.hstack(paper).with_columns(_pooled(paper, pools))
            found.append(table)
    return pl.concat(found)


def _pooled(paper: pl.DataFrame, pools: Pools) -> list[pl.Series]:
    """The paper's best method when synonyms vote by its confidence, to tell what pooling alone is worth."""
    group = Method.ATOM_HYBRID.value
    confidence = f"{Method.ATOM_HYBRID} confidence"
    votes = paper.select(group, confidence, pool=pools.numbers).with_columns(
        share=pl.sum(confidence).over("pool", group) / pl.len().over("pool")
    )
    best = pl.col(group).sort_by("share", group).last().over("pool")
    return votes.select(
        best.alias("pooled hybrid"), pl.max("share").over("pool").alias("pooled hybrid confidence")
    ).get_columns()


def is_right(method: str) -> pl.Expr:
    return pl.col(method) == pl.col("group")


def methods_in(predictions: pl.DataFrame) -> list[Method]:
    return [method for method in Method if method in predictions.columns]


def summarise(predictions: pl.DataFrame) -> dict[str, Any]:
    figures: dict[str, Any] = {"atoms": len(predictions)}
    for method in methods_in(predictions) if len(predictions) else ():
        right = predictions.select(is_right(method)).to_series().to_numpy()
        figures[method.value] = {
            "accuracy": round(float(right.mean()), 5),
            "macro_f1": round(macro_f1(predictions["group"], predictions[method]), 5),
            "calibration_error": round(calibration_error(predictions[f"{method} confidence"].to_numpy(), right), 5),
        }
    return figures
