"""The suites' settings, apart from Great Expectations so that reading parameters stays quick."""

from dataclasses import dataclass

LARGE_SHARE, LARGE_ATOMS = 0.01, 100  # a large source has both


@dataclass(frozen=True)
class Limits:
    min_labelled: float = 0.9
    max_drift: float = 0.05
    # Shares of the atoms that a large source kept. Between the open releases they reach 0.2% and 8%.
    max_relabelled: float = 0.05
    max_lost_hierarchy: float = 0.3

    def __post_init__(self) -> None:
        shares = self.min_labelled, self.max_relabelled, self.max_lost_hierarchy
        if not all(0 <= share <= 1 for share in shares) or self.max_drift <= 0:
            raise ValueError("max_drift must lie above 0, and the others between 0 and 1")
