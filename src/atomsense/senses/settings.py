"""The settings of the sense model."""

from dataclasses import dataclass

from atomsense.senses.methods import SUBSETS

OPEN_MEDLINE = "open-medline"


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


@dataclass(frozen=True)
class ContextSettings:
    """The model that guesses a hidden concept from the words around it."""

    width: int = 128
    epochs: int = 2
    learning_rate: float = 0.04

    def __post_init__(self) -> None:
        if min(self.width, self.epochs, self.learning_rate) <= 0:
            raise ValueError("width, epochs and learning_rate must be above 0")


@dataclass(frozen=True)
class SenseSettings:
    enabled: bool = True
    baselines: bool = True  # whether the paper's methods are scored too
    corpus: str = OPEN_MEDLINE
    max_documents: int = 200_000  # every mention is held in memory while learning
    annotations: str | None = None
    cues: str | None = None  # a file of cues and section titles, which come before the built-in ones
    preferred_source: str = "MSH"
    min_confidence: float = 0.5  # `annotate` leaves out words that are less likely than this to mean any concept
    context: ContextSettings = ContextSettings()
    pagerank: PageRankSettings = PageRankSettings()
    msh_wsd: str | None = None
    nlm_wsd: str | None = None

    def __post_init__(self) -> None:
        if self.max_documents < 1 or not 0 <= self.min_confidence <= 1:
            raise ValueError("max_documents must be at least 1, and min_confidence must lie between 0 and 1")
