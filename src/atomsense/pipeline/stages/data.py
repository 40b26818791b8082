"""From sources to ingested releases."""

from pathlib import Path

from atomsense.errors import InputError
from atomsense.opendata.releases import OPEN_RELEASES, build_release
from atomsense.pipeline.predicting import predictor
from atomsense.pipeline.stages.project import OPEN, RELEASES, Project, anchored, leave_empty
from atomsense.release import ingest as ingestion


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


def ingest(project: Project, name: str) -> None:
    params, entry = project.params, project.params.releases[name]
    sources = [entry.source, *(Path(anchored(str(source))) for source in entry.add)]
    predict = predictor(anchored(entry.model)) if entry.model else None
    ingestion.ingest(sources, RELEASES / name, params.filters, params.seed, predict)
