"""Where state that is not a DVC output lives."""

import os
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from atomsense.errors import InputError

SHARED_MEMORY = "/dev/shm"


class NothingWritable(InputError, OSError):
    """There is no place for a cache."""


def project_root() -> Path | None:
    """The user's DVC project. Queued experiments run in a copy, and `DVC_ROOT` names the original."""
    if "DVC_ROOT" in os.environ:
        return Path(os.environ["DVC_ROOT"]).resolve()
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "dvc.yaml").is_file()), None)


def downloads() -> Path:
    """Public data, shared by all of a user's projects."""
    return first_writable(user_caches()) / "downloads"


def cache() -> Path:
    """Work that a later run resumes or reuses. Deleting it costs only time."""
    return first_writable(caches())


def caches() -> Iterator[Path]:
    """The places for the cache, best first."""
    if root := project_root():
        yield root / ".cache"
    yield from user_caches()


def user_caches() -> Iterator[Path]:
    """Those that do not depend on the project."""
    yield user_cache_path("atomsense")
    with suppress(OSError):
        yield _private_folder(Path(tempfile.gettempdir()))
    with suppress(OSError):
        yield _private_folder(Path(SHARED_MEMORY))


def first_writable(folders: Iterable[Path]) -> Path:
    for folder in folders:
        if is_writable(folder):
            return folder
    raise NothingWritable("This needs a cache, and no folder can be written. Set TMPDIR to one that can.")


def is_writable(folder: Path) -> bool:
    """Whether files can be put in it, once it has been made."""
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    return os.access(existing, os.W_OK | os.X_OK) and existing.is_dir()


def _private_folder(parent: Path) -> Path:
    """Caches hold licensed strings and compiled code, so a folder that others own or can enter will not do."""
    folder = parent / f"atomsense-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise PermissionError(f"{folder}: is not private.")
    return folder


def _stand_in_for_missing_folders() -> None:
    """A read-only container may lack the folders that libraries take for granted."""
    try:
        Path.home()
    except RuntimeError:  # a uid with no passwd entry, for which MLflow would not even import
        os.environ["HOME"] = "/nonexistent"
    if any(os.access(folder, os.W_OK) for folder in (os.environ.get("TMPDIR", ""), "/tmp", "/var/tmp")):
        return
    if os.access(SHARED_MEMORY, os.W_OK):
        os.environ["TMPDIR"] = SHARED_MEMORY
    else:
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", "/")  # on import, torch makes this folder unless it exists


_stand_in_for_missing_folders()
