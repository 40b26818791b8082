"""cues.toml, with a user's additions, ready to be matched."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Self

from atomsense.assertions.scopes import SCOPES, Scope
from atomsense.errors import InputError
from atomsense.formats.text import open_text
from atomsense.text.reading import Reading

FLAGS = NEGATED, UNCERTAIN, HISTORICAL, OTHER_PERSON = "negated", "uncertain", "historical", "other_person"
OURS = Path(__file__).with_name("cues.toml")
KEYS: dict[str, dict[str, type]] = {
    "cue": {"phrases": list, "flags": list, "scope": str, "before": str, "after": str},
    "section": {"titles": list, "flags": list},
}
_REFERENCE = re.compile(r"\{([a-z_]+)\}")

Flags = frozenset[str]
Words = dict[str, list[str]]


class Cue(NamedTuple):
    flags: Flags
    scope: Scope
    before: str
    after: str


@dataclass(frozen=True)
class Cues:
    by_phrase: dict[str, list[Cue]]
    phrases: re.Pattern[str]  # finds the longest at the start of a word
    titles: re.Pattern[str]  # with a named group for each section
    sections: dict[str, Flags]  # by that name
    relatives: str  # a pattern

    @classmethod
    def load(cls, own: Path | None = None) -> Self:
        files = [_read(path) for path in (own, OURS) if path]
        words: Words = {}
        for file in files:
            for name, listed in file.get("words", {}).items():
                words[name] = [*words.get(name, []), *listed]
        if own:
            _check(own, files[0], words)

        by_phrase: dict[str, list[Cue]] = {}
        for entry in (entry for file in files for entry in file.get("cue", [])):
            before, after = (_expanded(entry.get(side, ""), words) for side in ("before", "after"))
            cue = Cue(frozenset(entry.get("flags", [])), SCOPES[entry.get("scope", "listed")], before, after)
            for phrase in _phrases(entry["phrases"], words):
                by_phrase.setdefault(phrase, []).append(cue)
        listed = (entry for file in files for entry in file.get("section", []))
        sections = {f"section{number}": entry for number, entry in enumerate(listed)}
        titles = (f"(?P<{name}>{_expanded('|'.join(entry['titles']), words)})" for name, entry in sections.items())
        return cls(
            by_phrase,
            re.compile(rf"[^a-z0-9]({_trie(by_phrase)})"),
            re.compile("|".join(titles), re.IGNORECASE),
            {name: frozenset(entry.get("flags", [])) for name, entry in sections.items()},
            _expanded("{relatives}", words),
        )


@cache
def our_cues() -> Cues:
    return Cues.load()


def _read(path: Path) -> dict[str, Any]:
    try:
        with open_text(path) as lines:
            file = tomllib.loads("".join(lines))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: is not valid TOML. {error}") from error
    for name, part in file.items():
        is_table = name in KEYS and isinstance(part, list) and all(isinstance(entry, dict) for entry in part)
        is_words = name == "words" and isinstance(part, dict) and all(map(_is_texts, part.values()))
        if not (is_table or is_words):
            raise InputError(f"{path}: {name} is neither [[cue]], [[section]], nor [words] with lists of texts.")
    return file


def _check(path: Path, file: dict[str, Any], words: Words) -> None:
    faults = {f"words.{name}": _pattern_fault(f"{{{name}}}", words) for name in file.get("words", {})}
    for table, keys in KEYS.items():
        entries = enumerate(file.get(table, []), 1)
        faults |= {f"{table} {number}": _fault(entry, keys, words) for number, entry in entries}
    if lines := [f"{path}, {place}: {fault}." for place, fault in faults.items() if fault]:
        raise InputError("\n".join(lines))


def _fault(entry: dict[str, Any], keys: dict[str, type], words: Words) -> str | None:
    for key, value in entry.items():
        if key not in keys:
            return f"there is no key {key!r}. Choose from {', '.join(keys)}"
        if keys[key] is list and not _is_texts(value):
            return f'{key} must be a list, like ["one", "other"]'
        if keys[key] is str and not isinstance(value, str):
            return f"{key} must be a text in quotes"
    if not entry.get(required := next(iter(keys))):
        return f"has no {required}"
    if unknown := set(entry.get("flags", [])) - set(FLAGS):
        return f"there is no flag {min(unknown)!r}. Choose from {', '.join(FLAGS)}"
    if entry.get("scope", "listed") not in SCOPES:
        return f"there is no scope {entry['scope']!r}. Choose from {', '.join(SCOPES)}"
    references = filter(_REFERENCE.fullmatch, entry.get("phrases", []))
    patterns = [entry.get("before", ""), entry.get("after", ""), *entry.get("titles", []), *references]
    return next(filter(None, (_pattern_fault(pattern, words) for pattern in patterns)), None)


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and item.strip() for item in value)


def _pattern_fault(pattern: str, words: Words) -> str | None:
    try:
        re.compile(f"(?:{_expanded(pattern, words)})")
    except KeyError as error:
        return f"there is no list of words {error}"
    except RecursionError:
        return f"{pattern!r} calls up itself"
    except re.error as error:
        return f"{pattern!r} is no regular expression ({error.msg})"
    return None


def _expanded(pattern: str, words: Words) -> str:
    return _REFERENCE.sub(lambda name: f"(?:{_expanded('|'.join(words[name[1]]), words)})", pattern)


def _phrases(listed: list[str], words: Words) -> list[str]:
    found = []
    for phrase in listed:
        reference = _REFERENCE.fullmatch(phrase)
        found += _phrases(words[reference[1]], words) if reference else [" ".join(Reading(phrase).text.lower().split())]
    return found


def _trie(phrases: Iterable[str], last: str = "") -> str:
    """A pattern for the longest of some phrases, which tests each letter once instead of each phrase in turn."""
    branches = []
    for letter, group in groupby(sorted(phrases, reverse=True), key=lambda phrase: phrase[:1]):
        if letter:
            branches.append(re.escape(letter) + _trie((phrase[1:] for phrase in group), letter))
        else:
            branches.append(r"\b" if last.isalpha() else "")
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
