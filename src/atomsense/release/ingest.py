"""Turn RRF files into a release: filtered atoms with their group, source name and second-top node."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from atomsense.errors import InputError
from atomsense.formats import rrf
from atomsense.formats.packing import PackedFile, open_release
from atomsense.release.hierarchy import Hierarchy, count_paths
from atomsense.release.semantic_types import GROUP_OF_TYPE
from atomsense.release.tables import KIND, Release
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import stored
from atomsense.text.draws import draw

OPTIONAL_FILES = {
    "MRHIER": "atoms have no second-top node",
    "MRSAB": "sources go by their abbreviations, and none is dropped for its age",
    "MRREL": "the release has no relations",
    "MRDEF": "the release has no definitions",
}
# NLM's own sources have no versions, so their entry date says nothing of their upkeep.
ALWAYS_ACTIVE = ("MTH", "SRC")
ROW_GROUP = 250_000
REASONS = pl.Enum(["other language", "suppressible", "inactive source"])
ATOM_COLUMNS = (
    *("aui", "concept", "source", "source_name", "source_concept", "code", "name"),
    *("term_type", "preferred", "hierarchy", "group", "types"),
)

Files = dict[str, PackedFile]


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
        facts |= _write_tables(files, folder, filters, seed)
        facts["missing_files"] = sorted(OPTIONAL_FILES.keys() - files.keys())
    notice(_summary(source, facts))
    return Release(out)


def _write_tables(files: Files, folder: Path, filters: Filters, seed: int) -> dict[str, Any]:
    def write(table: pl.LazyFrame, name: str) -> None:
        table.sink_parquet(folder / f"{name}.parquet", compression="lz4", statistics=False, row_group_size=ROW_GROUP)

    sources = _sources(files, filters)
    inactive = sorted({*sources.filter("stale")["source"], *filters.inactive_sources})
    hierarchy = Hierarchy(_table(files, "MRHIER", ["AUI", "PTR"], count_paths))
    everything, atoms, reasons = _atoms(files, hierarchy, filters, inactive)
    write(everything.lazy().select("aui", "concept"), "all_auis")
    nodes = hierarchy.of_atoms(everything)
    del everything, hierarchy
    labelled = atoms.lazy().join(_labels(files, seed).lazy(), on="concept", how="left", maintain_order="left")
    named = pl.col("source").replace(dict(sources.drop_nulls().select("source", "source_name").rows()))
    write(labelled.with_columns(nodes, source_name=named).select(ATOM_COLUMNS), "atoms")
    del atoms, labelled

    current = (pl.col("SUPPRESS").fill_null("N") == "N") & ~pl.col("SAB").fill_null("").is_in(inactive)

    def between_concepts(rows: pl.DataFrame) -> pl.DataFrame:
        kept = rows.filter(current, pl.col("CUI1") != pl.col("CUI2"))
        return kept.select(concept="CUI1", relation="REL", other="CUI2", source="SAB")

    write(_stream(_blocks(files, "MRREL", ["CUI1", "REL", "CUI2", "SAB", "SUPPRESS"], between_concepts)), "relations")
    definitions = _stream(_blocks(files, "MRDEF", ["CUI", "SAB", "DEF", "SUPPRESS"])).filter(current)
    write(definitions.select(concept="CUI", source="SAB", definition="DEF"), "definitions")

    unlabelled = pl.col("concept").filter(pl.col("group").is_null())
    counts = pl.scan_parquet(folder / "atoms.parquet", glob=False).select(
        atoms=pl.len(),
        concepts=pl.col("concept").n_unique(),
        unlabelled_atoms=unlabelled.len(),
        unlabelled_concepts=unlabelled.n_unique(),
    )
    return counts.collect().row(0, named=True) | {"dropped": dict(sorted(reasons.items())), "inactive": inactive}


def _blocks(files: Files, table: str, columns: Sequence[str], *reduce: rrf.Reduce) -> Iterator[pl.DataFrame]:
    return rrf.read(files.get(table, PackedFile(table, {})), table, columns, *reduce)


def _table(files: Files, table: str, columns: Sequence[str], *reduce: rrf.Reduce) -> pl.DataFrame:
    return pl.concat(_blocks(files, table, columns, *reduce))


def _stream(blocks: Iterator[pl.DataFrame]) -> pl.LazyFrame:
    """For a table that is too large for memory, and is read once."""
    empty = next(blocks)

    def source(columns: list[str] | None, predicate: pl.Expr | None, *_: object) -> Iterator[pl.DataFrame]:
        return (rows.filter(True if predicate is None else predicate).select(columns or pl.all()) for rows in blocks)

    return register_io_source(source, schema=empty.schema)


def _atoms(
    files: Files, hierarchy: Hierarchy, filters: Filters, inactive: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, int]]:
    """The ids and hierarchy keys of all atoms, the atoms that are kept, and how many were dropped for each reason."""
    tests = (
        pl.col("LAT").ne_missing(filters.language),
        pl.col("SUPPRESS").ne_missing("N"),
        pl.col("SAB").is_in(inactive),
    )
    reason = pl.coalesce(
        pl.when(test).then(pl.lit(why, REASONS)) for why, test in zip(REASONS.categories, tests, strict=True)
    )
    preferred = ((pl.col("TS") == "P") & (pl.col("STT") == "PF") & (pl.col("ISPREF") == "Y")).fill_null(False)
    renamed = {"source": "SAB", "source_concept": "SCUI", "code": "CODE", "name": "STR", "term_type": "TTY"}
    everything, kept = [], []

    def reduce(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.select(*hierarchy.keys(), reason=reason, aui="AUI", concept="CUI", preferred=preferred, **renamed)

    columns = ["CUI", "LAT", "TS", "STT", "ISPREF", "AUI", "SCUI", "SDUI", "SAB", "TTY", "CODE", "STR", "SUPPRESS"]
    for rows in _blocks(files, "MRCONSO", columns, reduce):
        everything.append(rows.drop("preferred", *renamed).with_columns(kept=rows["reason"].is_null()))
        kept.append(rows.select("aui", "concept", "preferred", *renamed).filter(everything[-1]["kept"]))
    reasons = dict(pl.concat(everything)["reason"].value_counts().rows())
    if not reasons.pop(None, 0):
        cause = f"the filters dropped every atom ({_listed(reasons)})" if reasons else "the file is empty"
        raise InputError(f"{files['MRCONSO'].label}: {cause}.")
    return pl.concat(everything), pl.concat(kept), reasons


def _sources(files: Files, filters: Filters) -> pl.DataFrame:
    """Each source's name, and whether its latest version entered the Metathesaurus too long ago."""
    year = pl.col("IMETA").str.head(4).cast(pl.Int32, strict=False)
    too_old = year.max() - year > pl.lit(filters.max_source_age, pl.Int32)
    return (
        _table(files, "MRSAB", ["RSAB", "SON", "SSN", "IMETA", "CURVER"])
        .sort(pl.col("CURVER") == "Y", "IMETA", maintain_order=True)
        .unique("RSAB", keep="last")
        .select(
            source="RSAB",
            source_name=pl.coalesce("SON", "SSN"),
            stale=too_old.fill_null(False) & ~pl.col("RSAB").is_in(ALWAYS_ACTIVE),
        )
    )


def _labels(files: Files, seed: int) -> pl.DataFrame:
    """Each concept's types and one group. The same seed makes the same choice in every release."""
    typed = _table(files, "MRSTY", ["CUI", "TUI"]).filter(pl.col("TUI").is_in(list(GROUP_OF_TYPE))).drop_nulls()
    group = pl.col("TUI").replace_strict(GROUP_OF_TYPE, return_dtype=pl.String)
    # Most concepts have one type, and need neither grouping nor a draw.
    single = typed["CUI"].is_unique()
    several = typed.filter(~single).unique().sort("TUI").with_columns(group=group)
    drawn = several.with_columns(draw(several["CUI"] + several["group"], seed, "group")).group_by("CUI")
    parts = (
        typed.filter(single).select("CUI", group=group, types=pl.list("TUI")),
        drawn.agg(group=pl.col("group").min_by("draw"), types=pl.col("TUI")),
    )
    return pl.concat(parts).rename({"CUI": "concept"})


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
