"""What every stage starts from: the parameters, and where each output lies."""

from pathlib import Path

import polars as pl
from ruamel.yaml import YAML

from atomsense.errors import InputError
from atomsense.learning.splits import new_atoms
from atomsense.params import read_params
from atomsense.release.tables import Release
from atomsense.runtime.locations import project_root

OPEN = Path("data/open")
RELEASES = Path("data/releases")
EMBEDDINGS = Path("data/embeddings")
MODELS = Path("models")
REGISTERED = MODELS / "registered"
REPORTS = Path("reports")
PAIRS = REPORTS / "pairs"
SUGGESTIONS = REPORTS / "suggestions"
STUDIES = REPORTS / "studies"


class Project:
    def __init__(self, params: Path) -> None:
        self.params = read_params(params)
        self.root = Path.cwd()
        if not self.params.releases:
            raise InputError(f"{params}: releases: list at least one.")
        self.names = self.params.timeline
        self.earliest = self.names[0]
        self.newest = self.names[-1]
        self.transformer = self.root / MODELS / "encoder"

    def previous(self, name: str) -> str | None:
        return [None, *self.names][self.names.index(name)]

    def release(self, name: str) -> Release:
        return Release(self.root / RELEASES / name)

    def predecessor(self, name: str) -> Release | None:
        previous = self.previous(name)
        return self.release(previous) if previous else None

    def embeddings(self, name: str) -> Path:
        return self.root / EMBEDDINGS / name

    def name_encoder(self, name: str) -> Path:
        return self.root / MODELS / "names" / name

    def model(self, name: str) -> Path:
        return self.root / MODELS / "groups" / name

    def test_atoms(self, name: str) -> pl.DataFrame:
        """The sample of a release's new atoms that tests its predecessor's model. The first release has none."""
        release = self.release(name)
        return self.params.sampling.for_testing(new_atoms(release, self.predecessor(name) or release))


def findings_of(subject: str, name: str) -> Path:
    return REPORTS / "checks" / subject / f"{name}.json"


def anchored(name: str) -> str:
    """A name or path from params.yaml. A queued experiment runs in a copy that lacks the project's ignored files."""
    original = (project_root() or Path()) / name
    return str(original) if original.exists() and not Path(name).exists() else name


def outputs_of(stage: str, release: str = "") -> list[Path]:
    entry = YAML(typ="safe").load(Path("dvc.yaml"))["stages"][stage]
    entry = entry.get("do", entry)
    return [Path(out.replace("${key}", release)) for out in entry.get("outs", []) + entry.get("metrics", [])]


def leave_empty(*outputs: Path) -> None:
    """DVC cannot skip a stage, and wants every output that dvc.yaml lists."""
    for output in outputs:
        file = output if output.suffix else output / "EMPTY"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("{}\n", "ascii")
