"""Open a stored model of any format. One of an earlier format is converted once, into the cache."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from atomsense.runtime.caching import built_once
from atomsense.runtime.forks import fork_proof
from atomsense.runtime.kinds import GROUPS_MODEL, MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.staging import scratch_beside
from atomsense.runtime.storage import FORMAT_VERSION, assemble, facts_of, kind_of, read_manifest

if TYPE_CHECKING:
    from atomsense.groups.model import GroupModel
    from atomsense.senses.model import SenseModel


def open_model(folder: Path, masked: bool = False) -> Any:
    """A `GroupModel` or a `SenseModel`."""
    return open_senses(folder) if kind_of(folder) == MODEL_KINDS[SENSES_MODEL] else open_groups(folder, masked)


def open_groups(folder: Path, masked: bool = False) -> "GroupModel":
    return fork_proof(partial(_open_groups, masked=masked), folder)


def open_senses(folder: Path) -> "SenseModel":
    return fork_proof(_open_senses, folder)


def _open_groups(folder: Path, masked: bool) -> "GroupModel":
    """A model of an earlier format withheld no concept, so it has nothing to mask."""
    if read_manifest(folder, MODEL_KINDS[GROUPS_MODEL])["format"] == FORMAT_VERSION:
        from atomsense.groups.model import GroupModel

        return GroupModel(folder, masked)
    from atomsense.migrations import groups

    return groups.open_migrated(_current(folder, MODEL_KINDS[GROUPS_MODEL], groups.migrate))


def _open_senses(folder: Path) -> "SenseModel":
    from atomsense.senses.model import SenseModel

    if read_manifest(folder, MODEL_KINDS[SENSES_MODEL])["format"] == FORMAT_VERSION:
        return SenseModel(folder)
    from atomsense.migrations import senses

    return SenseModel(_current(folder, MODEL_KINDS[SENSES_MODEL], senses.migrate))


def _current(old: Path, kind: str, migrate: Callable[[Path, Path], dict[str, Path]]) -> Path:
    """`migrate(old, scratch)` writes the parts that differ, and returns the folders of all parts."""
    manifest = read_manifest(old, kind)
    facts = facts_of(manifest) | {"migrated_from": manifest["format"]}

    def convert(out: Path) -> None:
        with scratch_beside(out, "migration") as scratch:
            assemble(kind, migrate(old, scratch), facts, out)

    key = f"{manifest['digest']}-{FORMAT_VERSION}"
    announcement = f"{old}: converting this model of format {manifest['format']}"
    return built_once("migrated", key, convert, partial(read_manifest, kind=kind), announcement=announcement)
