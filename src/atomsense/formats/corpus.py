"""A sample of a corpus of any size, such as all of PubMed, within a budget of documents."""

import hashlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from atomsense.formats.document import Document
from atomsense.formats.documents import document_files
from atomsense.formats.medline import Citation, Deletion, read_medline
from atomsense.runtime.progress import notice, progress

SPARE = 1.2  # times the budget is held while reading, to make up for later deletions


def sample_documents(path: Path, budget: int, seed: int = 0) -> list[Document]:
    """At most `budget` documents from across the whole, in reading order. Plain text has one on each line.

    Of PubMed, each citation counts once, in its newest version, unless it was deleted. Those without an abstract
    only fill what the others leave. A hash decides, so a smaller budget gives a part of a larger one's sample.
    """
    sample = _Sample(budget, seed)
    files = document_files(path)
    with progress("Sampling the corpus", len(files)) as advance:
        for file in files:
            if file.is_medline:
                for record in read_medline(file.path, sample.wants):
                    sample.revise(record)
            else:
                for number, document in enumerate(file.documents(by_line=True)):
                    sample.add(f"{document.id} {number}", document)
            advance(1)
    if sample.limit < 2 or len(sample.held) > budget:
        notice(f"{path}: using {min(budget, len(sample.held)):,} documents from across the corpus")
    return list(sample.documents())


class _Entry(NamedTuple):
    rank: float
    order: int
    version: int
    document: Document


class _Sample:
    """The documents of the lowest rank so far. A rank is a draw from 0 to 1, and one more without an abstract."""

    def __init__(self, budget: int, seed: int) -> None:
        self.held: dict[str, _Entry] = {}
        self.limit = 2.0  # no rank from here on can be in the sample
        self._budget = budget
        self._seed = seed
        self._order = count()

    def wants(self, key: str) -> bool:
        return self._draw(key) < self.limit

    def revise(self, record: Citation | Deletion) -> None:
        if record.pmid in self.held and self.held[record.pmid].version > record.version:
            return
        self.held.pop(record.pmid, None)
        if isinstance(record, Citation):
            self.add(record.pmid, record.document(), record.version, last=not record.abstract)

    def add(self, key: str, document: Document, version: int = 1, last: bool = False) -> None:
        if (rank := self._draw(key) + last) < self.limit and document.text.strip():
            self.held[key] = _Entry(rank, next(self._order), version, document)
        room = int(self._budget * SPARE) + 100
        if len(self.held) > room * SPARE:
            self.limit = sorted(entry.rank for entry in self.held.values())[room]
            self.held = {key: entry for key, entry in self.held.items() if entry.rank < self.limit}

    def documents(self) -> Iterator[Document]:
        chosen = sorted(self.held.values())[: self._budget]
        return (entry.document for entry in sorted(chosen, key=lambda entry: entry.order))

    def _draw(self, key: str) -> float:
        return int.from_bytes(hashlib.blake2b(f"{self._seed} {key}".encode(), digest_size=6).digest()) / 2**48
