"""Annotate a folder of files, such as all of PubMed, with a worker of a cluster for each few files."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from atomsense.formats.documents import document_files, in_batches, read_file
from atomsense.runtime.cluster import spread

if TYPE_CHECKING:
    from atomsense.senses.model import SenseModel

JOB_BYTES = 1_000_000  # small files are bundled up to this, since each job has its overhead

Filters = tuple[Sequence[str], Sequence[str], Sequence[str]]  # groups, sources and types
Files = list[tuple[Path, str]]


def annotate_folder(model: Path, folder: Path, filters: Filters, cluster: str) -> Iterator[pl.DataFrame]:
    from atomsense.senses.model import SenseModel

    jobs: list[Files] = []
    size, model = JOB_BYTES, model.resolve()
    for file, name in document_files(folder.resolve()):
        if size >= JOB_BYTES:
            jobs.append([])
            size = 0
        jobs[-1].append((file, name))
        size += file.stat().st_size
    return spread(lambda: partial(_annotate, SenseModel(model), filters), jobs, cluster)


def _annotate(model: "SenseModel", filters: Filters, files: Files) -> Iterator[pl.DataFrame]:
    documents = (document for file, name in files for document in read_file(file, name))
    return (model.mentions(batch, *filters).drop("number") for batch in in_batches(documents))
