"""Outputs that appear whole or not at all, and the manifest that every stored folder carries."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from atomsense.errors import InputError

FORMAT_VERSION = 3
MANIFEST = "manifest.json"


@contextmanager
def scratch_beside(target: Path, purpose: str = "draft") -> Iterator[Path]:
    """A temporary folder on the target's disk. Any that a killed run left for the same target is removed."""
    prefix = f".partial-{digest(target.name, purpose)}-"
    target.parent.mkdir(parents=True, exist_ok=True)
    for abandoned in target.parent.glob(f"{prefix}*"):
        shutil.rmtree(abandoned)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=target.parent) as folder:
        yield Path(folder)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at. It replaces `target` when the block succeeds."""
    target = target.resolve()
    with scratch_beside(target) as scratch:
        draft = scratch / target.name
        yield draft
        if draft.is_dir() and target.is_dir():
            target.rename(scratch / f"{target.name}.replaced")
        draft.replace(target)


@contextmanager
def stored(target: Path, kind: str, **facts: Any) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield an empty folder and its facts. Both are published at `target`, under a manifest."""
    require_replaceable(target, kind)
    with staged(target) as folder:
        folder.mkdir()
        yield folder, facts
        files = {name: file_digest(path) for name, path in _files(folder).items()}
        header = {"kind": kind, "format": FORMAT_VERSION, "digest": digest(files, facts)}
        write_json(folder / MANIFEST, header | facts)


def require_replaceable(target: Path, kind: str) -> None:
    """Refuse to write over anything but an empty folder or an earlier output of the same kind."""
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if kind_of(target) != kind:
        raise InputError(f"{target}: exists and holds no {kind}. Choose a new or empty folder.")


def kind_of(folder: Path) -> str | None:
    manifest = read_json(folder / MANIFEST) if (folder / MANIFEST).is_file() else None
    return manifest.get("kind") if isinstance(manifest, dict) else None


def read_manifest(folder: Path, kind: str) -> dict[str, Any]:
    if kind_of(folder) != kind:
        raise InputError(f"{folder}: holds no {kind} written by atomsense.")
    manifest: dict[str, Any] = read_json(folder / MANIFEST)
    if manifest["format"] > FORMAT_VERSION:
        raise InputError(f"{folder}: has format {manifest['format']}, which needs a newer atomsense.")
    for name, size in manifest.get("sizes", {}).items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise InputError(f"{folder / name}: is missing or damaged. Copy the whole {kind} again.")
    return manifest


def digest_of(folder: Path) -> str:
    """The hash of a stored folder's content, without reading that content."""
    return str(read_json(folder / MANIFEST)["digest"])


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def assemble(kind: str, parts: dict[str, Path], facts: dict[str, Any], out: Path) -> None:
    """Copy stored folders into one. Permissions are not copied, since DVC may have made files read-only."""
    with stored(out, kind, **facts) as (folder, recorded):
        for name, part in parts.items():
            shutil.copytree(part, folder / name, copy_function=shutil.copyfile)
        recorded["sizes"] = {name: path.stat().st_size for name, path in _files(folder).items()}


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: is damaged ({error}).") from error


def write_json(path: Path, value: Any) -> None:
    with staged(path) as draft:
        draft.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
