"""MEDLINE XML, as NLM's baseline and update files hold it."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from atomsense.errors import InputError
from atomsense.formats.document import Document

SUFFIXES = (".xml", ".xml.gz")
BLOCK_BYTES = 1 << 20
RECORD_START = re.compile(rb"<PubmedArticle>\s*<MedlineCitation[^>]*>\s*<PMID[^>]*>(\d+)<")
RECORD_END = b"</PubmedArticle>"

Wanted = Callable[[str], bool]


class NotMedline(InputError):
    """XML of another kind."""


@dataclass(frozen=True)
class Citation:
    pmid: str
    title: str
    abstract: str
    headings: tuple[str, ...] = ()  # the ids of its MeSH descriptors and chemicals
    version: int = 1

    def document(self) -> Document:
        return Document(self.pmid, " ".join(filter(None, [self.title, self.abstract])), self.headings, len(self.title))


@dataclass(frozen=True)
class Deletion:
    pmid: str
    version: int


def read_medline(path: Path, wanted: Wanted | None = None) -> Iterator[Citation | Deletion]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as xml:
            yield from read_records(xml, wanted)  # type: ignore[arg-type]
    except (ParseError, EOFError, gzip.BadGzipFile, zlib.error, LookupError, ValueError) as error:
        raise InputError(f"{path}: is not complete MEDLINE XML ({error}).") from error
    except NotMedline as error:
        raise NotMedline(f"{path}: {error}") from error


def read_citations(xml: IO[bytes]) -> Iterator[Citation]:
    return (record for record in read_records(xml) if isinstance(record, Citation))


def read_records(xml: IO[bytes], wanted: Wanted | None = None) -> Iterator[Citation | Deletion]:
    """Articles, books and deletions. Articles whose PMID is not `wanted` may be left out, which saves parsing them."""
    parser: Any = XMLPullParser()
    is_medline = False
    for piece in _pieces(xml, wanted):
        parser.feed(piece)
        for _, element in parser.read_events():
            if element.tag in ("PubmedArticle", "PubmedBookArticle"):
                yield _citation(element)
            elif element.tag in ("DeleteCitation", "DeleteDocument"):
                yield from (Deletion(*_pmid(pmid)) for pmid in element.iter("PMID"))
            elif element.tag != "PubmedArticleSet":
                continue
            is_medline = True
            element.clear()
    parser.close()
    if not is_medline:
        raise NotMedline("holds no PubmedArticle, so it is not MEDLINE XML.")


def _pieces(xml: IO[bytes], wanted: Wanted | None) -> Iterator[bytes]:
    """The bytes, less the unwanted articles that lie wholly within one block."""
    while block := xml.read(BLOCK_BYTES):
        *records, rest = block.split(RECORD_END)
        for record in records:
            start = RECORD_START.search(record) if wanted else None
            is_unwanted = wanted and start and not wanted(start[1].decode())
            yield record[: start.start()] if start and is_unwanted else record + RECORD_END
        yield rest


def _citation(record: Element) -> Citation:
    """An abstract's sections are joined by spaces. One from outside the journal counts only if there is no other."""
    abstract = _text(record, "*/Article/Abstract/AbstractText") or _text(record, "BookDocument/Abstract/AbstractText")
    others = (other for other in record.iterfind("*/OtherAbstract") if other.get("Language", "eng") == "eng")
    title = _text(record, "*/Article/ArticleTitle") or _text(record, "BookDocument/ArticleTitle")
    indexed = [
        *record.iterfind("*/MeshHeadingList/MeshHeading/DescriptorName"),
        *record.iterfind("*/ChemicalList/Chemical/NameOfSubstance"),
        *record.iterfind("*/SupplMeshList/SupplMeshName"),
    ]
    pmid, version = _pmid(record.find("*/PMID"))
    return Citation(
        pmid,
        title or _text(record, "BookDocument/Book/BookTitle"),
        abstract or next((_text(other, "AbstractText") for other in others), ""),
        tuple(dict.fromkeys(filter(None, (heading.get("UI") for heading in indexed)))),
        version,
    )


def _pmid(element: Element | None) -> tuple[str, int]:
    if element is None or not element.text:
        raise ValueError("a record has no PMID")
    return element.text.strip(), int(element.get("Version", 1))


def _text(record: Element, path: str) -> str:
    return " ".join(_without_markup(element).strip() for element in record.iterfind(path))


def _without_markup(element: Element) -> str:
    """`Ca<sup>2+</sup>` is Ca2+, but `10<sup>3</sup>` is 10^3."""
    text = element.text or ""
    for place, child in enumerate(element):
        inner = _without_markup(child)
        is_raised = child.tag == "sup" or (place == 1 and element.tag.endswith("}msup"))
        if text[-1:].isdigit() and re.match(r"[-+\N{MINUS SIGN}\N{EN DASH}]?\d", inner):
            text += "^" if is_raised else "_" if child.tag == "sub" else ""
        text += inner + (child.tail or "")
    return text
