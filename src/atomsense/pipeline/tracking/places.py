"""Where the registry and its models lie, and what it held when it was last read. Nothing here imports MLflow."""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from atomsense.errors import InputError, NoModel
from atomsense.pipeline.tracking.history import History
from atomsense.runtime import locations
from atomsense.runtime.storage import digest, read_json, write_json

VARIABLE = "MLFLOW_TRACKING_URI"
DATABASE, ARTIFACTS = "mlflow.db", "mlruns"
CHAMPION, CHALLENGER = "champion", "challenger"
SQLITE, SQLITE_HEADER_BYTES = "sqlite:///", 100


@dataclass(frozen=True)
class Listing:
    """A registered model's version numbers by alias, their local folders by number, and its champions so far."""

    aliases: dict[str, str]
    folders: dict[str, str]
    history: History


def project_store() -> Path:
    if root := locations.project_root():
        return root / DATABASE
    raise NoModel(f"There is no registry here. Run this inside a project, set {VARIABLE}, or name a model folder.")


def private_copy(content: str) -> Path:
    """Where a server's artifact is kept, by the hash of its content."""
    return locations.cache() / "copies" / digest(content)


def state() -> str | None:
    """A mark that every write to a SQLite store changes, whoever makes it. Other stores have none.

    The header counts the commits. The sizes and times cover a replaced file, and a write-ahead log beside it.
    """
    uri = os.environ.get(VARIABLE) or f"{SQLITE}{project_store()}"
    if not uri.startswith(SQLITE) or "MLFLOW_REGISTRY_URI" in os.environ:
        return None
    database = Path(uri.removeprefix(SQLITE)).resolve()
    if not database.is_file():
        return None
    with database.open("rb") as file:
        header = file.read(SQLITE_HEADER_BYTES)
    stats = [path.stat() for path in (database, Path(f"{database}-wal")) if path.exists()]
    return digest(str(database), header.hex(), [(stat.st_size, stat.st_mtime_ns) for stat in stats])


def remember(name: str, listing: Listing, read_in: str | None) -> None:
    """`read_in` is the store's state from before the listing was read, so that a write meanwhile voids it."""
    if read_in:
        with suppress(OSError):  # a read-only project answers too, only more slowly
            write_json(_memory(name), {"state": read_in} | asdict(listing))


def recall(name: str) -> Listing | None:
    """The listing, if nothing has been written to the store since it was read."""
    try:
        kept = read_json(_memory(name))
        listing = Listing(kept["aliases"], kept["folders"], History(**kept["history"]))
    except (OSError, InputError, KeyError, TypeError):  # it is damaged, or an earlier atomsense wrote it
        return None
    return listing if kept.get("state") == state() else None


def _memory(name: str) -> Path:
    return locations.cache() / "registry" / f"{name}.json"
