"""The lexicon of a release and the vectors of its names, each built once. A few added names only extend them."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import polars as pl

from atomsense import __version__
from atomsense.lexicon.index import COLUMNS, Lexicon
from atomsense.release.joining import OWN_ATOM
from atomsense.release.tables import Release
from atomsense.runtime.caching import built_once
from atomsense.runtime.locations import NothingWritable
from atomsense.runtime.storage import digest, kind_of, link_or_copy, read_manifest

LEXICONS = "lexicons"
MOST_KEPT = 12
LARGE_RELEASE, MOST_ADDED = 50_000, 20_000  # atoms

Built = TypeVar("Built")


def lexicon_of(release: Release) -> Lexicon:
    key = digest(release.digest, __version__)
    return cached(LEXICONS, key, partial(_built, release), store, Lexicon.open, "Indexing the release")


def store(lexicon: Lexicon, out: Path) -> None:
    """One that is on disk already takes no more room."""
    if lexicon.folder:
        shutil.copytree(lexicon.folder, out, copy_function=link_or_copy)
    else:
        lexicon.save(out)


def cached(
    shelf: str,
    key: str,
    build: Callable[[], Built],
    save: Callable[[Built, Path], None],
    open_saved: Callable[[Path], Built],
    announcement: str = "",
) -> Built:
    """From the cache, or in memory where there can be none."""

    def is_whole(folder: Path) -> object:
        return read_manifest(folder, kind_of(folder) or shelf)

    try:
        return open_saved(built_once(shelf, key, lambda out: save(build(), out), is_whole, MOST_KEPT, announcement))
    except NothingWritable:
        return build()


def _built(release: Release) -> Lexicon:
    """What a user added to a large release, its decisions and small vocabularies, is indexed apart from the rest."""
    atoms = release.atoms().select(COLUMNS).drop_nulls(["concept", "name"]).collect()
    is_own = pl.col("aui").str.starts_with(OWN_ATOM)
    is_added = atoms.select(pl.col("decided") | (is_own & (is_own.sum().over("source") <= MOST_ADDED))).to_series()
    rest = atoms.filter(~is_added)
    if len(rest) < LARGE_RELEASE:
        return Lexicon.build(atoms)
    # It is known by its content, since the release that it was first built for may be gone.
    content = rest.drop("types").with_columns(rest["types"].list.join(" ")).with_row_index().hash_rows().sum()
    base = cached(LEXICONS, digest(content, __version__), partial(Lexicon.build, rest), store, Lexicon.open)
    return Lexicon.build(pl.concat([rest, atoms.filter(is_added)]), base) if is_added.any() else base
