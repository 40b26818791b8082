"""From sources to ingested releases."""

from pathlib import Path

from atomsense.pipeline.predicting import predictor
from atomsense.pipeline.stages.project import RELEASES, Project, anchored
from atomsense.release import ingest as ingestion


def ingest(project: Project, name: str) -> None:
    params, entry = project.params, project.params.releases[name]
    sources = [entry.source, *(Path(anchored(str(source))) for source in entry.add)]
    predict = predictor(anchored(entry.model)) if entry.model else None
    ingestion.ingest(sources, RELEASES / name, params.filters, params.seed, predict)
