"""Turn RRF files into a release."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.packing import open_release
from atomsense.release.metathesaurus import OPTIONAL_FILES, listed, read_metathesaurus
from atomsense.release.settings import Filters
from atomsense.release.tables import KIND, Release
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import stored


def ingest(source: Path, out: Path, filters: Filters, seed: int) -> Release:
    if source.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{out}: holds the input {source}. Choose another folder.")
    with open_release(source) as files, stored(out, KIND, filters=asdict(filters), seed=seed) as (folder, facts):
        if "MRSTY" not in files:
            raise InputError(f"{source}: holds no MRSTY.RRF beside MRCONSO.RRF, so atoms would have no group.")
        tables = read_metathesaurus(files, filters, seed)
        tables.write(folder)
        facts |= tables.facts | _counts(folder)
        inactive = {*facts["old_sources"], *filters.inactive_sources} - set(filters.active_sources)
        facts["inactive"] = [name for name in facts["sources"] if name in inactive]
    notice(_summary(source, facts))
    return Release(out)


def _counts(folder: Path) -> dict[str, Any]:
    unlabelled = pl.col("concept").filter(pl.col("group").is_null())
    counts = pl.scan_parquet(folder / "atoms.parquet", glob=False).select(
        atoms=pl.len(),
        concepts=pl.col("concept").n_unique(),
        unlabelled_atoms=unlabelled.len(),
        unlabelled_concepts=unlabelled.n_unique(),
        sources=pl.col("source").drop_nulls().unique().sort().implode(),
    )
    return counts.collect().row(0, named=True)


def _summary(source: Path, facts: dict[str, Any]) -> str:
    lines = [f"{source}: {facts['atoms']:,} atoms in {facts['concepts']:,} concepts"]
    if facts["dropped"]:
        lines.append(f"atoms dropped ({listed(facts['dropped'])})")
    if facts["inactive"]:
        lines.append(f"inactive sources, left out of group training only: {', '.join(facts['inactive'])}")
    if facts["unlabelled_concepts"]:
        lines.append(
            f"concepts with no known type in MRSTY: {facts['unlabelled_concepts']:,} "
            f"(unlabelled atoms: {facts['unlabelled_atoms']:,})"
        )
    lines += [f"no {table}.RRF: {OPTIONAL_FILES[table]}" for table in facts["missing_files"]]
    return "\n  ".join(lines)
