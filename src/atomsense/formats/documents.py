"""Running text: plain files, tables of notes, JSON Lines, PubTator, MEDLINE XML, and folders of these."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from atomsense.errors import InputError
from atomsense.formats import medline, pubtator
from atomsense.formats.document import Document
from atomsense.formats.headers import NoSuchColumn, text_column
from atomsense.formats.json_lines import json_objects
from atomsense.formats.notes import documents_of
from atomsense.formats.tables import is_foreign, read_table
from atomsense.formats.text import open_text
from atomsense.runtime.progress import notice_once

MAX_CHARACTERS = 10_000_000
BATCH_CHARACTERS = 1_000_000
CHUNK_ROWS = 1_000
SKIPPED_NAMED = 10
FOREIGN, MENTIONS = "not a kind that is read", "a table of mentions"
TABLES, JSON_LINES = (".csv", ".tsv", ".xlsx", ".parquet"), (".jsonl", ".ndjson")
SUFFIXES = (".txt", ".text", ".md", *JSON_LINES, ".pubtator", *medline.SUFFIXES, *TABLES)


@dataclass(frozen=True)
class DocumentFile:
    path: Path
    name: str  # what its documents go by, if they have no ids
    column: str | None = None  # the header of the texts
    in_folder: bool = False
    shared_ids: frozenset[str] = frozenset()  # those that another file of the folder has too

    @property
    def is_medline(self) -> bool:
        return self.path.name.lower().endswith(medline.SUFFIXES)

    def documents(self, by_line: bool = False) -> Iterator[Document]:
        """A plain file is one document, or with `by_line` one for each line."""
        for document in self._as_given(by_line):
            yield replace(document, id=f"{self.name}:{document.id}") if document.id in self.shared_ids else document

    def why_skipped(self) -> str | None:
        """Why the file is not read as part of a folder. A file that is damaged is an error, and is not skipped."""
        if not self.path.name.lower().endswith(SUFFIXES) or (not self.is_medline and is_foreign(self.path)):
            return FOREIGN
        try:
            if self.is_medline:
                next(medline.read_medline(self.path), None)
            elif self._has_rows() and (first := next(self._rows(), None)):
                if {"document", "start", "end", "concept"} <= set(first[1]):
                    return MENTIONS
                text_column(self.column).require(list(first[1]), self.path)
        except NoSuchColumn:
            return "no column of texts"
        except medline.NotMedline:
            return "not MEDLINE XML"
        return None

    def given_ids(self) -> set[str]:
        """PMIDs are left out, since they mean the same citation in every file."""
        has_ids = not self.is_medline and (self._has_rows() or pubtator.is_pubtator(self.path))
        return {document.id for document in self._as_given(by_line=False)} if has_ids else set()

    def _as_given(self, by_line: bool) -> Iterator[Document]:
        if self.is_medline:
            records = medline.read_medline(self.path)
            return (record.document() for record in records if isinstance(record, medline.Citation))
        if is_foreign(self.path):
            raise InputError(f"{self.path}: is not plain text. Texts are read from {', '.join(SUFFIXES)} files.")
        if self._has_rows():
            place = f"{self.path}, {'line' if self.path.suffix.lower() in JSON_LINES else 'row'}"
            return documents_of(self._rows, text_column(self.column), place, self.name if self.in_folder else "")
        return pubtator.read_texts(self.path) if pubtator.is_pubtator(self.path) else self._plain(by_line)

    def _has_rows(self) -> bool:
        """Naming a column makes a table of a lone file, such as stdin."""
        is_table = self.path.suffix.lower() in TABLES + JSON_LINES or bool(self.column and not self.in_folder)
        return is_table and not pubtator.is_pubtator(self.path)

    def _rows(self) -> Iterator[tuple[int, dict[str, Any]]]:
        if self.path.suffix.lower() in JSON_LINES:
            return json_objects(self.path)
        chunks = read_table(self.path, text_column(self.column), CHUNK_ROWS)
        return enumerate((row for chunk in chunks for row in chunk.iter_rows(named=True)), 1)

    def _plain(self, by_line: bool) -> Iterator[Document]:
        if not by_line and self.path.stat().st_size > 4 * MAX_CHARACTERS:
            raise InputError(f"{self.path}: has over {MAX_CHARACTERS:,} characters. Split it into documents.")
        with open_text(self.path) as lines:
            if by_line:
                yield from (Document(f"{self.name}:{n}", line) for n, line in enumerate(lines, 1) if line.strip())
            else:
                yield Document(self.name, "".join(lines))


def read_documents(path: Path, by_line: bool = False, column: str | None = None) -> Iterator[Document]:
    """The documents of a file, or of all the files of a folder in order."""
    documents = (document for file in document_files(path, column) for document in file.documents(by_line))
    if first := next(documents, None):
        yield first
        yield from documents
    else:
        notice_once(f"{path}: holds no documents")


def document_files(path: Path, column: str | None = None) -> list[DocumentFile]:
    """The files to read. Those of a folder that are not read are named on stderr, unless they are hidden."""
    if not path.is_dir():
        return [DocumentFile(path, path.name, column)]
    names = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    shown = (name for name in names if not any(part.startswith((".", "~$")) for part in name.parts))
    files = [DocumentFile(path / name, name.as_posix(), column, in_folder=True) for name in shown]
    if skipped := {file.name: reason for file in files if (reason := file.why_skipped())}:
        listed = [f"{name} ({reason})" for name, reason in skipped.items()][:SKIPPED_NAMED]
        more = f", and {len(skipped) - len(listed):,} more" if len(skipped) > len(listed) else ""
        notice_once(f"{path}: skipped {len(skipped):,} of {len(files):,} files: {', '.join(listed)}{more}")
    if not (files := [file for file in files if file.name not in skipped]):
        raise InputError(f"{path}: holds no file of texts that ends in {', '.join(SUFFIXES)}.")
    ids = [file.given_ids() if len(files) > 1 else set() for file in files]
    counts = Counter(id for given in ids for id in given) + Counter(file.name for file in files)
    shared = {id for id, count in counts.items() if count > 1}
    if shared:
        notice_once(f"{path}: {len(shared):,} ids are in several files, and get the file's name in front")
    return [replace(file, shared_ids=frozenset(given & shared)) for file, given in zip(files, ids, strict=True)]


def in_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """At least one batch, each of a size that keeps memory flat."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        if len(document.text) > MAX_CHARACTERS:
            raise InputError(f"{document.id}: has over {MAX_CHARACTERS:,} characters. Split it into documents.")
        if size > BATCH_CHARACTERS:
            yield batch
            batch = []
            size = 0
        batch.append(document)
        size += len(document.text) + 100
    yield batch
