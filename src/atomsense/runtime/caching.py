"""Folders that are built once, and then found in the cache."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from atomsense.errors import InputError
from atomsense.runtime.locations import caches, first_writable, is_writable
from atomsense.runtime.progress import notice
from atomsense.runtime.staging import staged


def built_once(
    shelf: str,
    key: str,
    build: Callable[[Path], object],
    is_whole: Callable[[Path], object],
    most_kept: int | None = None,
    announcement: str = "",
) -> Path:
    """The folder `shelf/key` in the cache. If it is missing or damaged, `build` first makes it at the path it is given.

    Of a damaged folder, `is_whole` may also raise an `InputError`. The shelf keeps the `most_kept` last used. A cache
    that is read-only still gives what it holds, and the rest is built in the next one.
    """
    for cache in caches():
        if _usable(cache / shelf / key, is_whole):
            return cache / shelf / key
        if is_writable(cache / shelf):
            break
    from filelock import FileLock

    folder = first_writable(cache / shelf for cache in caches()) / key
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold licensed strings
    with FileLock(folder.with_name(f".{key}.lock")):
        if _usable(folder, is_whole):  # another process has just built it
            return folder
        if announcement:
            notice(f"{announcement} once, in {folder}")
        if most_kept:
            _keep_last_used(folder.parent, most_kept - 1)
        with staged(folder) as draft:
            build(draft)
    return folder


def _usable(folder: Path, is_whole: Callable[[Path], object]) -> bool:
    try:
        if not is_whole(folder):
            return False
    except (InputError, OSError):
        return False
    with suppress(OSError):  # a read-only cache needs no record of use
        os.utime(folder)
    return True


def _keep_last_used(shelf: Path, count: int) -> None:
    with suppress(FileNotFoundError):  # another process is making room too
        by_last_use = sorted(shelf.glob("[!.]*/"), key=lambda folder: -folder.stat().st_mtime)
        for unused in by_last_use[count:]:
            shutil.rmtree(unused, ignore_errors=True)
