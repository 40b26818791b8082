"""The tables of a user's own vocabulary: an OBO ontology, OMOP's tables, a table of terms, or a reviewed workbook."""

from collections import Counter, defaultdict, deque
from hashlib import blake2b
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.errors import InputError
from atomsense.formats import omop, review
from atomsense.formats.headers import PLACEHOLDERS, Column, find_fields
from atomsense.formats.obo import Term, in_umls, read_ontology
from atomsense.formats.terms import read_terms
from atomsense.release.hierarchy import nodes_below_wrappers
from atomsense.release.joining import OWN_ATOM, REVIEWED, known_ids, source_of
from atomsense.release.semantic_types import GROUP_NAMES, GROUP_OF_TYPE, TYPE_NAMES, labels_of
from atomsense.release.tables import NO_FACTS, SCHEMAS, Tables
from atomsense.runtime.progress import notice
from atomsense.text.normalising import clean

HEADERS = {
    "concept": ("concept", "concept_id", "cui"),
    "code": ("code",),
    "group": ("group", "semantic_group"),
    "type": ("type", "types", "semantic_type", "tui"),
}
OMOP_RELATIONS = {"Is a": ("PAR", "CHD"), "Maps to": ("RO", "RO")}  # each way
GROUPS = {spelt.lower(): group for group, name in GROUP_NAMES.items() for spelt in (group, name)}
TYPES = {tui.lower(): tui for tui in GROUP_OF_TYPE} | {name.lower(): tui for tui, name in TYPE_NAMES.items()}


def stable_ids(*parts: pl.Series) -> pl.Series:
    """Ids that follow from their parts alone, so that an atom has the same one in every release."""
    keys = pl.select(pl.concat_str([pl.lit(part) for part in parts], separator="|").cast(pl.Binary)).to_series()
    return pl.Series([blake2b(key, digest_size=8).hexdigest() for key in keys.to_list()], dtype=pl.String)


def read_vocabulary(path: Path, column: str | None, seed: int, earlier: pl.LazyFrame) -> Tables:
    """`earlier` has the atoms of the sources before it, whose concepts a curator's decisions name."""
    if path.suffix.lower() == ".obo":
        return _ontology(path)
    table = pl.concat(read_terms(path, column))
    if review.is_review(table.columns):
        return _decisions(review.decided(table, path), path, seed, earlier)
    return _term_table(table, path, column, seed)


def read_omop(path: Path, language: str) -> Tables:
    """`Maps to` often leads to a broader concept, so it is a relation and joins nothing."""
    tables = omop.read_omop(path)
    is_valid = pl.col("invalid_reason").is_null()
    concepts = tables[omop.CONCEPTS].with_row_index("row", 1)
    for column in ("concept_id", "vocabulary_id", "concept_code"):
        _require(concepts, pl.col(column).is_not_null(), path, f"the concept has no {column}")
    valid = concepts.filter(is_valid).select(
        concept="concept_id",
        source=pl.col("vocabulary_id").str.to_uppercase(),
        source_concept="concept_code",
        code="concept_code",
        name="concept_name",
    )
    atoms = [valid]
    relations = [pl.DataFrame(schema=SCHEMAS["relations"])]
    if (synonyms := tables.get(omop.SYNONYMS)) is not None:
        if language == "ENG":
            synonyms = synonyms.filter(pl.col("language_concept_id").fill_null(omop.ENGLISH) == omop.ENGLISH)
        names = synonyms.select(concept="concept_id", name="concept_synonym_name")
        atoms.append(valid.drop("name").join(names, on="concept", maintain_order="left_right"))
    if (links := tables.get(omop.RELATIONSHIPS)) is not None:
        links = links.filter(is_valid, pl.col("concept_id_1") != pl.col("concept_id_2"))
        links = links.join(valid, left_on="concept_id_2", right_on="concept", how="semi", maintain_order="left")
        links = links.join(valid, left_on="concept_id_1", right_on="concept", maintain_order="left")
        for relationship, (there, back) in OMOP_RELATIONS.items():
            pairs = links.filter(relationship_id=relationship)
            relations += [
                pairs.select(concept="concept_id_1", relation=pl.lit(there), other="concept_id_2", source="source"),
                pairs.select(concept="concept_id_2", relation=pl.lit(back), other="concept_id_1", source="source"),
            ]
    facts = {"dropped": +Counter(retired=len(concepts) - len(valid))}
    return _tables(_identified(pl.concat(atoms).drop_nulls("name")), facts, relations=pl.concat(relations))


def _ontology(path: Path) -> Tables:
    stanzas = read_ontology(path)
    terms = {term.id: term for term in stanzas if term.names and not term.obsolete}
    if not terms:
        raise InputError(f"{path}: every term is obsolete or has no name.")
    nodes = _nodes(terms)
    rows = []
    relations = []
    definitions = []
    for term in terms.values():
        source, record = in_umls(term.id)
        source = source or source_of(path)
        rows += [(term.id, source, record, term.id, name, nodes.get(term.id)) for name in term.names]
        definitions += [(term.id, source, text) for text in term.definitions]
        for there, back, others in (("PAR", "CHD", term.parents), ("RO", "RO", term.related)):
            for other in filter(terms.__contains__, others):
                relations += [(term.id, there, other, source), (other, back, term.id, source)]
    columns = dict.fromkeys(("concept", "source", "source_concept", "code", "name", "hierarchy"), pl.String)
    dropped = {
        "obsolete": sum(len(term.names) for term in stanzas if term.obsolete),
        "not an exact synonym": sum(len(term.inexact) for term in terms.values()),
    }
    atoms = pl.DataFrame(rows, columns, orient="row")
    return _tables(_identified(atoms), {"dropped": +Counter(dropped)}, relations=relations, definitions=definitions)


def _nodes(terms: dict[str, Term]) -> dict[str, str]:
    """The name of the node near the top of each term's shortest path."""
    number = {curie: str(place) for place, curie in enumerate(terms)}
    children = defaultdict(list)
    for term in terms.values():
        for parent in filter(terms.__contains__, term.parents):
            children[parent].append(term.id)
    roots = [curie for curie in children if not terms.keys() & terms[curie].parents]
    paths = {root: ["root"] if len(roots) > 1 else [] for root in roots}
    waiting = deque(roots)
    while waiting:
        parent = waiting.popleft()
        for child in children[parent]:
            if child not in paths:
                paths[child] = [*paths[parent], number[parent]]
                waiting.append(child)
    pointers = {curie: ".".join(path) for curie, path in paths.items() if path}
    rows = {"AUI": [number[curie] for curie in pointers], "PTR": list(pointers.values())}
    nodes = nodes_below_wrappers(pl.DataFrame(rows, dict.fromkeys(rows, pl.String)))["node"]
    names = [term.names[0] for term in terms.values()]
    return {curie: names[int(node)] for curie, node in zip(pointers, nodes, strict=True)}


def _term_table(table: pl.DataFrame, path: Path, column: str | None, seed: int) -> Tables:
    places = {field: Column(field, headers).find(table.columns, path) for field, headers in HEADERS.items()}
    places |= dict.fromkeys(("source", "source_concept", "hierarchy")) | find_fields(table.columns, path, column)
    if places["concept"] is None:
        raise InputError(f"{path}: a vocabulary needs a column `concept` beside the names; found {table.columns}.")
    if table.is_empty():
        raise InputError(f"{path}: has no terms below its header.")
    for field in ("concept", "code"):
        if (place := places[field]) is not None and table.dtypes[place].is_float():
            raise InputError(f"{path}: each {field} is a decimal number, which has lost any zeros. Store them as text.")
    rows = table.with_row_index("row", 1).select("row", **{field: _text(table, at) for field, at in places.items()})
    _require(rows, pl.col("name").is_not_null(), path, "has no name")
    _require(rows, _given("concept").is_not_null() | pl.col("concept").eq_missing("0"), path, "has no concept")
    rows = rows.with_columns(
        source=pl.col("source").str.to_uppercase().fill_null(source_of(path)),
        source_concept=pl.coalesce(_given("source_concept"), "concept"),
    )
    if places["code"] is None:
        rows = rows.with_columns(code="concept")
    return _tables(_identified(_labelled(rows, path, seed)), {})


def _decisions(rows: pl.DataFrame, path: Path, seed: int, earlier: pl.LazyFrame) -> Tables:
    """An atom for each name. New terms that are synonyms in their own source make one new concept."""
    if rows.is_empty():
        notice(f"{path}: has no decisions, so it adds nothing. Was it saved?")
    known = known_ids(rows["concept"].drop_nulls(), earlier, bare_codes=True)
    unknown = (
        "{name!r} is decided as {concept!r}, which is the id or code of no single concept in the sources before it. "
        "Mend the decision, or name the release before the workbook"
    )
    _require(rows, pl.col("concept").is_null() | pl.col("concept").is_in(list(known)), path, unknown)
    names = pl.Series([clean(name) for name in rows["name"]], dtype=pl.String)
    record = pl.concat_str(pl.col("source").fill_null(""), _given("source_concept"), separator="|")
    minted = f"{REVIEWED}:" + stable_ids(rows.select(pl.coalesce(record, names.str.to_lowercase())).to_series())
    rows = rows.with_columns(
        aui="reviewed-" + stable_ids(names),
        concept=pl.coalesce(pl.col("concept").replace(known), minted),
        source=pl.lit(REVIEWED),
    )
    agrees = pl.col("concept") == pl.first("concept").over("aui")
    _require(rows, agrees, path, "{name!r} has different decisions in several rows. Keep one")
    atoms = _labelled(rows, path, seed).drop("source_concept").unique("aui", keep="first", maintain_order=True)
    return _tables(atoms.with_columns(predicted=True, decided=True), {})


def _labelled(rows: pl.DataFrame, path: Path, seed: int) -> pl.DataFrame:
    """With the `group` and `types` of each row's concept, which any of its rows may give."""
    separator = r"\s*[|;]\s*|(T\d{3})\s*,\s*"  # the names of some types hold commas
    listed = _given("type").str.replace_all(separator, "$1|").str.split("|")
    types = rows.select("row", "concept", given=listed).explode("given").drop_nulls()
    types = types.with_columns(type=pl.col("given").str.to_lowercase().replace_strict(TYPES, default=None))
    _require(types, pl.col("type").is_not_null(), path, "{given!r} is no semantic type, such as T047")
    groups = rows.select("row", "concept", given=_given("group")).drop_nulls()
    groups = groups.with_columns(group=pl.col("given").str.to_lowercase().replace_strict(GROUPS, default=None))
    _require(groups, pl.col("group").is_not_null(), path, f"{{given!r}} is none of {', '.join(GROUP_NAMES)}")
    agrees = pl.col("group") == pl.first("group").over("concept")
    _require(groups, agrees, path, "gives {concept} a second group")

    typed = labels_of(types.select("concept", "type"), seed).rename({"group": "drawn"})
    labels = groups.unique("concept", keep="first").join(typed, on="concept", how="full", coalesce=True)
    possible = pl.col("types").list.eval(pl.element().replace(GROUP_OF_TYPE))
    fits = pl.col("group").is_in(possible).fill_null(True)
    _require(labels.sort("row"), fits, path, "no type of {concept} is in the group {group}")
    labels = labels.select("concept", group=pl.coalesce("group", "drawn"), types=pl.col("types").fill_null([]))
    rows = rows.drop("group", "type").join(labels, on="concept", how="left", maintain_order="left")
    return rows.with_columns(predicted=pl.col("group").is_null())


def _identified(atoms: pl.DataFrame) -> pl.DataFrame:
    ids = OWN_ATOM + stable_ids(atoms["source"], atoms["concept"], atoms["code"].fill_null(""), atoms["name"])
    return atoms.with_columns(aui=ids).unique("aui", keep="first", maintain_order=True)


def _tables(atoms: pl.DataFrame, facts: dict[str, Any], **rows: list[Any] | pl.DataFrame) -> Tables:
    """A concept's first name is its preferred one. Columns that `atoms` lacks get their defaults."""
    first = pl.col("concept").is_first_distinct()
    defaults = {column: pl.lit(None, kind) for column, kind in SCHEMAS["atoms"].items()} | {
        "source_name": pl.col("source"),
        "term_type": pl.when(first).then(pl.lit("PT")).otherwise(pl.lit("SY")),
        "preferred": first,
        "predicted": pl.lit(True),
        "decided": pl.lit(False),
    }
    whole = atoms.select(name if name in atoms.columns else value.alias(name) for name, value in defaults.items())
    links, texts = (pl.LazyFrame(rows.get(name), SCHEMAS[name], orient="row") for name in ("relations", "definitions"))
    return Tables(whole.lazy(), whole.lazy().select("aui", "concept"), links, texts, NO_FACTS | facts)


def _text(table: pl.DataFrame, place: int | None) -> pl.Expr:
    if place is None:
        return pl.lit(None, pl.String)
    cells = table.to_series(place)
    cells = cells.cast(pl.List(pl.String)).list.join("|") if cells.dtype == pl.List else cells.cast(pl.String)
    return pl.lit(cells.str.replace_all(r"\s+", " ").str.strip_chars().str.normalize("NFC").replace("", None))


def _given(column: str) -> pl.Expr:
    return pl.when(~pl.col(column).str.to_uppercase().is_in(list(PLACEHOLDERS))).then(column)


def _require(rows: pl.DataFrame, holds: pl.Expr, path: Path, cause: str) -> None:
    if len(faulty := rows.filter(~holds)):
        row = faulty.row(0, named=True)
        raise InputError(f"{path}, row {row['row']} below the header: {cause.format(**row)}.")
