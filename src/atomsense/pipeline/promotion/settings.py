"""The gates' thresholds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gates:
    min_group_accuracy: float = 0.95
    min_sense_accuracy: float = 0.9
    max_calibration_error: float = 0.03
    significance: float = 0.05
    min_drop: float = 0.005
    min_group_size: int = 100

    def __post_init__(self) -> None:
        shares = self.min_group_accuracy, self.min_sense_accuracy, self.max_calibration_error, self.significance
        if not all(0 <= share <= 1 for share in (*shares, self.min_drop)):
            raise ValueError("all but min_group_size must lie between 0 and 1")
