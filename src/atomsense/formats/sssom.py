"""Suggestions as SSSOM/TSV, the standard for sharing mappings."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import IO
from urllib.parse import quote

import polars as pl

from atomsense import __version__
from atomsense.formats.cells import as_cells
from atomsense.formats.headers import name_column
from atomsense.formats.lists import items

UNSPECIFIED = "https://w3id.org/sssom/license/unspecified"
OURS = "urn:atomsense:"
PREFIXES = {
    "atomsense": OURS,
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
}
# Where a vocabulary's ids are not those of the OBO Foundry.
VOCABULARIES = {
    "EFO": "http://www.ebi.ac.uk/efo/EFO_",
    "HGNC": "http://identifiers.org/hgnc/",
    "ICD10CM": "http://purl.bioontology.org/ontology/ICD10CM/",
    "LOINC": "https://loinc.org/",
    "MESH": "http://id.nlm.nih.gov/mesh/",
    "OMIM": "https://omim.org/entry/",
    "RXNORM": "http://purl.bioontology.org/ontology/RXNORM/",
    "SCTID": "http://snomed.info/id/",
    "UMLS": "https://uts.nlm.nih.gov/uts/umls/concept/",
}
OBO = ("CHEBI", "CL", "DOID", "FMA", "GO", "HP", "MONDO", "MP", "NCBITaxon", "NCIT", "PATO", "UBERON")
PREFIX_OF_SOURCE = {"MSH": "MESH", "NCBI": "NCBITaxon", "NCI": "NCIT", "LNC": "LOINC", "SNOMEDCT_US": "SCTID"}
CURIE = re.compile(r"[A-Za-z_][\w.-]*:[^\s/]\S*")


def write_sssom(answers: pl.DataFrame, file: IO[bytes], column: str | None, sources: Sequence[str]) -> None:
    """A mapping for each distinct term. One that seems new maps to `sssom:NoTermFound`."""
    names = answers.to_series(name_column(column).require(answers.columns, "The terms")).cast(pl.String)
    asked = [source.upper() for source in items(sources)]
    answers = answers.with_columns(subject_label=names).filter(pl.col("concept_confidence").is_not_null())
    ids = answers.select("suggested_concept", "suggested_code").iter_rows()
    objects = [_object_id(concept, code, asked) for concept, code in ids]
    mappings = answers.select(
        pl.Series("subject_id", [f"atomsense:term/{_hash(name)}" for name in answers["subject_label"]], pl.String),
        _on_one_line("subject_label"),
        predicate_id=pl.lit("skos:exactMatch"),
        object_id=pl.Series(objects, dtype=pl.String),
        object_label=_on_one_line("suggested_name"),
        mapping_justification=pl.lit("semapv:CompositeMatching"),
        confidence="concept_confidence",
        comment=pl.when("needs_review").then(pl.lit("needs review")),
    ).unique(["subject_id", "object_id"], keep="first", maintain_order=True)
    table = as_cells(mappings).write_csv(separator="\t")
    used = sorted({curie.partition(":")[0] for curie in objects})
    header = ["curie_map:", *(f"  {json.dumps(prefix)}: {json.dumps(url)}" for prefix, url in _expanded(used).items())]
    header += [f"mapping_set_id: {OURS}mappings/{_hash(table)}", f"license: {UNSPECIFIED}"]
    header += ["mapping_tool: atomsense", f"mapping_tool_version: {json.dumps(__version__)}"]
    file.write(("".join(f"# {line}\n" for line in header) + table).encode())


def _object_id(concept: str | None, code: str | None, sources: list[str]) -> str:
    """The code in the vocabulary that was asked for, if it is clear whose code it is, and else the concept."""
    if concept is None:
        return "sssom:NoTermFound"
    if code and sources and CURIE.fullmatch(code):
        return code
    if code and len(sources) == 1:
        return _curie(PREFIX_OF_SOURCE.get(sources[0], sources[0]), code)
    if CURIE.fullmatch(concept):
        return concept
    return _curie("UMLS", concept) if re.fullmatch(r"C\d{7}", concept) else _curie("atomsense", f"concept/{concept}")


def _curie(prefix: str, code: str) -> str:
    return f"{prefix}:{quote(code)}"


def _expanded(prefixes: list[str]) -> dict[str, str]:
    """A prefix that is not known gets a name of ours, since a made-up address would mislead."""
    known = PREFIXES | VOCABULARIES | {prefix: f"http://purl.obolibrary.org/obo/{prefix}_" for prefix in OBO}
    return PREFIXES | {prefix: known.get(prefix, f"{OURS}{prefix}:") for prefix in prefixes}


def _on_one_line(column: str) -> pl.Expr:
    return pl.col(column).str.replace_all(r"\s+", " ").str.strip_chars()


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
