"""Turn RRF files, ontologies and tables of terms into one release."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.omop import is_omop
from atomsense.formats.packing import is_packed, open_release
from atomsense.release.adding import Predict, added, with_predictions
from atomsense.release.joining import refuse_chance_joins, resolved
from atomsense.release.metathesaurus import OPTIONAL_FILES, listed, read_metathesaurus
from atomsense.release.settings import Filters
from atomsense.release.tables import KIND, SCHEMAS, Release
from atomsense.release.vocabularies import read_omop, read_vocabulary
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import kind_of, stored


def ingest(
    sources: Path | Sequence[Path],
    out: Path,
    filters: Filters,
    seed: int,
    predict: Predict | None = None,
    column: str | None = None,
) -> Release:
    """Later sources add to earlier ones. `predict` types the concepts that an own vocabulary gives no type."""
    sources = [sources] if isinstance(sources, Path) else sources
    with stored(out, KIND, filters=asdict(filters), seed=seed) as (folder, facts), ExitStack() as archives:
        tables = None
        for source in sources:
            if not source.exists():
                raise InputError(f"{source}: no such file or folder.")
            earlier = tables.atoms if tables else pl.LazyFrame(schema=SCHEMAS["atoms"])
            if kind_of(source) == KIND:
                later = Release(source).tables()
            elif is_omop(source):
                later = read_omop(source, filters.language)
            elif is_packed(source):
                later = read_metathesaurus(archives.enter_context(open_release(source)), filters, seed)
            else:
                later = read_vocabulary(source, column, seed, earlier)
            if tables is None:
                tables = later
                continue
            refuse_chance_joins(later.atoms, earlier, source)
            is_own = kind_of(source) != KIND and not is_packed(source)
            tables = added(tables, resolved(later, earlier) if is_own else later, source)
        if tables is None:
            raise InputError("A release needs at least one source.")
        (with_predictions(tables, predict) if predict else tables).write(folder)
        facts |= tables.facts | _counts(folder)
        if not facts["atoms"]:
            raise InputError(f"{sources[0]}: has no terms to keep, so the release would be empty.")
        inactive = {*facts["inactive"], *filters.inactive_sources} - set(filters.active_sources)
        facts["inactive"] = [name for name in facts["sources"] if name in inactive]
    notice(_summary(sources, facts))
    return Release(out)


def _counts(folder: Path) -> dict[str, Any]:
    concept = pl.col("concept")
    predicted = pl.col("predicted")
    has_group = pl.col("group").is_not_null()
    counts = pl.scan_parquet(folder / "atoms.parquet", glob=False).select(
        atoms=pl.len(),
        concepts=concept.n_unique(),
        unlabelled_atoms=(~has_group & ~predicted).sum(),
        unlabelled_concepts=concept.filter(~has_group & ~predicted).n_unique(),
        predicted_concepts=concept.filter(has_group & predicted).n_unique(),
        untyped_concepts=concept.filter(~has_group & predicted).n_unique(),
        decided_atoms=pl.sum("decided"),
        sources=pl.col("source").drop_nulls().unique().sort().implode(),
    )
    return counts.collect().row(0, named=True)


def _summary(sources: Sequence[Path], facts: dict[str, Any]) -> str:
    remarks = {
        "dropped": f"atoms dropped ({listed(facts['dropped'])})",
        "inactive": f"inactive sources, left out of group training only: {', '.join(facts['inactive'])}",
        "unlabelled_concepts": f"concepts with no known type in MRSTY: {facts['unlabelled_concepts']:,} "
        f"(unlabelled atoms: {facts['unlabelled_atoms']:,})",
        "predicted_concepts": f"concepts whose type is predicted, and marked so: {facts['predicted_concepts']:,}",
        "untyped_concepts": f"concepts without a type or a group: {facts['untyped_concepts']:,}. "
        "They are still found; `ingest` with a group model (--model) predicts both",
        "decided_atoms": f"terms that a curator decided: {facts['decided_atoms']:,}",
    }
    lines = [f"{' + '.join(map(str, sources))}: {facts['atoms']:,} atoms in {facts['concepts']:,} concepts"]
    lines += [remark for fact, remark in remarks.items() if facts[fact]]
    lines += [f"no {table}.RRF: {OPTIONAL_FILES[table]}" for table in facts["missing_files"]]
    return "\n  ".join(lines)
