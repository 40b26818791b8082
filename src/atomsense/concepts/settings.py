"""The settings of `suggest`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SuggestSettings:
    examples: int = 12_000  # held-out atoms to learn from, at most; each is shown in several ways
    hidden: int = 48
    passes: float = 5
    learning_rate: float = 0.01
    weight_decay: float = 0.1

    def __post_init__(self) -> None:
        if min(self.examples, self.hidden, self.passes, self.learning_rate) <= 0 or self.weight_decay < 0:
            raise ValueError("examples, hidden, passes and learning_rate must be above 0, and weight_decay at least 0")
