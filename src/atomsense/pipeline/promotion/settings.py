"""The gates' thresholds."""

from dataclasses import dataclass, field, fields


@dataclass(frozen=True)
class Gates:
    min_group_accuracy: float = 0.95
    min_sense_accuracy: float = 0.9
    # These floors refuse a useless model. Above a half, none can be reached by giving one answer to every case.
    min_type_accuracy: float = 0.6
    min_concept_accuracy: float = 0.6
    min_mention_accuracy: float = 0.6
    min_flag_accuracy: float = 0.8
    max_calibration_error: float = 0.03
    significance: float = 0.05
    min_drop: float = 0.005
    min_group_size: int = 100
    # Between the open releases, at most 2% of all atoms vanish, and 26% of one source's.
    max_lost_atoms: float = 0.15
    max_lost_source: float = 0.45
    accepted_losses: dict[str, dict[str, int]] = field(default_factory=dict)  # atoms left, by release and source

    def __post_init__(self) -> None:
        for setting in fields(self):
            if setting.type is float and not 0 <= getattr(self, setting.name) <= 1:
                raise ValueError(f"{setting.name} must lie between 0 and 1")
