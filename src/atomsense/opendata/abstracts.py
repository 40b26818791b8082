"""The open MEDLINE sample as plain text."""

import gzip
from pathlib import Path

from atomsense.formats.medline import read_citations
from atomsense.locations import downloads
from atomsense.opendata.wheels import MEDLINE
from atomsense.progress import progress
from atomsense.storage import staged

FILES = ("data/pubmed20n0014.xml.gz", "data/pubmed21n1298.xml.gz")
CITATIONS = 50_788


def open_abstracts() -> Path:
    """A cached text file with a title and its abstract on each line."""
    path = downloads() / f"{MEDLINE.sha256}.txt"
    if path.exists():
        return path
    with (
        MEDLINE.open() as wheel,
        staged(path) as draft,
        draft.open("w", encoding="utf-8") as text,
        progress("Reading MEDLINE", CITATIONS) as advance,
    ):
        for name in FILES:
            with gzip.open(wheel.open(name)) as xml:
                for citation in read_citations(xml):  # type: ignore[arg-type]
                    advance(1)
                    if citation.abstract:
                        print(*citation.title.split(), *citation.abstract.split(), file=text)
    return path
