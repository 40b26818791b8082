"""A text with its id, and what someone marked in it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    headings: tuple[str, ...] = ()  # the MeSH ids that MEDLINE indexes it under, such as D003000
    title: int = 0  # how many of the first characters are the title


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    concepts: tuple[str, ...]  # as written; several for a composite mention, none if the vocabulary has none
    kind: str = ""  # PubTator's entity type, or the semantic group


@dataclass(frozen=True)
class Annotated:
    document: Document
    mentions: tuple[Mention, ...]
