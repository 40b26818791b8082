"""Measure the audit by planting wrong groups in a release and counting how many it finds."""

from typing import Any

import numpy as np
import polars as pl

from atomsense.groups.audit import proposals_for, suspects
from atomsense.groups.fused.fit import TYPE_OF_GROUP
from atomsense.groups.methods import AUDIT_CONFIDENCE
from atomsense.release.semantic_types import GROUPS, group_numbers
from atomsense.text.draws import draw

PLANTED = 0.01
PRECISION = 0.9


def plant(proposals: pl.DataFrame, seed: int) -> pl.DataFrame:
    """`concept` and `planted` for one in a hundred. Half get the group that theirs is most often taken for."""
    mistaken = proposals.filter(pl.col("group") != pl.col("proposed_group"))
    confused = dict(mistaken.group_by("group").agg(pl.col("proposed_group").mode().min()).rows())
    chosen = proposals.filter(draw(proposals["concept"], seed, "plant") < PLANTED)
    steps = 1 + (draw(chosen["concept"], seed, "other").to_numpy() * (len(GROUPS) - 1)).astype(int)
    any_other = pl.Series(GROUPS).gather((group_numbers(chosen["group"]) + steps) % len(GROUPS))
    likely = pl.col("group").replace_strict(confused, default=None, return_dtype=pl.String)
    planted = pl.coalesce(pl.when(draw(chosen["concept"], seed, "kind") < 0.5).then(likely), any_other)
    return chosen.select("concept", planted=planted)


def label_noise_test(atoms: pl.DataFrame, planted: pl.DataFrame, seed: int) -> dict[str, Any]:
    """Any flag on an untouched concept counts as false."""
    spoilt = atoms.join(planted, on="concept", how="left", maintain_order="left").with_columns(
        group=pl.coalesce("planted", "group"),
        types=pl.when(pl.col("planted").is_null())
        .then("types")
        .otherwise(pl.concat_list(pl.col("planted").replace(TYPE_OF_GROUP))),
    )
    total = spoilt.drop_nulls("planted")["concept"].n_unique()
    flags = suspects(spoilt, proposals_for(spoilt, seed), 0)
    true = flags["concept"].is_in(planted["concept"].implode()).to_numpy()
    listed = true[flags["confidence"].to_numpy() >= AUDIT_CONFIDENCE]
    found = true.cumsum()
    precise = found[found >= PRECISION * np.arange(1, len(found) + 1)]
    return {
        "planted": total,
        "flagged": len(listed),
        "precision": listed.mean() if len(listed) else None,
        "recall": listed.sum() / total if total else None,
        "recall_at_90_precision": precise.max(initial=0) / total if total else None,
    }
