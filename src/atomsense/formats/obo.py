"""The names and synonyms of an OBO ontology."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from atomsense.errors import InputError
from atomsense.formats.text import open_text

PLAIN = re.compile(r"((?:\\.|[^\\])*?)(?:\s+\{\w+=.*\})?(?:\s+!.*)?$")
QUOTED = re.compile(r'"((?:\\.|[^"\\])*)"')
SOURCES = {"HP": "HPO", "MESH": "MSH", "NCIT": "NCI"}  # where the UMLS's abbreviation is not the id's prefix


def read_obo(path: Path) -> Iterator[list[str]]:
    """A header, and a row for each name of each term that is not obsolete."""
    yield ["name", "source", "source_concept"]
    stanza, terms = "", 0
    tags: dict[str, list[str]] = {}
    with open_text(path) as lines:
        for number, line in enumerate(chain(map(str.strip, lines), ["[End]"]), 1):
            tag, _, value = line.partition(":")
            if line.startswith("["):
                if tags.get("id") and tags.get("is_obsolete") != ["true"]:
                    prefix = tags["id"][0].partition(":")[0].upper()
                    names = dict.fromkeys(tags.get("name", []) + tags.get("synonym", []))
                    yield from ([name, SOURCES.get(prefix, prefix), tags["id"][0]] for name in names)
                stanza, tags, terms = line, {}, terms + (line == "[Term]")
            elif stanza == "[Term]" and tag in ("id", "name", "synonym", "is_obsolete"):
                if not (match := (QUOTED if tag == "synonym" else PLAIN).match(value.strip())):
                    raise InputError(f"{path}, line {number}: this {tag} is not valid OBO.")
                text = re.sub(r"\\(.)", lambda escape: " " if escape[1] in "ntW" else escape[1], match[1])
                tags.setdefault(tag, []).append(text)
    if not terms:
        raise InputError(f"{path}: holds no [Term], so it is not an OBO ontology.")
