"""Write a snapshot of the open vocabularies as RRF, so that it enters like any UMLS release."""

import gc
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import polars as pl

from atomsense.formats import rrf
from atomsense.opendata import wheels
from atomsense.opendata.labels import derive_types
from atomsense.opendata.merging import merge
from atomsense.opendata.vocabularies import VOCABULARIES, Record, Records, read_mesh, read_records
from atomsense.release.semantic_types import TYPE_NAMES
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import staged

# This snapshot does not say what its supplementary records map to, so their labels come from the next one.
LABELS_BORROWED_FROM = {"open2020": "open2021"}
INTELLECTUAL_PRODUCT = "T170"
ATOM_COLUMNS = "CUI AUI SAB CODE STR TS TTY SUPPRESS"


def build_release(name: str, out: Path) -> None:
    gc.disable()  # scanning millions of live records for cycles would take over half the time
    try:
        write_release(*_labelled_records(name), name.removeprefix("open"), out)
    finally:
        gc.enable()


def _labelled_records(name: str) -> tuple[Records, dict[str, tuple[str, ...]]]:
    with wheels.RELEASES[name].open() as wheel:
        records = read_records(wheel)
    types = derive_types(records)
    if name in LABELS_BORROWED_FROM:
        with wheels.RELEASES[LABELS_BORROWED_FROM[name]].open() as wheel:
            later = derive_types(read_mesh(wheel))
        supplementary = [curie for curie in records if curie.startswith("MESH:C")]
        types |= {curie: later.get(curie, ()) for curie in supplementary}
        notice(f"{name}: {sum(not types[curie] for curie in supplementary)} supplementary records unlabelled")
    return records, types


def write_release(records: Records, types: dict[str, tuple[str, ...]], year: str, out: Path) -> None:
    concepts = merge(records, types)
    present = {record.prefix for record in records.values()}
    vocabularies = {prefix: vocabulary for prefix, vocabulary in VOCABULARIES.items() if prefix in present}
    # As in the UMLS, each source has a root atom. It is suppressible, so no release keeps it.
    roots = {prefix: Record(prefix, f"ROOT:{prefix}", [entry.title]) for prefix, entry in vocabularies.items()}
    atoms = _table(_atoms(records, concepts, "N"), ATOM_COLUMNS)
    root_atoms = _table(_atoms(roots, {prefix: root.code for prefix, root in roots.items()}, "Y"), ATOM_COLUMNS)
    typed = {(concepts[curie], tui) for curie in records for tui in types[curie]}
    typed |= {(root.code, INTELLECTUAL_PRODUCT) for root in roots.values()}
    sources = ((entry.source, f"{entry.source}{year}", entry.title) for entry in vocabularies.values())
    tables = {
        "MRCONSO": pl.concat([atoms, root_atoms]).with_columns(
            LAT=pl.lit("ENG"), STT=pl.lit("PF"), ISPREF=pl.lit("Y"), SCUI="CODE", SRL=pl.lit("0")
        ),
        "MRSTY": _table(typed, "CUI TUI").sort("CUI", "TUI").with_columns(STY=pl.col("TUI").replace(TYPE_NAMES)),
        "MRHIER": _table(_paths(records, concepts, roots), "CUI AUI CXN PAUI SAB PTR"),
        "MRREL": _both_ways(_table(_relations(records, concepts), "CUI1 REL CUI2 SAB")),
        "MRSAB": _table(sources, "RSAB VSAB SON").with_columns(
            IMETA=pl.lit(f"{year}AA"), LAT=pl.lit("ENG"), CURVER=pl.lit("Y"), SABIN=pl.lit("Y")
        ),
    }
    with staged(out) as folder:
        folder.mkdir()
        for table, rows in tables.items():
            rrf.write(rows, table, folder)


def atom_id(record: Record, name: str) -> str:
    key = f"{record.prefix}|{record.code}|{name}"
    return "open-" + hashlib.blake2b(key.encode(), digest_size=8).hexdigest()


def _table(rows: Iterable[tuple[str, ...]], columns: str) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=dict.fromkeys(columns.split(), pl.String), orient="row")


def _atoms(records: Records, concepts: dict[str, str], suppress: str) -> Iterator[tuple[str, ...]]:
    for curie, record in records.items():
        concept, source = concepts[curie], VOCABULARIES[record.prefix].source
        for rank, name in enumerate(record.names):
            status, term_type = "P" if concept == curie and not rank else "S", "SY" if rank else "PT"
            yield concept, atom_id(record, name), source, record.code, name, status, term_type, suppress


def _paths(records: Records, concepts: dict[str, str], roots: Records) -> Iterator[tuple[str, ...]]:
    """One path for each record and second-top node, since all paths would run to millions."""
    has_children = {parent for record in records.values() for parent in record.parents}
    tops = defaultdict(list)
    for curie in has_children & records.keys():
        if not records[curie].parents:
            tops[records[curie].prefix].append(curie)
    owners = {tree: curie for curie, record in records.items() for tree in record.trees}

    @cache
    def aui(curie: str) -> str:
        record = records.get(curie) or roots[curie]
        return atom_id(record, record.names[0])

    @cache
    def lineages(curie: str) -> list[tuple[str, ...]]:
        """Paths from the root down to and including the record."""
        record = records[curie]
        if record.trees:
            found = [(record.prefix, *_tree_lineage(tree, owners)) for tree in record.trees]
        elif record.parents:
            found = [(*path, curie) for parent in record.parents if parent in records for path in lineages(parent)]
        elif tops[record.prefix] == [curie]:
            return [(curie,)]
        else:
            return [(record.prefix, curie)] if curie in has_children else []
        return list({path[1]: path for path in sorted(found, key=len, reverse=True)}.values())

    for curie, record in records.items():
        for number, (*above, _) in enumerate(lineages(curie), 1):
            pointer = [aui(ancestor) for ancestor in above]
            source = VOCABULARIES[record.prefix].source
            yield concepts[curie], aui(curie), str(number), "".join(pointer[-1:]), source, ".".join(pointer)


def _tree_lineage(tree: str, owners: dict[str, str]) -> list[str]:
    nodes = (tree[:end] for end in range(3, len(tree) + 1, 4))
    return [owners[node] for node in nodes if node in owners]


def _relations(records: Records, concepts: dict[str, str]) -> Iterator[tuple[str, ...]]:
    for curie, record in records.items():
        for relation, others in (("PAR", record.parents), ("RB", record.mapped_to), ("RO", record.related)):
            for other in others:
                if other in concepts:
                    yield concepts[curie], relation, concepts[other], VOCABULARIES[record.prefix].source


def _both_ways(relations: pl.DataFrame) -> pl.DataFrame:
    inverse = pl.col("REL").replace({"PAR": "CHD", "RB": "RN"})
    backwards = relations.with_columns(inverse, CUI1="CUI2", CUI2="CUI1")
    return pl.concat([relations, backwards]).unique(maintain_order=True).with_columns(SUPPRESS=pl.lit("N"))
