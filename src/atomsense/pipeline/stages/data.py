"""From sources to ingested releases."""

from pathlib import Path

from atomsense.errors import InputError
from atomsense.opendata.releases import OPEN_RELEASES, build_release
from atomsense.params import NO_RELEASE
from atomsense.pipeline.stages.project import OPEN, RELEASES, STUDIES, Project
from atomsense.release import ingest as ingestion


def start(project: Project) -> None:
    study = project.study
    for folder in (
        RELEASES / NO_RELEASE,
        study.embeddings(NO_RELEASE),
        study.fitted(NO_RELEASE, ""),
        study.fused(NO_RELEASE, ""),
    ):
        _placeholder(folder, "The first release has no predecessor.")
    _placeholder(STUDIES / "none", "Studies are asked for in params.yaml.")


def opendata(project: Project, name: str) -> None:
    source = project.params.releases[name].source
    if source.parent != OPEN:
        _placeholder(OPEN / name, "This release is not built from open data.")
    elif source.name == name and name in OPEN_RELEASES:
        build_release(name, OPEN / name)
    else:
        raise InputError(
            f"params.yaml: releases.{name}: {OPEN} is only for {', '.join(OPEN_RELEASES)}, under those names."
        )


def ingest(project: Project, name: str) -> None:
    params = project.params
    ingestion.ingest(params.releases[name].source, RELEASES / name, params.filters, params.seed)


def _placeholder(folder: Path, reason: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "EMPTY").write_text(f"{reason}\n", "ascii")
