"""The open releases, as RRF."""

from atomsense.errors import InputError
from atomsense.opendata.releases import OPEN_RELEASES, build_release
from atomsense.pipeline.stages.project import OPEN, Project, leave_empty


def opendata(project: Project, name: str) -> None:
    source = project.params.releases[name].source
    if source.parent != OPEN:
        leave_empty(OPEN / name)
    elif source.name == name and name in OPEN_RELEASES:
        build_release(name, OPEN / name)
    else:
        raise InputError(
            f"params.yaml: releases.{name}: {OPEN} is only for {', '.join(OPEN_RELEASES)}, under those names."
        )
