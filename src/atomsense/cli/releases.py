"""Commands that take a release."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from atomsense.cli.options import ParamsFile, Previous, Release
from atomsense.locations import project_root
from atomsense.progress import notice

if TYPE_CHECKING:
    from atomsense.params import Params


def ingest(
    source: Annotated[Path, Argument(help="An RRF folder or archive.")],
    out: Annotated[Path, Option(help="The folder to write.")],
    params: ParamsFile = None,
) -> None:
    """Turn RRF files into a release of Parquet tables."""
    from atomsense.release import ingest as ingestion

    settings = _settings(params)
    ingestion.ingest(source, out, settings.filters, settings.seed)


def validate(
    release: Release,
    previous: Previous = None,
    data_docs: Annotated[Path | None, Option(help="A new folder for the Data Docs.")] = None,
    params: ParamsFile = None,
) -> None:
    """Check a release. A hard failure exits with status 1; drift is only reported."""
    from atomsense import api
    from atomsense.storage import require_replaceable

    if data_docs:
        require_replaceable(data_docs, "Data Docs")
    with tempfile.TemporaryDirectory() as scratch:
        api.validate(release, previous, _settings(params), Path(scratch), data_docs)


def train(
    release: Release,
    out: Annotated[Path, Option(help="The model folder to write.")],
    task: Annotated[Literal["groups", "senses"], Option(help="What the model is for.")] = "groups",
    previous: Annotated[Path | None, Option(help="For groups: the release before, which calibrates it.")] = None,
    corpus: Annotated[Path | None, Option(help="For senses: unlabelled text.", show_default="open abstracts")] = None,
    params: ParamsFile = None,
) -> None:
    """Train a model outside DVC."""
    from atomsense import api

    facts = api.train(release, out, previous, _settings(params), task, corpus).manifest
    if task == "senses":
        return notice(f"Saved {out}, learnt from {facts['mentions']:,} mentions in {facts['documents']:,} documents.")
    figures = dict(facts["validation"])
    notice(f"Saved {out}, with sample {facts['sample']}. On {figures.pop('atoms'):,} held-out atoms:")
    for method, scores in figures.items():
        notice(f"  {method}: accuracy {scores['accuracy']:.1%}, macro-F1 {scores['macro_f1']:.3f}")


def _settings(path: Path | None) -> "Params":
    from atomsense.params import read_params

    root = project_root()
    if path is None and root and (root / "params.yaml").exists():
        path = root / "params.yaml"
        notice(f"Using the settings in {path}")
    return read_params(path)
