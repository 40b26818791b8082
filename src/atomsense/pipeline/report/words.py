"""Codes, spelt out for a reader."""

from importlib.resources import files

from atomsense.release.semantic_types import TYPE_NAMES

_ROWS = (row.split("|") for row in (files("atomsense.release") / "SemGroups.txt").read_text("ascii").splitlines())
GROUP_NAMES = {group: name for group, name, *_ in _ROWS}


def spelt(code: str | None, names: dict[str, str] | None = None, nothing: str = "none") -> str:
    """A group, a type or one of `names`, with its name."""
    name = (names or {}).get(code or "") or GROUP_NAMES.get(code or "") or TYPE_NAMES.get(code or "")
    return f"{name} ({code})" if name and name != code else code or nothing
