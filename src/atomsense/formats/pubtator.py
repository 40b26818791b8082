"""PubTator: a title line, an abstract line, and then a row for each mention or relation."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.document import Annotated, Document, Mention
from atomsense.formats.text import open_text

TEXT = re.compile(r"(?P<id>[^|\s]+)\|(?P<part>[ta])\|(?P<text>[^\r\n]*)")
ROW = re.compile(r"[^|\s]+\t")
NO_CONCEPT = ("", "-", "-1", "CUI-less")
BREAK = re.compile(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")

Rows = list[tuple[int, list[str]]]


def is_pubtator(path: Path) -> bool:
    if path.suffix.lower() in (".pubtator", ".jsonl", ".ndjson", ".parquet", ".xlsx"):
        return path.suffix.lower() == ".pubtator"
    with open_text(path) as lines:
        return bool(TEXT.match(next((line for line in lines if line.strip()), "")))


def read_texts(path: Path) -> Iterator[Document]:
    return (document for document, _ in _blocks(path))


def read_annotated(path: Path) -> Iterator[Annotated]:
    """Relation rows, which have no offsets, are passed over."""
    for document, rows in _blocks(path):
        spans = ((number, row) for number, row in rows if row[1].strip().isdecimal())
        yield Annotated(document, tuple(_mention(row, document, f"{path}, line {number}") for number, row in spans))


def split_concepts(cell: str) -> tuple[str, ...]:
    """Corpora join the ids of a composite mention in all these ways."""
    return tuple(dict.fromkeys(id for id in map(str.strip, re.split(r"[|;,+]", cell)) if id not in NO_CONCEPT))


def write_pubtator(found: Iterable[tuple[list[Document], pl.DataFrame]], file: IO[bytes], ids: str = "concept") -> None:
    """`found` pairs documents with their mentions, whose `number` is the place of the document among them."""
    for documents, mentions in found:
        rows = mentions.select("number", "start", "end", "group", ids).rows_by_key("number")
        for number, document in enumerate(documents):
            # One space for each line break or tab keeps the offsets.
            id = re.sub(r"[|\s]", "_", document.id)
            text = BREAK.sub(" ", document.text)
            cut = document.title if document.title and text[document.title : document.title + 1] == " " else len(text)
            lines = [f"{id}|t|{text[:cut]}", f"{id}|a|{text[cut + 1 :]}"]
            for start, end, group, concept in rows.get(number, []):
                lines.append(f"{id}\t{start}\t{end}\t{text[start:end]}\t{group or 'Concept'}\t{concept or '-1'}")
            file.write("\n".join([*lines, "\n"]).encode())


def _blocks(path: Path) -> Iterator[tuple[Document, Rows]]:
    """Title and abstract are joined by a space, which is how PubTator counts its offsets."""
    document = None
    rows: Rows = []
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            match = TEXT.match(line)
            if match and document and match["part"] == "a" and match["id"] == document.id:
                text = f"{document.text} {match['text']}" if match["text"] else document.text
                document = Document(document.id, text, title=document.title)
            elif match:
                yield from [(document, rows)] if document else []
                title = len(match["text"]) if match["part"] == "t" else 0
                document = Document(match["id"], match["text"], title=title)
                rows = []
            elif document and ROW.match(line):
                rows.append((number, line.rstrip("\r\n").split("\t")))
            elif line.strip():
                raise InputError(f"{path}, line {number}: is not a PubTator title, abstract or annotation.")
    yield from [(document, rows)] if document else []


def _mention(row: list[str], document: Document, place: str) -> Mention:
    if len(row) < 5 or not row[2].strip().isdecimal():
        raise InputError(f"{place}: expected an id, a start, an end, the words, a type and a concept.")
    id, start, end, words, kind, concepts = [*row, ""][:6]
    if id != document.id:
        raise InputError(f"{place}: is a mention of {id}, but follows the text of {document.id}.")
    found = document.text[int(start) : int(end)]
    if not found or _letters(found) != _letters(words):
        raise InputError(f"{place}: from {start} to {end} the text says {found[:60]!r}, and not {words[:60]!r}.")
    return Mention(int(start), int(end), split_concepts(concepts), kind)


def _letters(words: str) -> str:
    """Published corpora differ from their own texts in quotes and spaces."""
    return re.sub(r"\W", "", words.casefold())
