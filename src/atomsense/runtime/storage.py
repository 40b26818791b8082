"""Stored folders, and the manifest that each carries."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from atomsense.errors import InputError
from atomsense.runtime.staging import copy_permissions, require_writable, staged

FORMAT_VERSION = 4
MANIFEST = "manifest.json"
UNLISTED_FILES = ("atoms.parquet", "all_auis.parquet", "relations.parquet", "definitions.parquet")


@contextmanager
def stored(target: Path, kind: str, **facts: Any) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield an empty folder and its facts. Both are published at `target`, under a manifest.

    Files that a user put into an earlier output at `target` stay.
    """
    require_replaceable(target, kind)
    with staged(target) as folder:
        folder.mkdir()
        yield folder, facts
        files = {name: file_digest(path) for name, path in _files(folder).items()}
        header = {"kind": kind, "format": FORMAT_VERSION, "digest": digest(files, facts)}
        write_json(folder / MANIFEST, header | facts | {"files": list(files)})
        if kind_of(target):
            _carry_over(target, folder)


def require_replaceable(target: Path, kind: str) -> None:
    """Refuse to write over anything but an empty folder or an earlier output of the same kind."""
    require_writable(target)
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


def own_files(folder: Path) -> set[Path]:
    """The files and subfolders of a stored folder that atomsense wrote."""
    manifest = read_json(folder / MANIFEST)
    # A release of format 1 or 2 does not list its files.
    names = manifest.get("files") or manifest.get("sizes") or UNLISTED_FILES
    return {folder / part for name in (MANIFEST, *names) for part in (name, *Path(name).parents)}


def facts_of(manifest: dict[str, Any]) -> dict[str, Any]:
    """What a manifest says about the content, and not about the folder that holds it."""
    return {key: value for key, value in manifest.items() if key not in ("kind", "format", "digest", "sizes", "files")}


def digest_of(folder: Path) -> str:
    """The hash of a stored folder's content, without reading that content."""
    return str(read_json(folder / MANIFEST)["digest"])


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def assemble(kind: str, parts: dict[str, Path], facts: dict[str, Any], out: Path) -> None:
    """Join stored folders into one."""
    with stored(out, kind, **facts) as (folder, recorded):
        for name, part in parts.items():
            shutil.copytree(part, folder / name, copy_function=link_or_copy)
        recorded["sizes"] = sizes_of(folder)


def sizes_of(folder: Path) -> dict[str, int]:
    """As the fact `sizes`, they let `read_manifest` notice a file that is missing or cut short."""
    return {name: path.stat().st_size for name, path in _files(folder).items()}


def link_or_copy(source: str | Path, copy: str | Path) -> None:
    """A link is safe, since stored files are never changed in place."""
    try:
        os.link(Path(source).resolve(), copy)
    except OSError:  # another disk, or one without links
        shutil.copyfile(source, copy)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: is damaged ({error}).") from error


def write_json(path: Path, value: Any) -> None:
    with staged(path) as draft:
        draft.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def _carry_over(old: Path, new: Path) -> None:
    """Give `new` the permissions of `old`, and whatever is in `old` that atomsense did not write."""
    ours = own_files(old)
    paths = {path.relative_to(old).as_posix(): path for path in sorted(old.rglob("*"))}
    for name, path in paths.items():
        if path in ours:
            continue
        kept = new / name
        kept.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink() and not kept.exists():
            kept.symlink_to(path.readlink())
        elif path.is_dir() and not kept.is_file():
            kept.mkdir(exist_ok=True)
        elif kept.exists():
            raise InputError(f"{path}: was not written by atomsense, and would be overwritten. Move it away.")
        else:
            link_or_copy(path, kept)
    for name, path in paths.items():
        if not (new / name).is_symlink():
            copy_permissions(path, new / name)


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
