"""NLM's table of 127 semantic types in 15 groups."""

from importlib.resources import files

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.text.draws import draw

_ROWS = [row.split("|") for row in (files("atomsense.release") / "SemGroups.txt").read_text("ascii").splitlines()]
_RETIRED_CHEMICAL_TYPES = ("T110", "T111", "T115", "T118", "T119", "T124")

GROUPS = tuple(sorted({group for group, *_ in _ROWS}))
GROUP_NAMES = {group: name for group, name, *_ in _ROWS}
TYPE_NAMES = {tui: name for _, _, tui, name in _ROWS}
GROUP_OF_TYPE = {tui: group for group, _, tui, _ in _ROWS} | dict.fromkeys(_RETIRED_CHEMICAL_TYPES, "CHEM")
TYPES = tuple(sorted(GROUP_OF_TYPE))
# Types by groups, true where the type is in the group.
MEMBERSHIP = np.array([[GROUP_OF_TYPE[tui] == group for group in GROUPS] for tui in TYPES])


def group_numbers(groups: pl.Series) -> NDArray[np.uint8]:
    return groups.cast(pl.Enum(GROUPS)).to_physical().cast(pl.UInt8).to_numpy()


def type_numbers(types: pl.Series) -> NDArray[np.uint8]:
    return types.cast(pl.Enum(TYPES)).to_physical().cast(pl.UInt8).to_numpy()


def labels_of(types: pl.DataFrame, seed: int) -> pl.DataFrame:
    """From rows of `concept` and `type`, each concept's `types` and one `group`, the same in every release."""
    typed = types.filter(pl.col("type").is_in(TYPES)).drop_nulls()
    group = pl.col("type").replace_strict(GROUP_OF_TYPE, return_dtype=pl.String)
    # Most concepts have one type, and need neither grouping nor a draw.
    single = typed["concept"].is_unique()
    several = typed.filter(~single).unique().sort("type").with_columns(group=group)
    drawn = several.with_columns(draw(several["concept"] + several["group"], seed, "group")).group_by("concept")
    parts = (
        typed.filter(single).select("concept", group=group, types=pl.list("type")),
        drawn.agg(group=pl.col("group").min_by("draw"), types=pl.col("type")),
    )
    return pl.concat(parts)
