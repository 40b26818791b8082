"""The open MEDLINE sample."""

import gzip
import json
from pathlib import Path

from filelock import FileLock

from atomsense.formats.medline import Citation, read_citations
from atomsense.opendata.wheels import MEDLINE
from atomsense.runtime.locations import downloads
from atomsense.runtime.progress import progress
from atomsense.runtime.staging import staged

OPEN_MEDLINE = "open-medline"
FILES = ("data/pubmed20n0014.xml.gz", "data/pubmed21n1298.xml.gz")
CITATIONS = 50_788


def corpus_path(name: str) -> Path:
    """The user's file or folder, or for `open-medline` a cached JSON Lines file of the citations with abstracts."""
    if name != OPEN_MEDLINE:
        return Path(name).expanduser()
    path = downloads() / f"{MEDLINE.sha256}-indexed.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _extract(path)
    return path


def _extract(path: Path) -> None:
    citations: dict[str, Citation] = {}
    with MEDLINE.open() as wheel, progress("Reading MEDLINE", CITATIONS) as advance:
        for file in FILES:
            with gzip.open(wheel.open(file)) as xml:
                for citation in read_citations(xml):  # type: ignore[arg-type]
                    advance(1)
                    if citation.abstract and citation.version >= citations.get(citation.pmid, citation).version:
                        citations[citation.pmid] = citation
    with staged(path) as draft, draft.open("w", encoding="utf-8") as lines:
        for pmid, citation in citations.items():
            title, abstract = citation.title.split(), citation.abstract.split()
            fields = {"id": pmid, "text": " ".join([*title, *abstract]), "title_length": len(" ".join(title))}
            print(json.dumps(fields | {"mesh_headings": citation.headings}), file=lines)
