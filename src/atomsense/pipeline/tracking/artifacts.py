"""The files of logged models and runs, on this machine."""

import filecmp
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import mlflow
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from atomsense.errors import InputError
from atomsense.pipeline.tracking.places import private_copy
from atomsense.pipeline.tracking.store import connect, needing_its_driver, relocated
from atomsense.runtime.caching import built_once
from atomsense.runtime.staging import scratch_beside

WORTH_SHARING = 2**20  # bytes


def fetch(uri: str, afresh: bool = False) -> Path:
    """A local store's files are used where they lie. A server's are downloaded once, or again if `afresh`."""
    try:
        location, content = _source(uri)
        return _local(location) or _download(location, content, afresh)
    except (MlflowException, OSError) as error:
        raise InputError(f"{uri}: cannot be loaded. {error}") from error


def folder_of(version: ModelVersion) -> Path:
    """Where `fetch` finds or puts a version."""
    location, content = _version_source(version)
    return _local(location) or private_copy(content)


def share(folder: Path, others: Iterable[Path]) -> None:
    """Replace large files by hard links to their equals in other folders. A copy of the folder is still whole."""
    known = {(file.name, file.stat().st_size, other): file for other in others for file in _large_files(other)}
    for file in _large_files(folder):
        alike = (twin for (*looks, _), twin in known.items() if looks == [file.name, file.stat().st_size])
        twin = next((twin for twin in alike if not twin.samefile(file) and filecmp.cmp(twin, file, False)), None)
        if twin:
            with suppress(OSError), scratch_beside(file) as scratch:  # not every file system has hard links
                (scratch / file.name).hardlink_to(twin)
                (scratch / file.name).replace(file)


def _source(uri: str) -> tuple[str, str | None]:
    """Where the files are stored, and what identifies their content if they cannot change."""
    client, (scheme, _, path) = connect(), uri.partition(":/")
    if scheme == "runs":
        run, _, folder = path.partition("/")
        if client.list_artifacts(run, folder):
            return f"{client.get_run(run).info.artifact_uri}/{folder}", uri
    if scheme != "models":
        return uri, None
    if "@" in path:
        return _version_source(client.get_model_version_by_alias(*path.split("@", 1)))
    name, _, number = path.partition("/")
    if number.isdecimal():
        return _version_source(client.get_model_version(name, number))
    if number == "latest" and (versions := client.search_model_versions(f"name = '{name}'")):
        return _version_source(max(versions, key=lambda version: int(version.version)))
    return (uri, None) if number else (client.get_logged_model(name).artifact_location, uri)


def _version_source(version: ModelVersion) -> tuple[str, str]:
    location = connect().get_model_version_download_uri(version.name, str(version.version))
    return location, version.tags.get("content", location)


def _local(location: str) -> Path | None:
    address = urlsplit(relocated(location))
    return {"": Path(location), "file": Path(url2pathname(address.path))}.get(address.scheme)


def _download(location: str, content: str | None, afresh: bool) -> Path:
    def download(copy: Path) -> None:
        with scratch_beside(copy, "download") as scratch, needing_its_driver(location):
            (scratch / "files").mkdir()
            Path(mlflow.artifacts.download_artifacts(location, dst_path=str(scratch / "files"))).rename(copy)
        share(copy, [other for other in private.parent.glob("[!.]*") if other != private])

    private = private_copy(content or location)
    reusable = content is not None and not afresh
    return built_once(private.parent.name, private.name, download, lambda copy: reusable and copy.exists())


def _large_files(folder: Path) -> list[Path]:
    return [file for file in folder.rglob("*") if file.is_file() and file.stat().st_size >= WORTH_SHARING]
