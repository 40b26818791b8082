"""The network's settings, apart from torch so that reading parameters stays quick."""

from dataclasses import dataclass, replace
from typing import Literal

PAPER_LEARNING_RATE, PAPER_EPOCHS = 2e-5, 100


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
