"""How a release is ingested."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Filters:
    """A release keeps the atoms of one language that are not suppressible.

    Group training also leaves out the inactive sources: those that are listed, and those that are more than
    `max_source_age` years older than the newest, unless `active_sources` exempts them.
    """

    language: str = "ENG"
    max_source_age: int | None = 5
    inactive_sources: tuple[str, ...] = ()
    active_sources: tuple[str, ...] = ()
    # The paper takes the second-top node, even where nearly all of a source's paths share it.
    hierarchy: Literal["informative", "second-top"] = "informative"
