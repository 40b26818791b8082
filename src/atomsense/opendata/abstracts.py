"""The open MEDLINE sample."""

import gzip
import json
from pathlib import Path

from filelock import FileLock

from atomsense.formats.medline import read_citations
from atomsense.opendata.wheels import MEDLINE
from atomsense.runtime.locations import downloads
from atomsense.runtime.progress import progress
from atomsense.runtime.storage import staged

OPEN_MEDLINE = "open-medline"
FILES = ("data/pubmed20n0014.xml.gz", "data/pubmed21n1298.xml.gz")
CITATIONS = 50_788


def corpus_path(name: str) -> Path:
    """The user's file or folder, or for `open-medline` a cached JSON Lines file of the citations with abstracts."""
    if name != OPEN_MEDLINE:
        return Path(name).expanduser()
    path = downloads() / f"{MEDLINE.sha256}.jsonl"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _extract(path)
    return path


def _extract(path: Path) -> None:
    with (
        MEDLINE.open() as wheel,
        staged(path) as draft,
        draft.open("w", encoding="utf-8") as lines,
        progress("Reading MEDLINE", CITATIONS) as advance,
    ):
        for file in FILES:
            with gzip.open(wheel.open(file)) as xml:
                for citation in read_citations(xml):  # type: ignore[arg-type]
                    advance(1)
                    if citation.abstract:
                        text = " ".join([*citation.title.split(), *citation.abstract.split()])
                        print(json.dumps({"id": citation.pmid, "text": text}), file=lines)
