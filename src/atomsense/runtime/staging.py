"""Files and folders that appear whole or not at all, also after a kill, a power cut or a full disk."""

import errno
import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from atomsense.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
FULL_BELOW = 2**16  # free bytes


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at. It replaces `target`, with its permissions, if the block succeeds."""
    target = target.resolve()
    require_writable(target)
    with scratch_beside(target) as scratch:
        draft = scratch / target.name
        replaced = scratch / f"{target.name}.replaced"
        yield draft
        _flush(draft)
        copy_permissions(target, draft)
        try:
            if draft.is_dir() and target.is_dir():
                target.rename(replaced)
            draft.replace(target)
        finally:
            if replaced.exists() and not target.exists():  # interrupted between the two
                replaced.rename(target)


@contextmanager
def scratch_beside(target: Path, purpose: str = "draft") -> Iterator[Path]:
    """A temporary folder on the target's disk. Any that a killed run left for the same target is removed."""
    prefix = _prefix(target, purpose)
    with reserved(target, purpose):
        for abandoned in target.parent.glob(f"{prefix}-*"):
            shutil.rmtree(abandoned)
        with tempfile.TemporaryDirectory(prefix=f"{prefix}-", dir=target.parent) as folder:
            try:
                yield Path(folder)
            except Exception as error:
                if code := _lack_of_room(error, folder):
                    raise OSError(code, os.strerror(code), str(target)) from error
                raise


@contextmanager
def reserved(target: Path, purpose: str, wait: bool = True) -> Iterator[None]:
    """One process at a time works on a target for a purpose. A killed one holds up nobody."""
    from filelock import FileLock, Timeout

    lock = target.parent / f"{_prefix(target, purpose)}.lock"
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(lock, timeout=-1 if wait else 0))
        except Timeout as error:
            raise InputError(f"{target}: another command is writing it. Wait, or choose another name.") from error
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(target)) from error  # the user does not know the lock
        held.callback(lock.unlink, missing_ok=True)
        yield


def require_writable(target: Path) -> None:
    """Renaming would replace a read-only file or folder, which its owner meant to protect."""
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise InputError(f"{target}: is read-only. Choose another name, or make it writable.")


def copy_permissions(old: Path, new: Path) -> None:
    """A new file that is read-only is a link into DVC's cache, which must stay protected."""
    if old.exists() and new.exists() and old.is_dir() == new.is_dir() and new.stat().st_mode & stat.S_IWUSR:
        with suppress(PermissionError):  # only a member of the group can give a file to it
            os.chown(new, -1, old.stat().st_gid)
        shutil.copymode(old, new)


def _prefix(target: Path, purpose: str) -> str:
    return f".partial-{hashlib.sha256(os.fsencode(f'{target.name}/{purpose}')).hexdigest()[:20]}"


def _flush(draft: Path) -> None:
    """After a power cut, a file that was renamed before it reached the disk has its size, and holds zeros."""
    for path in filter(Path.is_file, (draft, *draft.rglob("*"))):
        with path.open("rb") as file:
            os.fsync(file)


def _lack_of_room(error: Exception, folder: str) -> int | None:
    """The system's code for it. Each library reports a full disk in its own way, and some hide the cause."""
    if isinstance(error, InputError):
        return None
    for code in NO_ROOM:
        if os.strerror(code) in str(error):
            return code
    return errno.ENOSPC if shutil.disk_usage(folder).free < FULL_BELOW else None
