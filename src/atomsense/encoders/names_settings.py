"""The name encoder's settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NameSettings:
    width: int = 128
    most_rows: int = 2**19  # of the table, for up to two million atoms; it takes `width` bytes a row
    pairs: int = 1_000_000  # of synonyms to train on, for up to two million atoms
    learning_rate: float = 0.3
    temperature: float = 0.15

    def __post_init__(self) -> None:
        if min(self.width, self.most_rows, self.pairs, self.learning_rate, self.temperature) <= 0:
            raise ValueError("width, most_rows, pairs, learning_rate and temperature must be above 0")
