"""Commands that take a release."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from atomsense.cli.options import ParamsFile, Previous, Release, settings
from atomsense.runtime.progress import notice


def ingest(
    sources: Annotated[
        list[Path],
        Argument(help="RRF folders or archives, ingested releases, OBO files, term tables or reviewed workbooks."),
    ],
    out: Annotated[Path, Option(help="The folder to write.")],
    model: Annotated[
        str | None, Option(help="The group model that types concepts which have no type.", show_default="@champion")
    ] = None,
    column: Annotated[str | None, Option(help="The column of a table that holds the names.")] = None,
    params: ParamsFile = None,
) -> None:
    """Turn vocabularies into a release of Parquet tables. Later sources add to earlier ones."""
    from atomsense.formats.outputs import claimed
    from atomsense.pipeline.predicting import predictor
    from atomsense.release import ingest as ingestion

    chosen = settings(params)
    with claimed(out):  # it may be one of the sources, which then only grows
        ingestion.ingest(sources, out, chosen.filters, chosen.seed, predictor(model), column)


def validate(
    release: Release,
    previous: Previous = None,
    data_docs: Annotated[Path | None, Option(help="A new folder for the Data Docs.")] = None,
    params: ParamsFile = None,
) -> None:
    """Check a release. A hard failure exits with status 1; drift is only reported."""
    from atomsense import api
    from atomsense.formats.outputs import claimed
    from atomsense.runtime.storage import require_replaceable

    if data_docs:
        require_replaceable(data_docs, "Data Docs")
    with claimed(data_docs), tempfile.TemporaryDirectory() as scratch:
        api.validate(release, previous, settings(params), Path(scratch), data_docs)


def train(
    release: Release,
    out: Annotated[Path, Option(help="The model folder to write.")],
    task: Annotated[Literal["groups", "senses"], Option(help="What the model is for.")] = "groups",
    previous: Annotated[Path | None, Option(help="For groups: the release before, which calibrates it.")] = None,
    corpus: Annotated[Path | None, Option(help="For senses: unlabelled text.", show_default="open abstracts")] = None,
    annotations: Annotated[Path | None, Option(help="For senses: PubTator, or annotate's corrected table.")] = None,
    model: Annotated[str | None, Option(help="With annotations: a sense model of the release, to go on from.")] = None,
    params: ParamsFile = None,
) -> None:
    """Train a model outside DVC."""
    from atomsense import api

    facts = api.train(release, out, previous, settings(params), task, corpus, annotations, model).manifest
    if task == "senses":
        return notice(f"Saved {out}, learnt from {facts['mentions']:,} mentions in {facts['documents']:,} documents.")
    figures = dict(facts["validation"])
    withheld = figures.pop("atoms")
    scored = (
        f"On {withheld:,} withheld atoms:" if withheld else "The release is too small to withhold atoms for a score."
    )
    notice(f"Saved {out}, with sample {facts['sample']}. {scored}")
    for method, scores in figures.items():
        notice(f"  {method}: accuracy {scores['accuracy']:.1%}, macro-F1 {scores['macro_f1']:.3f}")


def init(
    folder: Annotated[Path, Argument(help="Where to make it.")],
    upgrade: Annotated[bool, Option("--upgrade", help="Give an existing project this version's stages.")] = False,
) -> None:
    """Make a DVC project that is ready for `dvc repro`."""
    from atomsense.pipeline.scaffold import create_project, upgrade_project

    if upgrade:
        upgrade_project(folder)
        return notice(f"Upgraded {folder}. Run `dvc repro` there.")
    create_project(folder)
    notice(f"Made {folder}. List your releases in its params.yaml, or keep the open ones, and run `dvc repro` there.")
    notice("`dvc exp run` needs a commit first: git add --all && git commit --message 'Start the project'")
