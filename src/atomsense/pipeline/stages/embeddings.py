"""The encoders, and the embeddings of each release."""

from pathlib import Path

from atomsense.encoders.transformer import save_encoder
from atomsense.pipeline.stages.project import Project, anchored
from atomsense.runtime.storage import digest_of, write_json

EARLIEST, NEWEST = Path("data/earliest"), Path("data/newest")


def endpoints(project: Project) -> None:
    study = project.study
    for folder, name in ((EARLIEST, study.earliest), (NEWEST, study.newest)):
        write_json(folder / "release.json", {name: study.release(name).digest})


def words(project: Project) -> None:
    project.study.prepare_words(anchored(project.params.encoders.words))


def encoder(project: Project) -> None:
    names = project.params.encoders
    save_encoder(anchored(names.transformer), names.max_tokens, project.study.encoders / "encoder")


def embed(project: Project, name: str) -> None:
    from atomsense.pipeline.checks.suites import embedding_suites
    from atomsense.pipeline.stages.checks import check

    project.study.embed(name)
    folder = project.study.embeddings(name)
    check("embeddings", name, digest_of(folder), embedding_suites(folder))


def earliest_embeddings(project: Project) -> None:
    name = project.study.earliest
    write_json(EARLIEST / "embeddings.json", {name: digest_of(project.study.embeddings(name))})
