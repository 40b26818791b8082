"""The encoders, and the embeddings of each release."""

from pathlib import Path

from atomsense.embeddings.transformer import save_encoder
from atomsense.groups.study import OPEN_MEDLINE
from atomsense.locations import project_root
from atomsense.stages.project import Project
from atomsense.storage import digest_of, write_json

EARLIEST = Path("data/earliest")


def earliest_release(project: Project) -> None:
    name = project.study.earliest
    write_json(EARLIEST / "release.json", {name: project.study.release(name).digest})


def words(project: Project) -> None:
    source = project.params.encoders.words
    project.study.prepare_words(source if source == OPEN_MEDLINE else str(_anchored(source)))


def encoder(project: Project) -> None:
    names = project.params.encoders
    name = names.transformer
    if not Path(name).exists() and _anchored(name).exists():
        name = str(_anchored(name))
    save_encoder(name, names.max_tokens, project.study.encoders / "encoder")


def embed(project: Project, name: str) -> None:
    from atomsense.quality.suites import embedding_suites
    from atomsense.stages.checks import check

    project.study.embed(name)
    folder = project.study.embeddings(name)
    check("embeddings", name, digest_of(folder), embedding_suites(folder))


def earliest_embeddings(project: Project) -> None:
    name = project.study.earliest
    write_json(EARLIEST / "embeddings.json", {name: digest_of(project.study.embeddings(name))})


def _anchored(path: str) -> Path:
    """A queued experiment runs in a copy of the project that lacks ignored files, such as models."""
    return (project_root() or Path()) / Path(path).expanduser()
