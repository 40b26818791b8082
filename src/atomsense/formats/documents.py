"""Running text: plain files, folders, JSON Lines, PubTator and MEDLINE XML."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

from atomsense.errors import InputError
from atomsense.formats.json_lines import json_objects
from atomsense.formats.medline import read_citations
from atomsense.formats.text import open_text

MAX_CHARACTERS = 10_000_000
BATCH_CHARACTERS = 1_000_000
PUBTATOR_TEXT = re.compile(r"(?P<id>[^|\t\s]+)\|(?P<part>[ta])\|(?P<text>[^\r\n]*)")
PUBTATOR_ROW = re.compile(r"[^|\t\s]+\t")
SUFFIXES = (".txt", ".text", ".md", ".jsonl", ".ndjson", ".pubtator", ".xml", ".xml.gz")


@dataclass(frozen=True)
class Document:
    id: str
    text: str


def read_documents(path: Path, by_line: bool = False) -> Iterator[Document]:
    """A plain file is one document, or with `by_line` one for each line. A folder gives all its files in order."""
    for file, name in document_files(path):
        yield from read_file(file, name, by_line)


def document_files(path: Path) -> list[tuple[Path, str]]:
    """Each with the name that its documents go by, if they have no ids."""
    if not path.is_dir():
        return [(path, path.name)]
    names = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    names = [name for name in names if name.name.lower().endswith(SUFFIXES) and not name.name.startswith(".")]
    if not names:
        raise InputError(f"{path}: holds no file that ends in {', '.join(SUFFIXES)}.")
    return [(path / name, name.as_posix()) for name in names]


def in_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """At least one batch, each of a size that keeps memory flat."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        if len(document.text) > MAX_CHARACTERS:
            raise InputError(f"{document.id}: has over {MAX_CHARACTERS:,} characters. Split it into documents.")
        if size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(document)
        size += len(document.text) + 100
    yield batch


def read_file(path: Path, name: str, by_line: bool = False) -> Iterator[Document]:
    lower = path.name.lower()
    if lower.endswith((".xml", ".xml.gz")):
        return _medline(path)
    if lower.endswith((".jsonl", ".ndjson")):
        return _json_lines(path)
    with open_text(path) as lines:
        first = PUBTATOR_TEXT.match(next((line for line in lines if line.strip()), ""))
    return _pubtator(path) if first or lower.endswith(".pubtator") else _plain(path, name, by_line)


def _plain(path: Path, name: str, by_line: bool) -> Iterator[Document]:
    if not by_line and path.stat().st_size > 4 * MAX_CHARACTERS:
        raise InputError(f"{path}: has over {MAX_CHARACTERS:,} characters. Split it into documents.")
    with open_text(path) as lines:
        if by_line:
            yield from (Document(f"{name}:{number}", line) for number, line in enumerate(lines, 1) if line.strip())
        else:
            yield Document(name, "".join(lines))


def _json_lines(path: Path) -> Iterator[Document]:
    for number, record in json_objects(path):
        fields = {key.lower(): value for key, value in record.items()}
        if not isinstance(fields.get("text"), str):
            raise InputError(f"{path}, line {number}: the object has no string called 'text'.")
        label = next((fields[key] for key in ("id", "document", "pmid") if fields.get(key) is not None), number)
        yield Document(str(label), fields["text"])


def _pubtator(path: Path) -> Iterator[Document]:
    """Title and abstract are joined by a space, which is how PubTator counts its offsets."""
    pending = None
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            match = PUBTATOR_TEXT.match(line)
            if match and pending and match["part"] == "a" and match["id"] == pending.id:
                pending = Document(pending.id, f"{pending.text} {match['text']}")
            elif match:
                yield from [pending] if pending else []
                pending = Document(match["id"], match["text"])
            elif line.strip() and not PUBTATOR_ROW.match(line):
                raise InputError(f"{path}, line {number}: is not a PubTator title, abstract or annotation.")
    yield from [pending] if pending else []


def _medline(path: Path) -> Iterator[Document]:
    found = False
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as xml:
            for citation in read_citations(xml):  # type: ignore[arg-type]
                found = True
                yield Document(citation.pmid, " ".join(filter(None, [citation.title, citation.abstract])))
    except (ParseError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: is not complete MEDLINE XML ({error}).") from error
    if not found:
        raise InputError(f"{path}: holds no PubmedArticle, so it is not MEDLINE XML.")
