"""Check every release before anything is trained."""

from pathlib import Path

from atomsense.pipeline.stages import checks
from atomsense.pipeline.stages.project import Project
from atomsense.runtime.storage import write_json

EARLIEST = Path("data/earliest.json")
NEWEST = Path("data/newest.json")


def validate(project: Project) -> None:
    for name in project.names:
        checks.validate(project, name)
    # dvc.yaml cannot index a list, so the stages that read only the first or last release depend on these.
    for file, name in ((EARLIEST, project.earliest), (NEWEST, project.newest)):
        write_json(file, {name: project.release(name).digest})
