"""params.yaml, checked. A misspelt key is an error, and an absent one takes its default."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from atomsense.concepts.settings import SuggestSettings
from atomsense.encoders.names_settings import NameSettings
from atomsense.errors import InputError
from atomsense.groups.paper.settings import CalibrationSettings, NetworkSettings, WaterfallSettings
from atomsense.groups.settings import FusedSettings, GroupSettings, Slice
from atomsense.learning.splits import Sampling
from atomsense.pipeline.checks.settings import Limits
from atomsense.pipeline.promotion.settings import Gates
from atomsense.release.settings import Filters
from atomsense.senses.settings import OPEN_MEDLINE, SenseSettings

NO_RELEASE = "none"
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class ReleaseEntry(_Section):
    source: Path
    previous: Name
    add: tuple[Path, ...] = ()
    model: str | None = None


class EncoderNames(_Section):
    transformer: str = "sentence-transformers/all-MiniLM-L6-v2"
    words: str = OPEN_MEDLINE
    max_tokens: int = Field(default=25, ge=3, le=512)


class Tuning(_Section):
    fused_trials: int = Field(default=4, ge=0)
    suggest_trials: int = Field(default=4, ge=0)
    trials: int = Field(default=6, ge=0)  # of the paper's network


class Cluster(_Section):
    address: str | None = None


class Groups(_Section):
    enabled: bool = True
    baselines: bool = True


class Params(_Section):
    releases: dict[Name, ReleaseEntry] = {}
    encoders: EncoderNames = EncoderNames()
    sample: float = Field(default=0.05, gt=0, le=1)
    seed: int = Field(default=0, ge=0, lt=2**31)
    filters: Filters = Filters()
    quality: Limits = Limits()
    groups: Groups = Groups()
    names: NameSettings = NameSettings()
    fused: FusedSettings = FusedSettings()
    suggest: SuggestSettings = SuggestSettings()
    waterfall: WaterfallSettings = WaterfallSettings()
    network: NetworkSettings = NetworkSettings()
    tuning: Tuning = Tuning()
    calibration: CalibrationSettings = CalibrationSettings()
    slices: dict[Name, Slice] = {}
    studies: tuple[Literal["ablation", "audit"], ...] = ()
    senses: SenseSettings = SenseSettings()
    gates: Gates = Gates()
    cluster: Cluster = Cluster()

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.sample, self.seed)

    @property
    def for_groups(self) -> GroupSettings:
        sections = self.names, self.fused, self.suggest, self.waterfall, self.network, self.calibration
        return GroupSettings(self.sampling, self.groups.baselines, *sections)

    @property
    def timeline(self) -> list[str]:
        """The releases, oldest first."""
        following = {entry.previous: name for name, entry in self.releases.items()}
        names = [NO_RELEASE]
        while names[-1] in following:
            names.append(following.pop(names[-1]))
        return names[1:]

    @model_validator(mode="after")
    def _some_task_is_on(self) -> Self:
        if not (self.groups.enabled or self.senses.enabled):
            raise ValueError("groups.enabled and senses.enabled are both false, which leaves nothing to do")
        return self

    @model_validator(mode="after")
    def _releases_form_one_line(self) -> Self:
        if NO_RELEASE in self.releases:
            raise ValueError(f"no release may be called {NO_RELEASE!r}")
        if astray := self.releases.keys() - self.timeline:
            raise ValueError(
                f"releases must form one line from 'previous: {NO_RELEASE}'. Off it: {', '.join(sorted(astray))}"
            )
        return self


def read_params(path: Path | None) -> Params:
    """The defaults, if there is no path."""
    if path is None:
        return Params()
    try:
        return Params.model_validate(YAML(typ="safe").load(path) or {})
    except YAMLError as error:
        raise InputError(f"{path}: is not valid YAML. {error}") from error
    except ValidationError as error:
        unknown = ("extra_forbidden", "unexpected_keyword_argument")
        faults = (
            (".".join(map(str, fault["loc"])), "no such setting" if fault["type"] in unknown else fault["msg"])
            for fault in error.errors()
        )
        lines = (
            ": ".join(filter(None, (str(path), key, cause.removeprefix("Value error, ")))) for key, cause in faults
        )
        raise InputError("\n".join(lines)) from error
