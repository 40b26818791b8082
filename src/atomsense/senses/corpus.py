"""Annotate a folder of files, such as all of PubMed, with a worker of a cluster for each few files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.formats.documents import DocumentFile, document_files, in_batches
from atomsense.runtime.cluster import spread
from atomsense.senses.untrained import UntrainedModel, from_recipe

JOB_BYTES = 1_000_000  # small files are bundled up to this, since each job has its overhead


def annotate_folder(
    model: UntrainedModel, folder: Path, options: dict[str, Any], cluster: str, column: str | None = None
) -> Iterator[pl.DataFrame]:
    """`options` are those of the model's `mentions`."""
    jobs: list[list[DocumentFile]] = []
    size = JOB_BYTES
    recipe = model.recipe()
    for file in document_files(folder.resolve(), column):
        if size >= JOB_BYTES:
            jobs.append([])
            size = 0
        jobs[-1].append(file)
        size += file.path.stat().st_size
    return spread(lambda: partial(_annotate, from_recipe(*recipe), options), jobs, cluster)


def _annotate(model: UntrainedModel, options: dict[str, Any], files: list[DocumentFile]) -> Iterator[pl.DataFrame]:
    documents = (document for file in files for document in file.documents())
    return (model.mentions(batch, **options).drop("number") for batch in in_batches(documents))
