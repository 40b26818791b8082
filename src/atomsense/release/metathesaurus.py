"""The tables of a set of RRF files: filtered atoms with their group, source name, synonyms and place in a hierarchy."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from atomsense.errors import InputError
from atomsense.formats import rrf
from atomsense.formats.packing import PackedFile
from atomsense.release.hierarchy import Hierarchy, read_paths
from atomsense.release.semantic_types import labels_of
from atomsense.release.settings import Filters
from atomsense.release.synonyms import FIELDS, key_of, synonym_fields
from atomsense.release.tables import Tables

OPTIONAL_FILES = {
    "MRHIER": "atoms have no place in a hierarchy",
    "MRSAB": "sources go by their abbreviations, and none is inactive for its age",
    "MRREL": "the release has no relations",
    "MRDEF": "the release has no definitions",
}
# NLM's own sources have no versions, so their entry date says nothing of their upkeep.
ALWAYS_ACTIVE = ("MTH", "SRC")
# A release says so in its sources' citations, in MRSAB, if no editor assigned its types.
RULE_MADE = "Semantic types derived by rules"
RXNORM_SYNONYMS = ("SY", "TMSY", "PSN", "ET")
REASONS = pl.Enum(["other language", "suppressible"])

Files = dict[str, PackedFile]


def read_metathesaurus(files: Files, filters: Filters, seed: int) -> Tables:
    """Relations and definitions are read only when they are written, so `files` must stay open until then."""
    is_umls = files["MRCONSO"].maker == "MR"
    if is_umls and "MRSTY" not in files:
        raise InputError(f"{files['MRCONSO'].label}: its folder holds no MRSTY.RRF, so atoms would have no group.")
    types = _table(files, "MRSTY", ["CUI", "TUI"]).rename({"CUI": "concept", "TUI": "type"})
    sources = _sources(files, filters)
    with ThreadPoolExecutor(2) as beside:  # for the steps that would leave a core idle
        labels = beside.submit(labels_of, types, seed)
        all_auis, atoms, facts = _atoms(files, filters, beside)
    names = dict(sources.select("source", "source_name").drop_nulls().rows())
    atoms = atoms.join(labels.result().lazy(), on="concept", how="left", maintain_order="left").with_columns(
        source_name=pl.col("source").replace(names), predicted=pl.lit("MRSTY" not in files), decided=False
    )
    current = pl.col("SUPPRESS").fill_null("N") == "N"

    def between_concepts(rows: pl.DataFrame) -> pl.DataFrame:
        kept = rows.filter(current, pl.col("CUI1") != pl.col("CUI2"))
        return kept.select(concept="CUI1", relation="REL", other="CUI2", source="SAB")

    relations = _stream(_blocks(files, "MRREL", ["CUI1", "REL", "CUI2", "SAB", "SUPPRESS"], between_concepts))
    definitions = _stream(_blocks(files, "MRDEF", ["CUI", "SAB", "DEF", "SUPPRESS"])).filter(current)
    facts |= {
        "inactive": sorted(sources.filter("old")["source"]),
        "rule_made_labels": RULE_MADE in sources["citation"],
        "missing_files": sorted(OPTIONAL_FILES.keys() - files.keys()) if is_umls else [],
    }
    return Tables(atoms, all_auis, relations, definitions.select(concept="CUI", source="SAB", definition="DEF"), facts)


def _atoms(files: Files, filters: Filters, beside: Executor) -> tuple[pl.LazyFrame, pl.LazyFrame, dict[str, Any]]:
    """The ids of all atoms, the atoms that are kept, and what was found on the way."""
    paths = read_paths(
        lambda reduce: _table(files, "MRHIER", ["AUI", "SAB", "PTR"], reduce), filters.hierarchy == "informative"
    )
    hierarchy = Hierarchy(paths)
    tests = pl.col("LAT").ne_missing(filters.language), pl.col("SUPPRESS") != "N"
    reason = pl.coalesce(
        pl.when(test).then(pl.lit(why, REASONS)) for why, test in zip(REASONS.categories, tests, strict=True)
    )
    preferred = ((pl.col("TS") == "P") & (pl.col("STT") == "PF") & (pl.col("ISPREF") == "Y")).fill_null(False)
    if files["MRCONSO"].maker == "RXN":  # which leaves those three empty
        preferred = (pl.col("SAB") == "RXNORM") & ~pl.col("TTY").is_in(RXNORM_SYNONYMS)
    ids = {"aui": "AUI", "concept": "CUI", "source": "SAB"}

    def reduce(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(pl.when(pl.col("CODE") != "NOCODE").then("CODE"))
        details = {"name": pl.col("STR"), "term_type": pl.col("TTY"), "preferred": preferred}
        return rows.select(*hierarchy.keys(), *map(key_of, FIELDS), *FIELDS, reason=reason, **ids, **details)

    columns = ["CUI", "LAT", "TS", "STT", "ISPREF", "AUI", *FIELDS, "SAB", "TTY", "STR", "SUPPRESS"]
    blocks = []
    kept = []
    details = [*FIELDS, "name", "term_type", "preferred"]
    for rows in _blocks(files, "MRCONSO", columns, reduce):
        blocks.append(rows.drop(details).with_columns(kept=rows["reason"].is_null()))
        kept.append(rows.select(*ids, *details).filter(blocks[-1]["kept"]))
    everything = pl.concat(blocks)
    dropped = dict(sorted(everything["reason"].drop_nulls().value_counts().rows()))
    if not everything["kept"].any():
        cause = f"the filters dropped every atom ({listed(dropped)})" if dropped else "the file is empty"
        raise InputError(f"{files['MRCONSO'].label}: {cause}.")

    fields = beside.submit(synonym_fields, everything)

    def synonyms(suffix: str) -> pl.Expr:
        users = {field: [source for source, own in fields.result().items() if own == field] for field in FIELDS}
        return pl.coalesce(pl.when(pl.col("source").is_in(users[field])).then(field + suffix) for field in FIELDS)

    nodes = hierarchy.of_atoms(everything, lambda: everything.select(synonyms(" key")).to_series())
    atoms = pl.concat(kept).with_columns(nodes).lazy().with_columns(source_concept=synonyms(""), code="CODE")
    return everything.select("aui", "concept").lazy(), atoms, {"dropped": dropped, "synonym_fields": fields.result()}


def _sources(files: Files, filters: Filters) -> pl.DataFrame:
    """Each source's name, and whether its latest version entered the Metathesaurus too long ago."""
    year = pl.col("IMETA").str.head(4).cast(pl.Int32, strict=False)
    too_old = year.max() - year > pl.lit(filters.max_source_age, pl.Int32)
    # The official name ends in the version, and would be another in every release. The short name does not.
    official = pl.col("SON").str.strip_suffix(", " + pl.col("SVER").fill_null("")).str.replace(r", \d[\w.-]*$", "")
    return (
        _table(files, "MRSAB", ["RSAB", "SON", "SVER", "SSN", "IMETA", "CURVER", "SCIT"])
        .sort(pl.col("CURVER") == "Y", "IMETA", maintain_order=True)
        .unique("RSAB", keep="last")
        .select(
            source="RSAB",
            source_name=pl.coalesce("SSN", official),
            old=too_old.fill_null(False) & ~pl.col("RSAB").is_in(ALWAYS_ACTIVE),
            citation="SCIT",
        )
        .drop_nulls("source")
    )


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in sorted(counts.items()))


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
