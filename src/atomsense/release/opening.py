"""A release from whatever a user names: an ingested folder, or anything that `ingest` takes."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from atomsense.release.ingest import Filters, ingest
from atomsense.release.tables import KIND, Release
from atomsense.runtime.storage import kind_of


@contextmanager
def opened(source: Path, filters: Filters | None = None, seed: int = 0) -> Iterator[Release]:
    if kind_of(source) == KIND:
        yield Release(source)
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield ingest(source, Path(scratch, "release"), filters or Filters(), seed)
