"""The terms of an OBO ontology."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from atomsense.errors import InputError
from atomsense.formats.text import open_text

# Where the UMLS's abbreviation is not the id's prefix.
SOURCES = {"HP": "HPO", "MESH": "MSH", "NCIT": "NCI", "NCBITAXON": "NCBI", "ORPHA": "ORPHANET"}
WITH_PREFIX = ("HPO", "GO", "HGNC")  # the UMLS drops the prefix from the codes of its other sources
IN_UMLS = (*SOURCES.values(), "FMA", "OMIM")

QUALIFIERS = re.compile(r"\s\{[^\s{}=]+ ?=.*\}(?=\s*(!.*)?$)")
QUOTED = re.compile(r'"((?:\\.|[^"\\])*)"\s*(EXACT|BROAD|NARROW|RELATED)?')
ESCAPE_OR_BRACE = re.compile(r"\\.|[{}]")


@dataclass(slots=True)
class Term:
    id: str
    names: list[str] = field(default_factory=list)  # the label first, and then the exact synonyms
    inexact: list[str] = field(default_factory=list)  # broad, narrow and related synonyms name other concepts
    parents: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)
    obsolete: bool = False


def in_umls(curie: str) -> tuple[str | None, str]:
    """The source and the code that the UMLS has for an id.

    >>> in_umls("NCIT:C3117"), in_umls("HP:0001945")
    (('NCI', 'C3117'), ('HPO', 'HP:0001945'))
    """
    prefix, _, code = curie.partition(":")
    if not code or code.startswith("//"):
        return None, curie
    source = SOURCES.get(prefix.upper(), prefix.upper())
    return source, code if source in IN_UMLS and source not in WITH_PREFIX else curie


def read_obo(path: Path) -> Iterator[list[str]]:
    """A header, and a row for each name of each term that is not obsolete. Only exact synonyms share a concept."""
    yield ["name", "source", "source_concept"]
    for term in read_ontology(path):
        source, code = in_umls(term.id)
        if not term.obsolete:
            yield from ([name, source or "", code] for name in term.names)
            yield from ([name, source or "", ""] for name in term.inexact)


def read_ontology(path: Path) -> list[Term]:
    import fastobo  # type: ignore[import-untyped]

    with open_text(path) as lines:
        strict = io.BytesIO("".join(f"{line}\n" for line in _as_obo_1_4(lines)).encode())
    terms: dict[str, Term] = {}
    try:
        for frame in fastobo.iter(strict, threads=1):
            term = terms.setdefault(str(frame.id), Term(str(frame.id)))  # several stanzas may describe one term
            for clause in frame:
                match clause:
                    case fastobo.term.NameClause():
                        term.names.insert(0, clause.name)
                    case fastobo.term.SynonymClause():
                        (term.names if clause.synonym.scope == "EXACT" else term.inexact).append(clause.synonym.desc)
                    case fastobo.term.IsAClause():
                        term.parents.append(str(clause.term))
                    case fastobo.term.RelationshipClause():
                        term.related.append(str(clause.term))
                    case fastobo.term.DefClause():
                        term.definitions.append(clause.definition)
                    case fastobo.term.IsObsoleteClause():
                        term.obsolete = clause.obsolete
    except SyntaxError as error:
        *before, line = strict.getvalue().decode().split("\n")[: error.lineno]
        tag, colon, _ = line.partition(":")
        cause = f"this {tag if colon else 'term'} is not valid OBO"
        if tag != "id" and "".join(before).endswith("[Term]"):
            cause = "a [Term] must start with its id"
        raise InputError(f"{path}, line {error.lineno}: {cause}.") from error
    if not terms:
        raise InputError(f"{path}: holds no [Term], so it is not an OBO ontology.")
    for term in terms.values():
        term.names = _distinct(term.names)
        term.definitions = _distinct(term.definitions)
        term.inexact = [name for name in _distinct(term.inexact) if name not in term.names]
    return list(terms.values())


def _as_obo_1_4(lines: Iterator[str]) -> Iterator[str]:
    """Line for line, what is needed of the terms. The parser refuses a file for any older or looser syntax in it."""
    in_term = False
    for line in map(str.strip, lines):
        tag, _, value = line.partition(":")
        if line.startswith("["):
            in_term = line.startswith("[Term]")
            yield "[Term]" if in_term else ""
        elif not in_term or not value:
            yield ""
        elif tag in ("id", "name", "is_a", "relationship", "is_obsolete"):
            yield _escaped(QUALIFIERS.sub("", line))
        elif tag == "def" and (quoted := QUOTED.match(value.strip())):
            yield f'def: "{_escaped(quoted[1])} " []'  # the space keeps a last backslash from the quote
        elif tag.endswith("synonym") and (quoted := QUOTED.match(value.strip())):
            scope = "EXACT" if tag == "exact_synonym" else quoted[2] or "RELATED"
            yield f'synonym: "{_escaped(quoted[1])} " {scope} []'
        else:
            yield line if tag == "synonym" else ""


def _escaped(text: str) -> str:
    r"""Chemical names hold bare braces, and the parser does not know that \W is a space."""
    return ESCAPE_OR_BRACE.sub(lambda found: {"\\W": " ", "{": "\\{", "}": "\\}"}.get(found[0], found[0]), text)


def _distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(text.split()) for text in texts))))
