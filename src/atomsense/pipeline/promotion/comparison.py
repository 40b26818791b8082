"""Is the candidate significantly worse than the champion, overall or in some group?"""

import polars as pl

from atomsense.learning.metrics import holm, mcnemar_one_sided
from atomsense.pipeline.promotion.settings import Gates

OVERALL = "overall"


def compare(candidate: pl.DataFrame, champion: pl.DataFrame, gates: Gates) -> pl.DataFrame:
    """A row for all shared cases, and for each group with enough of them.

    Synonyms fail together, so each concept is one trial of McNemar's test, won by the model with more of it right.
    """
    both = candidate.join(champion.select("case", held="right"), on="case")
    large = both.drop_nulls("group").filter(pl.len().over("group") >= gates.min_group_size)
    by_concept = (
        pl.concat([both.with_columns(group=pl.lit(OVERALL)), large])
        .group_by("group", "concept")
        .agg(pl.len(), pl.col("right", "held").sum())
    )
    right, held, cases = pl.col("right"), pl.col("held"), pl.sum("len")
    table = by_concept.group_by("group").agg(
        cases=cases,
        candidate=right.sum() / cases,
        champion=held.sum() / cases,
        won=(right > held).sum(),
        lost=(right < held).sum(),
    )
    table = table.sort(pl.col("group") != OVERALL, "group")
    table = table.with_columns(p=holm([mcnemar_one_sided(*pair) for pair in table.select("won", "lost").rows()]))
    drop = pl.col("champion") - pl.col("candidate")
    return table.with_columns(worse=(pl.col("p") < gates.significance) & (drop >= gates.min_drop))
