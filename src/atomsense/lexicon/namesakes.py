"""Which of the concepts that share a name it means, if no context says. `suggest` and `annotate` both go by this."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from atomsense.lexicon.index import Lexicon
from atomsense.lexicon.keys import Hits
from atomsense.release.joining import REVIEWED
from atomsense.text.normalising import clean

DECIDED_NEW = f"{REVIEWED}:"  # begins the id of a term that a curator decided to be new
# How much likelier a concept is meant if the phrase has its name's case, and if that is its preferred name.
SAME_CASE_ODDS, PREFERRED_ODDS = 100, 30
_INITIAL = re.compile(r"\b\w")


class Name(NamedTuple):
    """An atom."""

    atom: int
    concept: int
    source: int
    text: str
    wording: str
    code: str | None
    preferred: bool
    decided: bool
    synonyms: int  # the atoms of its concept


class Priority(NamedTuple):
    """Compared field by field. A concept that is behind another has no share of the name."""

    same_spelling: bool  # but for case; otherwise only the wording is the same
    decided: bool
    in_asked_source: bool


class Namesake(NamedTuple):
    priority: Priority
    odds: float
    name: Name


def names_of(lexicon: Lexicon, hits: Hits) -> dict[int, list[Name]]:
    """The names that were found for each row."""
    if not len(hits.found):
        return {}
    numbers = (lexicon.column(column)[hits.found].tolist() for column in ("concept", "source"))
    texts = (column.to_list() for column in lexicon.texts[hits.found])
    flags = (lexicon.column(column)[hits.found].astype(bool).tolist() for column in ("preferred", "decided"))
    synonyms = lexicon.sizes(lexicon.column("concept")[hits.found]).tolist()
    found: dict[int, list[Name]] = {}
    for row, *fields in zip(hits.rows.tolist(), hits.found.tolist(), *numbers, *texts, *flags, synonyms, strict=True):
        found.setdefault(row, []).append(Name(*fields))
    return found


def namesakes(phrase: str, names: Sequence[Name], asked_sources: Collection[int]) -> list[Namesake]:
    """Each concept of the names, by its best one. The likeliest is first, and a tie goes to the first id."""
    phrase = clean(phrase)
    folded = phrase.casefold()
    spellings = [clean(name.text) for name in names]
    as_typed = {name.source for name, spelling in zip(names, spellings, strict=True) if spelling == phrase}
    found = []
    for name, spelling in zip(names, spellings, strict=True):
        same_spelling = spelling.casefold() == folded
        odds = name.synonyms + 1.0  # a concept with more names is meant more often
        if name.preferred:
            odds *= PREFERRED_ODDS
        # A capital at the start of a word is a source's style, unless the source has the name both ways.
        if spelling == phrase or (same_spelling and name.source not in as_typed and _alike(phrase, spelling)):
            odds *= SAME_CASE_ODDS
        found.append(Namesake(Priority(same_spelling, name.decided, name.source in asked_sources), odds, name))
    if len(found) == 1:
        return found
    best: dict[int, Namesake] = {}
    for namesake in sorted(found, key=_rank, reverse=True):
        best.setdefault(namesake.name.concept, namesake)
    return list(best.values())


def shares(ranked: Sequence[Namesake]) -> list[float]:
    """The probability of each, if the phrase means one of them."""
    if len(ranked) == 1:
        return [1.0]
    odds = [one.odds if one.priority == ranked[0].priority else 0.0 for one in ranked]
    return [own / sum(odds) for own in odds]


def _rank(namesake: Namesake) -> tuple[Priority, float, int]:
    return namesake.priority, namesake.odds, -namesake.name.concept


def _alike(one: str, other: str) -> bool:
    """Whether they differ in their initials at most, as `Cat` and `cat` do, but not `CAT`."""
    return one[1:] == other[1:] or _INITIAL.sub("", one) == _INITIAL.sub("", other)
