"""The suites' settings, apart from Great Expectations so that reading parameters stays quick."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    min_labelled: float = 0.9
    max_drift: float = 0.05

    def __post_init__(self) -> None:
        if not 0 <= self.min_labelled <= 1 or self.max_drift <= 0:
            raise ValueError("min_labelled must lie between 0 and 1, and max_drift above 0")
