"""The open vocabularies, and the one shape that their entries are read into."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Vocabulary:
    source: str
    title: str
    id_fields: tuple[str, ...] = ("SCUI", "CODE")  # where MRCONSO holds a record's id


DESCRIPTORS = ("SDUI", "CODE")
# By CURIE prefix. A merged concept takes the id of its first vocabulary in this order.
VOCABULARIES = {
    "MESH": Vocabulary("MSH", "Medical Subject Headings", DESCRIPTORS),
    "CHEBI": Vocabulary("CHEBI", "Chemical Entities of Biological Interest"),
    "HGNC": Vocabulary("HGNC", "HUGO Gene Nomenclature Committee"),
    "GO": Vocabulary("GO", "Gene Ontology", DESCRIPTORS),
    "DOID": Vocabulary("DOID", "Human Disease Ontology"),
    "HP": Vocabulary("HPO", "Human Phenotype Ontology", DESCRIPTORS),
    "EFO": Vocabulary("EFO", "Experimental Factor Ontology"),
    "MONDO": Vocabulary("MONDO", "Mondo Disease Ontology"),
    "EC": Vocabulary("EC", "Enzyme Nomenclature"),
    "UBERON": Vocabulary("UBERON", "Uber-anatomy Ontology"),
    "CL": Vocabulary("CL", "Cell Ontology"),
    "ICD10CM": Vocabulary(
        "ICD10CM", "International Classification of Diseases, Tenth Revision, Clinical Modification", DESCRIPTORS
    ),
    "DRUGBANK": Vocabulary("DRUGBANK", "DrugBank"),
    "MEDLINEPLUS": Vocabulary("MEDLINEPLUS", "MedlinePlus Drug Information", DESCRIPTORS),
}


@dataclass(slots=True)
class Record:
    """One entry of a vocabulary. It points at others by CURIE, and they may be absent from the snapshot."""

    prefix: str
    code: str
    names: list[str]  # the preferred one first; they may repeat, or be blank
    parents: Sequence[str] = ()
    trees: Sequence[str] = ()  # places in a numbered classification
    mapped_to: Sequence[str] = ()
    related: Sequence[str] = ()
    xrefs: Sequence[str] = ()
    definition: str | None = None


Records = dict[str, Record]
