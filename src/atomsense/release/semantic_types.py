"""NLM's table of 127 semantic types in 15 groups."""

from importlib.resources import files

import numpy as np
import polars as pl
from numpy.typing import NDArray

_ROWS = [row.split("|") for row in (files("atomsense.release") / "SemGroups.txt").read_text("ascii").splitlines()]
_RETIRED_CHEMICAL_TYPES = ("T110", "T111", "T115", "T118", "T119", "T124")

GROUPS = tuple(sorted({group for group, *_ in _ROWS}))
TYPE_NAMES = {tui: name for _, _, tui, name in _ROWS}
GROUP_OF_TYPE = {tui: group for group, _, tui, _ in _ROWS} | dict.fromkeys(_RETIRED_CHEMICAL_TYPES, "CHEM")
TYPES = tuple(sorted(GROUP_OF_TYPE))
# Types by groups, true where the type is in the group.
MEMBERSHIP = np.array([[GROUP_OF_TYPE[tui] == group for group in GROUPS] for tui in TYPES])


def group_numbers(groups: pl.Series) -> NDArray[np.uint8]:
    return groups.cast(pl.Enum(GROUPS)).to_physical().cast(pl.UInt8).to_numpy()


def type_numbers(types: pl.Series) -> NDArray[np.uint8]:
    return types.cast(pl.Enum(TYPES)).to_physical().cast(pl.UInt8).to_numpy()
