"""NLM's table of 127 semantic types in 15 groups."""

from importlib.resources import files

_ROWS = [row.split("|") for row in (files("atomsense.release") / "SemGroups.txt").read_text("ascii").splitlines()]
_RETIRED_CHEMICAL_TYPES = ("T110", "T111", "T115", "T118", "T119", "T124")

GROUPS = tuple(sorted({group for group, *_ in _ROWS}))
TYPE_NAMES = {tui: name for _, _, tui, name in _ROWS}
GROUP_OF_TYPE = {tui: group for group, _, tui, _ in _ROWS} | dict.fromkeys(_RETIRED_CHEMICAL_TYPES, "CHEM")
