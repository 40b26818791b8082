"""Turn RRF files into a release: filtered atoms with their group, source name and second-top node."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.draws import draw
from atomsense.errors import InputError
from atomsense.formats import rrf
from atomsense.formats.packing import PackedFile, open_release
from atomsense.progress import notice
from atomsense.release.semantic_types import GROUP_OF_TYPE
from atomsense.release.tables import KIND, Release
from atomsense.storage import stored

OPTIONAL_FILES = {
    "MRHIER": "atoms have no second-top node",
    "MRSAB": "sources go by their abbreviations, and none is dropped for its age",
    "MRREL": "the release has no relations",
    "MRDEF": "the release has no definitions",
}
# NLM's own sources have no versions, so their entry date says nothing of their upkeep.
ALWAYS_ACTIVE = ("MTH", "SRC")
ROW_GROUP = 250_000


@dataclass(frozen=True)
class Filters:
    """Which atoms a release keeps, besides their not being suppressible."""

    language: str = "ENG"
    max_source_age: int | None = 5
    inactive_sources: tuple[str, ...] = ()


def ingest(source: Path, out: Path, filters: Filters, seed: int) -> Release:
    if source.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{out}: holds the input {source}. Choose another folder.")
    with open_release(source) as files, stored(out, KIND, filters=asdict(filters), seed=seed) as (folder, facts):
        if "MRSTY" not in files:
            raise InputError(f"{source}: holds no MRSTY.RRF beside MRCONSO.RRF, so atoms would have no group.")
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            facts |= _write_tables(_Spill(files, Path(scratch)), folder, filters, seed)
        facts["missing_files"] = sorted(OPTIONAL_FILES.keys() - files.keys())
    notice(_summary(source, facts))
    return Release(out)


@dataclass(frozen=True)
class _Spill:
    """Moves a file to Parquet block by block, so that it is never in memory whole."""

    files: dict[str, PackedFile]
    folder: Path

    def __call__(
        self, table: str, columns: Sequence[str], reduce: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows
    ) -> pl.LazyFrame:
        paths = []
        for index, rows in enumerate(rrf.read(self.files.get(table, PackedFile(table, {})), table, columns)):
            paths.append(self.folder / f"{table}-{index}.parquet")
            reduce(rows).write_parquet(paths[-1], compression="lz4", statistics=False)
        return pl.scan_parquet(paths, glob=False)


def _write_tables(spill: _Spill, folder: Path, filters: Filters, seed: int) -> dict[str, Any]:
    everything = spill(
        "MRCONSO", ["CUI", "LAT", "TS", "STT", "ISPREF", "AUI", "SCUI", "SDUI", "SAB", "TTY", "CODE", "STR", "SUPPRESS"]
    )
    sources = _sources(spill, filters)
    inactive = sorted({*sources.filter("stale")["SAB"], *filters.inactive_sources})
    reason = (
        pl.when(pl.col("LAT").ne_missing(filters.language))
        .then(pl.lit("other language"))
        .when(pl.col("SUPPRESS").ne_missing("N"))
        .then(pl.lit("suppressible"))
        .when(pl.col("SAB").is_in(inactive))
        .then(pl.lit("inactive source"))
    )
    reasons = dict(everything.group_by(reason).len().collect().rows())
    if not reasons.pop(None, 0):
        cause = f"the filters dropped every atom ({_listed(reasons)})" if reasons else "the file is empty"
        raise InputError(f"{spill.files['MRCONSO'].label}: {cause}.")

    atoms = (
        _with_hierarchy(everything.filter(reason.is_null()), everything, spill)
        .join(_labels(spill, seed).lazy(), on="CUI", how="left", maintain_order="left")
        .join(sources.lazy(), on="SAB", how="left", maintain_order="left")
        .select(
            aui="AUI",
            concept="CUI",
            source="SAB",
            source_name=pl.coalesce("source_name", "SAB"),
            source_concept="SCUI",
            code="CODE",
            name="STR",
            term_type="TTY",
            preferred=((pl.col("TS") == "P") & (pl.col("STT") == "PF") & (pl.col("ISPREF") == "Y")).fill_null(False),
            hierarchy="hierarchy",
            group="group",
            types="types",
        )
    )
    tables = {
        "atoms": atoms,
        "all_auis": everything.select(aui="AUI", concept="CUI"),
        "relations": _relations(spill, inactive),
        "definitions": _definitions(spill, inactive),
    }
    for name, table in tables.items():
        table.sink_parquet(folder / f"{name}.parquet", row_group_size=ROW_GROUP)

    unlabelled = pl.col("concept").filter(pl.col("group").is_null())
    counts = pl.scan_parquet(folder / "atoms.parquet", glob=False).select(
        atoms=pl.len(),
        concepts=pl.col("concept").n_unique(),
        unlabelled_atoms=unlabelled.len(),
        unlabelled_concepts=unlabelled.n_unique(),
    )
    return counts.collect().row(0, named=True) | {"dropped": dict(sorted(reasons.items())), "inactive": inactive}


def _sources(spill: _Spill, filters: Filters) -> pl.DataFrame:
    """Each source's name, and whether its latest version entered the Metathesaurus too long ago."""
    year = pl.col("IMETA").str.head(4).cast(pl.Int32, strict=False)
    too_old = year.max() - year > pl.lit(filters.max_source_age, pl.Int32)
    return (
        spill("MRSAB", ["RSAB", "SON", "SSN", "IMETA", "CURVER"])
        .sort(pl.col("CURVER") == "Y", "IMETA", maintain_order=True)
        .unique("RSAB", keep="last")
        .select(
            SAB="RSAB",
            source_name=pl.coalesce("SON", "SSN"),
            stale=too_old.fill_null(False) & ~pl.col("RSAB").is_in(ALWAYS_ACTIVE),
        )
        .collect()
    )


def _labels(spill: _Spill, seed: int) -> pl.DataFrame:
    """Each concept's types and one group. The same seed makes the same choice in every release."""
    typed = (
        spill("MRSTY", ["CUI", "TUI"])
        .with_columns(group=pl.col("TUI").replace_strict(GROUP_OF_TYPE, default=None))
        .drop_nulls()
        .unique()
        .sort("TUI")
        .collect()
    )
    lots = draw(typed["CUI"] + typed["group"], seed, "group")
    return typed.with_columns(lots).group_by("CUI").agg(group=pl.col("group").min_by("draw"), types=pl.col("TUI"))


def _with_hierarchy(atoms: pl.LazyFrame, everything: pl.LazyFrame, spill: _Spill) -> pl.LazyFrame:
    """Add the second-top node that most of an atom's paths go through, or else most of its synonyms' paths."""

    def count_paths(paths: pl.DataFrame) -> pl.DataFrame:
        second = pl.col("PTR").str.split_exact(".", 1).struct.field("field_1")
        return paths.drop_nulls().group_by("AUI", node=pl.coalesce(second, "AUI")).len("paths")

    contexts = (
        spill("MRHIER", ["AUI", "PTR"], count_paths)
        .join(everything.select(node="AUI", hierarchy="STR"), on="node")
        .join(everything.select("AUI", "SAB", "SCUI", "SDUI"), on="AUI")
        .collect()
        .lazy()
    )
    keys = (["AUI"], ["SAB", "SCUI"], ["SAB", "SDUI"])
    for key in keys:
        commonest = (
            contexts.drop_nulls(key)
            .group_by(*key, "hierarchy")
            .agg(pl.sum("paths"))
            .sort("paths", "hierarchy", descending=[True, False])
            .unique(key, keep="first")
            .select(*key, pl.col("hierarchy").alias(f"by_{key[-1]}"))
        )
        atoms = atoms.join(commonest, on=key, how="left", maintain_order="left")
    return atoms.with_columns(hierarchy=pl.coalesce(f"by_{key[-1]}" for key in keys))


def _is_current(inactive: list[str]) -> pl.Expr:
    return (pl.col("SUPPRESS").fill_null("N") == "N") & ~pl.col("SAB").fill_null("").is_in(inactive)


def _relations(spill: _Spill, inactive: list[str]) -> pl.LazyFrame:
    def between_concepts(rows: pl.DataFrame) -> pl.DataFrame:
        kept = rows.filter(_is_current(inactive), pl.col("CUI1") != pl.col("CUI2"))
        return kept.select(concept="CUI1", relation="REL", other="CUI2", source="SAB")

    return spill("MRREL", ["CUI1", "REL", "CUI2", "SAB", "SUPPRESS"], between_concepts)


def _definitions(spill: _Spill, inactive: list[str]) -> pl.LazyFrame:
    rows = spill("MRDEF", ["CUI", "SAB", "DEF", "SUPPRESS"]).filter(_is_current(inactive))
    return rows.select(concept="CUI", source="SAB", definition="DEF")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in sorted(counts.items()))


def _summary(source: Path, facts: dict[str, Any]) -> str:
    lines = [f"{source}: {facts['atoms']:,} atoms in {facts['concepts']:,} concepts"]
    if facts["dropped"]:
        lines.append(f"atoms dropped ({_listed(facts['dropped'])})")
    if facts["inactive"]:
        lines.append(f"inactive sources: {', '.join(facts['inactive'])}")
    if facts["unlabelled_concepts"]:
        lines.append(
            f"concepts with no known type in MRSTY: {facts['unlabelled_concepts']:,} "
            f"(unlabelled atoms: {facts['unlabelled_atoms']:,})"
        )
    lines += [f"no {table}.RRF: {OPTIONAL_FILES[table]}" for table in facts["missing_files"]]
    return "\n  ".join(lines)
