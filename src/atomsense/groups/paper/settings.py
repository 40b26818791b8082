"""The settings of the paper's methods."""

from dataclasses import dataclass, field, replace
from typing import Literal

PAPER_LEARNING_RATE, PAPER_EPOCHS = 2e-5, 100
STEPS = (1, 2, 3, 4, 5, 6, 7)


@dataclass(frozen=True)
class NetworkSettings:
    recipe: Literal["tuned", "paper"] = "tuned"
    hidden: int = 2048
    dropout: float = 0.2
    context_dropout: float = 0.3
    epochs: int = 3
    learning_rate: float = 0.002
    weight_decay: float = 0.05
    batch_size: int = 512

    def __post_init__(self) -> None:
        if min(self.hidden, self.epochs, self.learning_rate, self.batch_size - 1) <= 0 or self.weight_decay < 0:
            raise ValueError("hidden, epochs and learning_rate must be above 0, and batch_size above 1")
        if not (0 <= self.dropout < 1 and 0 <= self.context_dropout <= 1):
            raise ValueError("dropout and context_dropout must lie between 0 and 1")

    def resolved(self) -> "NetworkSettings":
        """The values that training uses."""
        if self.recipe == "paper":
            return replace(self, learning_rate=PAPER_LEARNING_RATE, epochs=PAPER_EPOCHS, weight_decay=0.0)
        return self


@dataclass(frozen=True)
class MinSupport:
    """The fewest training atoms that a step's key must occur in."""

    source: int = 20
    source_concept: int = 1
    name: int = 1
    trigram: int = 3
    parenthesis: int = 5


@dataclass(frozen=True)
class WaterfallSettings:
    threshold: float = 0.95
    min_support: MinSupport = field(default_factory=MinSupport)
    order: tuple[int, ...] = STEPS

    def __post_init__(self) -> None:
        if not 0.5 < self.threshold <= 1:
            raise ValueError("threshold must be above 0.5 and at most 1")
        if len(set(STEPS) & set(self.order)) != len(self.order):
            raise ValueError("order must list steps from 1 to 7, each at most once")


@dataclass(frozen=True)
class CalibrationSettings:
    min_atoms: int = 200
    # Whose past accuracy settles a disagreement. The paper takes all atoms, but a step that is right on most
    # of them is mostly wrong on those where the network objects.
    settle_by: Literal["disagreements", "all"] = "disagreements"
