"""Annotate a folder of files, such as all of PubMed, with a worker of a cluster for each few files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.formats.documents import DocumentFile, document_files, in_batches
from atomsense.runtime.cluster import spread
from atomsense.senses.model import SenseModel

JOB_BYTES = 1_000_000  # small files are bundled up to this, since each job has its overhead


def annotate_folder(
    model: Path, folder: Path, options: dict[str, Any], cluster: str, column: str | None = None
) -> Iterator[pl.DataFrame]:
    """`options` are those of `SenseModel.mentions`."""
    jobs: list[list[DocumentFile]] = []
    size, model = JOB_BYTES, model.resolve()
    for file in document_files(folder.resolve(), column):
        if size >= JOB_BYTES:
            jobs.append([])
            size = 0
        jobs[-1].append(file)
        size += file.path.stat().st_size
    return spread(lambda: partial(_annotate, SenseModel(model), options), jobs, cluster)


def _annotate(model: SenseModel, options: dict[str, Any], files: list[DocumentFile]) -> Iterator[pl.DataFrame]:
    documents = (document for file in files for document in file.documents())
    return (model.mentions(batch, **options).drop("number") for batch in in_batches(documents))
