"""What every stage starts from: the parameters, and the study that they describe."""

from pathlib import Path

from atomsense.errors import InputError
from atomsense.groups.study import Study
from atomsense.params import read_params
from atomsense.release.tables import Release
from atomsense.runtime.locations import project_root

OPEN = Path("data/open")
RELEASES = Path("data/releases")
REGISTERED = Path("models/registered")
REPORTS = Path("reports")
PAIRS, SUGGESTIONS, STUDIES = REPORTS / "pairs", REPORTS / "suggestions", REPORTS / "studies"


class Project:
    def __init__(self, params: Path) -> None:
        self.params = read_params(params)
        if not self.params.releases:
            raise InputError(f"{params}: releases: list at least one.")
        releases = {name: Path.cwd() / RELEASES / name for name in self.params.timeline}
        self.study = Study(Path.cwd(), releases, self.params.sampling, self.params.cluster.address)

    def predecessor(self, name: str) -> Release | None:
        previous = self.study.previous(name)
        return self.study.release(previous) if previous else None


def findings_of(subject: str, name: str) -> Path:
    return REPORTS / "checks" / subject / f"{name}.json"


def anchored(name: str) -> str:
    """A name or path from params.yaml. A queued experiment runs in a copy that lacks the project's ignored files."""
    original = (project_root() or Path()) / name
    return str(original) if original.exists() and not Path(name).exists() else name
