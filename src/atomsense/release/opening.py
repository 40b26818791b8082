"""A release from whatever a user names: an ingested folder, or anything that `ingest` takes."""

from dataclasses import asdict
from pathlib import Path

from atomsense import __version__
from atomsense.formats.packing import files_read
from atomsense.release.settings import Filters
from atomsense.release.tables import KIND, Release
from atomsense.runtime.caching import built_once
from atomsense.runtime.storage import digest, file_digest, kind_of

KEPT_RELEASES = 8


def opened(source: Path, filters: Filters | None = None, seed: int = 0) -> Release:
    """What has to be ingested is kept in the cache by its content, where only its owner can read it."""
    return Release(source) if kind_of(source) == KIND else _cached(source, filters or Filters(), seed)


def _cached(source: Path, filters: Filters, seed: int) -> Release:
    def build(folder: Path) -> None:
        from atomsense.release.ingest import ingest

        ingest(source, folder, filters, seed)

    content = [(path.name, file_digest(path)) for path in files_read(source)]
    key = digest(content, asdict(filters), seed, __version__)
    return Release(built_once("releases", key, build, lambda folder: Release(folder).tables(), KEPT_RELEASES))
