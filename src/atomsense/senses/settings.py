"""The settings of the sense model."""

from dataclasses import dataclass

from atomsense.senses.methods import SUBSETS


@dataclass(frozen=True)
class PageRankSettings:
    window: int = 2
    depth: int = 1
    relations: tuple[str, ...] = SUBSETS

    def __post_init__(self) -> None:
        if self.window < 0 or not 0 <= self.depth <= 3:
            raise ValueError("window must not be negative, and depth must lie between 0 and 3")
        if not self.relations or not set(self.relations) <= set(SUBSETS):
            raise ValueError(f"relations must be some of {', '.join(SUBSETS)}")
