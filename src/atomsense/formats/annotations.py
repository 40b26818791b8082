"""Annotated text to learn from: PubTator, or the table that `annotate` wrote and someone corrected."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

from atomsense.errors import InputError
from atomsense.formats.cells import as_typed
from atomsense.formats.document import Annotated, Document, Mention
from atomsense.formats.documents import read_documents
from atomsense.formats.headers import spelling, text_column
from atomsense.formats.notes import given_id
from atomsense.formats.pubtator import is_pubtator, read_annotated, split_concepts
from atomsense.formats.tables import read_table

__all__ = ["Annotated", "Mention", "read_annotations"]

CHUNK_ROWS = 20_000


def read_annotations(path: Path, texts: Path | None = None) -> list[Annotated]:
    """A table of mentions holds only their words, so `texts` is what was annotated.

    The documents are those that the table names. What is not listed in them, or lost its concept, is no mention.
    """
    annotated = list(read_annotated(path)) if is_pubtator(path) else _corrected(path, texts)
    if not any(each.mentions for each in annotated):
        raise InputError(f"{path}: holds no annotations.")
    return annotated


def _corrected(path: Path, texts: Path | None) -> list[Annotated]:
    rows: dict[str, list[tuple[str, dict[str, Any]]]] = defaultdict(list)
    chunks = read_table(path, text_column("text"), CHUNK_ROWS)
    for number, given in enumerate((row for chunk in chunks for row in chunk.iter_rows(named=True)), 1):
        row = {spelling(header): value for header, value in given.items()}
        if missing := [name for name in ("document", "start", "end", "text", "concept") if name not in row]:
            raise InputError(f"{path}: is not PubTator, and as a table of mentions it lacks {', '.join(missing)}.")
        rows[given_id({"document": row["document"]})].append((f"{path}, row {number} below the header", row))
    if rows and texts is None:
        raise InputError(f"{path}: holds mentions without their texts. Give what was annotated with --corpus.")
    documents: dict[str, Document] = {}
    for document in read_documents(texts) if texts else ():
        if document.id in rows and documents.setdefault(document.id, document).text != document.text:
            raise InputError(f"{texts}: has several texts with the id {document.id!r}, so mentions cannot be placed.")
    annotated = []
    for id, listed in rows.items():
        if id not in documents:
            raise InputError(f"{listed[0][0]}: {texts} has no document {id!r}. Give what was annotated with --corpus.")
        mentions = {mention for place, row in listed for mention in _mentions(row, documents[id].text, place)}
        ordered = sorted(mentions, key=lambda mention: (mention.start, -mention.end, mention.concepts, mention.kind))
        annotated.append(Annotated(documents[id], tuple(ordered)))
    return annotated


def _mentions(row: dict[str, Any], text: str, place: str) -> list[Mention]:
    """A row that was added without offsets stands for every use of its words in the document."""
    concept = str(row["concept"] or "").strip()
    words = as_typed(str(row["text"] or ""))
    if not concept:
        return []
    pattern = r"\s+".join(map(re.escape, words.split()))
    if row["start"] in (None, "") and row["end"] in (None, "") and pattern:
        spans = [found.span() for found in re.finditer(rf"(?<!\w){pattern}(?!\w)", text)]
        if not spans:
            raise InputError(f"{place}: the document does not say {words[:60]!r}.")
    else:
        start, end = _offset(row["start"], place), _offset(row["end"], place)
        if not pattern or _plain(words) != _plain(text[start:end]):
            raise InputError(
                f"{place}: from {start} to {end} the text says {text[start:end][:60]!r}, and not {words[:60]!r}. "
                "Correct the offsets, or empty both."
            )
        spans = [(start, end)]
    return [Mention(start, end, split_concepts(concept), str(row.get("group") or "")) for start, end in spans]


def _plain(words: str) -> list[str]:
    return unicodedata.normalize("NFC", words).split()


def _offset(cell: Any, place: str) -> int:
    if not (digits := re.fullmatch(r"\s*(\d+)(?:\.0)?\s*", str(cell))):
        raise InputError(f"{place}: the offset {cell!r} is not a whole number.")
    return int(digits[1])
