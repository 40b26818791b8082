"""MEDLINE XML, as NLM's baseline and update files hold it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO
from xml.etree import ElementTree


@dataclass(frozen=True)
class Citation:
    pmid: str
    title: str
    abstract: str


def read_citations(xml: IO[bytes]) -> Iterator[Citation]:
    """Stream citations. Markup such as `<i>` is dropped, and an abstract's sections are joined by spaces."""
    for _, article in ElementTree.iterparse(xml):
        if article.tag == "PubmedArticle":
            yield Citation(
                article.findtext("MedlineCitation/PMID", ""),
                _text(article, "MedlineCitation/Article/ArticleTitle"),
                _text(article, "MedlineCitation/Article/Abstract/AbstractText"),
            )
            article.clear()


def _text(article: ElementTree.Element, path: str) -> str:
    return " ".join("".join(element.itertext()).strip() for element in article.iterfind(path))
