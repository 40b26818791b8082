"""All that the model of groups, types and concepts is trained with."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from atomsense.concepts.settings import SuggestSettings
from atomsense.encoders.names_settings import NameSettings
from atomsense.groups.paper.settings import CalibrationSettings, NetworkSettings, WaterfallSettings
from atomsense.learning.ranker import RankerSettings
from atomsense.learning.splits import Sampling


@dataclass(frozen=True)
class FusedSettings:
    transformer_up_to: int = 100_000  # atoms; a larger release knows more than the transformer adds
    most_folds: int = 5
    ngram_epochs: int = 4
    ngram_learning_rate: float = 0.2
    network_learning_rate: float = 0.004
    network_dropout: float = 0.5
    neighbours: int = 20
    ranker: RankerSettings = field(default_factory=RankerSettings)

    def __post_init__(self) -> None:
        rates = self.ngram_learning_rate, self.network_learning_rate
        if min(self.most_folds, self.ngram_epochs, self.neighbours, *rates) <= 0:
            raise ValueError("most_folds, ngram_epochs, neighbours and the learning rates must be above 0")
        if not 0 <= self.network_dropout < 1:
            raise ValueError("network_dropout must lie between 0 and 1")


@dataclass(frozen=True)
class GroupSettings:
    sampling: Sampling
    baselines: bool
    names: NameSettings
    fused: FusedSettings
    suggest: SuggestSettings
    waterfall: WaterfallSettings
    network: NetworkSettings
    calibration: CalibrationSettings

    def with_values(self, tuned: dict[str, dict[str, Any]]) -> Self:
        """`tuned` has new values for some settings of some sections."""
        sections = {section: replace(getattr(self, section), **values) for section, values in tuned.items()}
        return replace(self, **sections)


@dataclass(frozen=True)
class Slice:
    """Atoms that are also scored on their own, with their hierarchy withheld."""

    source: str
    code_prefix: str = ""

    def of(self, predictions: Any) -> Any:
        in_slice = predictions["code"].fill_null("").str.starts_with(self.code_prefix)
        return predictions.filter(in_slice, view="no hierarchy", source=self.source.upper())
