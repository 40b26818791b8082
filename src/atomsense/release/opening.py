"""A release from whatever a user names: an ingested folder, or anything that `ingest` takes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from atomsense import __version__
from atomsense.errors import InputError
from atomsense.formats.packing import files_read
from atomsense.release.settings import Filters
from atomsense.release.tables import KIND, Release
from atomsense.runtime.locations import cache
from atomsense.runtime.storage import digest, file_digest, kind_of

KEPT_RELEASES = 8


@contextmanager
def opened(source: Path, filters: Filters | None = None, seed: int = 0) -> Iterator[Release]:
    """What has to be ingested is kept in the cache by its content, where only its owner can read it."""
    yield Release(source) if kind_of(source) == KIND else _cached(source, filters or Filters(), seed)


def _cached(source: Path, filters: Filters, seed: int) -> Release:
    from filelock import FileLock

    content = [(path.name, file_digest(path)) for path in files_read(source)]
    home = cache() / "releases"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = home / digest(content, asdict(filters), seed, __version__)
    with FileLock(home / ".lock"):
        with suppress(InputError):  # absent or damaged
            release = Release(folder)
            release.tables()
            folder.touch()
            return release
        from atomsense.release.ingest import ingest

        shutil.rmtree(folder, ignore_errors=True)
        for unused in sorted(home.glob("[!.]*"), key=lambda path: -path.stat().st_mtime)[KEPT_RELEASES - 1 :]:
            shutil.rmtree(unused)
        return ingest(source, folder, filters, seed)
