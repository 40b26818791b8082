"""What the conversions share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from atomsense.learning.ranker import Ranker
from atomsense.runtime.caching import built_once
from atomsense.runtime.staging import scratch_beside
from atomsense.runtime.storage import (
    FORMAT_VERSION,
    MANIFEST,
    assemble,
    facts_of,
    link_or_copy,
    read_json,
    read_manifest,
    stored,
)

# The weights that have a column for each feature, and what a feature gets that the ranker never saw.
BY_FEATURE = {"centre": 0, "scale": 1, "own.weight": 0, "direct.weight": 0}


def current(folder: Path, kind: str, migrate: Callable[[Path, int, Path], None]) -> Path:
    """A model's folder, or its conversion. `migrate(old, format, out)` writes the parts that differ into `out`."""
    manifest = read_manifest(folder, kind)
    if manifest["format"] == FORMAT_VERSION:
        return folder

    def convert(out: Path) -> None:
        with scratch_beside(out, "migration") as scratch:
            migrate(folder, manifest["format"], scratch)
            parts = {part.name: part for part in (*folder.iterdir(), *scratch.iterdir()) if part.is_dir()}
            assemble(kind, parts, facts_of(manifest) | {"migrated_from": manifest["format"]}, out)

    key = f"{manifest['digest']}-{FORMAT_VERSION}"
    announcement = f"{folder}: converting this model of format {manifest['format']}"
    return built_once("migrated", key, convert, partial(read_manifest, kind=kind), announcement=announcement)


@contextmanager
def converted(old: Path, out: Path, *kept: str, **facts: Any) -> Iterator[Path]:
    """A new part of the old one's kind, with its facts and further ones, and the files that match a `kept` pattern."""
    manifest = read_json(old / MANIFEST)
    with stored(out, manifest["kind"], **facts_of(manifest) | facts) as (folder, _):
        for file in {file for pattern in kept for file in old.glob(pattern) if file.is_file()} - {old / MANIFEST}:
            copy = folder / file.relative_to(old)
            copy.parent.mkdir(parents=True, exist_ok=True)
            link_or_copy(file, copy)
        yield folder


def with_features(ranker: Ranker, old: Sequence[object], new: Sequence[object]) -> Ranker:
    """For other features, matched by name. It ignores those that it never saw, and takes lost ones as average."""
    columns = [old.index(name) if name in old else -1 for name in new]
    weights = dict(ranker.weights)
    for name, filling in BY_FEATURE.items():
        weights[name] = np.insert(weights[name], len(old), filling, axis=-1).take(columns, axis=-1)
    return Ranker(weights)
