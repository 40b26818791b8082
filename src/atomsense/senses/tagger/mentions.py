"""Mentions, and which of those that overlap stay."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from atomsense.senses.tagger.abbreviations import Definition, definitions
from atomsense.senses.tagger.tokens import Span, Tokens, phrase_key, runs, runs_like, singular

PASSAGE = 5_000  # characters: more than an abstract, and as far as context is worth reading


class Kind(IntEnum):
    """How words came to be taken for a name."""

    NAME = 0
    ACRONYM = 1  # that the text does not define
    VARIANT = 2
    MISSPELT = 3
    COORDINATED = 4
    LONG_FORM = 5  # of an abbreviation, which is nearly a name


class Sense(NamedTuple):
    concept: int
    code: int = -1  # a row of the index's codes, if a name of the release matched
    sources: int = 0  # how many have that name
    main: bool = False  # whether it is the concept's preferred name
    standing: int = 0  # in the preferred source
    similarity: float = 1
    disorder: bool = False  # by one of its very names


@dataclass(eq=False, slots=True)
class Term:
    """A phrase and what it can mean, wherever it stands."""

    key: str
    kind: Kind
    senses: list[Sense]
    trust: list[float] = field(default_factory=list)  # for each sense, the probability that the phrase can mean it
    exactness: list[float] = field(default_factory=list)  # and that it then means no near relative instead

    @property
    def concepts(self) -> list[int]:
        return [sense.concept for sense in self.senses]

    @property
    def is_unambiguous(self) -> bool:
        """An acronym that the text does not define never is, even if the release lists just one sense."""
        return len(self.senses) == 1 and self.kind == Kind.NAME


@dataclass(slots=True)
class Mention:
    text: int
    start: int
    end: int
    term: Term
    defined: bool = False  # an abbreviation, whose term is that of its long form
    sense: Sense = Sense(-1)  # noqa: RUF009
    confidence: float = 0
    plausibility: float = 0  # the probability that the words mean any of the senses


@dataclass(frozen=True)
class Batch:
    """Texts, of which prose in capitals is in lower case."""

    texts: list[str]
    tokens: Tokens

    @cached_property
    def definitions(self) -> list[list[Definition]]:
        return [list(definitions(text)) for text in self.texts]

    @cached_property
    def abbreviations(self) -> dict[Span, str]:
        """Each use of an abbreviation that its text defines, and that abbreviation in the singular."""
        defined = {(number, singular(found.short)) for number, some in enumerate(self.definitions) for found in some}
        shapes = runs_like(phrase_key(form) for _, short in defined for form in (short, f"{short}s"))
        used = {}
        for number, start, end in runs(self.tokens, shapes):
            phrase = self.texts[number][start:end]
            if (number, short := singular(phrase)) in defined or (number, short := phrase.removesuffix("s")) in defined:
                used[number, start, end] = short
        return used


def most_words(mention: Mention) -> tuple[Any, ...]:
    """Of equals, a name as it is spelt, one without a comma, and then the later one, since heads stand last."""
    key, pauses = mention.term.key, mention.term.key.count(",")
    return pauses - key.count(" "), mention.term.kind > Kind.ACRONYM, pauses, -mention.start


def resolved(
    batch: Batch, found: Iterable[Mention], nested: bool = False, order: Callable[[Mention], Any] = most_words
) -> list[Mention]:
    """The mentions that come first in `order` among those that overlap, and the abbreviations, in reading order."""
    by_text = defaultdict(list)
    for mention in found:
        by_text[mention.text].append(mention)
    uses = defaultdict(list)
    for (number, start, end), short in batch.abbreviations.items():
        uses[number].append((start, end, short))
    mentions: list[Mention] = []
    for number, candidates in sorted(by_text.items()):
        candidates.sort(key=order)
        defined = batch.definitions[number][::-1]  # so that the first definition stands
        pairs = zip(defined, long_forms(defined, candidates), strict=True)
        meanings = {singular(definition.short): long for definition, long in pairs if long}
        kept = _kept(candidates, uses[number], meanings, len(batch.texts[number]), nested)
        kept.sort(key=lambda mention: (mention.start, -mention.end))
        mentions += _without_repeats(kept) if nested else kept
    return mentions


def _without_repeats(ordered: list[Mention]) -> Iterator[Mention]:
    """Leave out a variant inside a mention of the same concepts, such as a name less a word that it can do without."""
    reach: dict[tuple[int, ...], int] = {}
    for mention in ordered:
        if mention.end > reach.get(concepts := tuple(mention.term.concepts), 0) or mention.term.kind == Kind.NAME:
            reach[concepts] = max(mention.end, reach.get(concepts, 0))
            yield mention


def long_forms(defined: list[Definition], found: Iterable[Mention]) -> list[Mention | None]:
    """The shortest mention that spans each long form. In "high blood pressure (BP)", that is blood pressure."""
    ending: dict[int, list[Mention]] = {definition.end: [] for definition in defined}
    for mention in found if defined else ():
        if mention.end in ending and mention.term.kind != Kind.COORDINATED:
            ending[mention.end].append(mention)
    return [
        max((one for one in ending[end] if one.start <= start), key=lambda one: one.start, default=None)
        for _, start, end, _ in defined
    ]


def _kept(
    candidates: list[Mention], uses: list[tuple[int, int, str]], meanings: dict[str, Mention], size: int, nested: bool
) -> list[Mention]:
    """A defined abbreviation means its long form or nothing, unless it is part of a longer name."""
    taken, kept, spans = bytearray(size), [], set()
    starts = [start for start, _, _ in uses]
    for mention in candidates:
        start, end, kind = mention.start, mention.end, mention.term.kind
        use = bisect_left(starts, start + 1) - 1
        if kind >= Kind.COORDINATED or (use >= 0 and end <= uses[use][1]) or (start, end) in spans:
            continue
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
        elif not nested or (kind > Kind.ACRONYM and taken.find(0, start, end) >= 0):
            continue
        kept.append(mention)
        spans.add((start, end))
    # "gastric and pancreatic cancer" stands only beside "pancreatic cancer".
    if coordinated := [mention for mention in candidates if mention.term.kind == Kind.COORDINATED]:
        ends, beginnings = dict(spans), {end: start for start, end in spans}
        for mention in coordinated:
            if ends.get(mention.start, size) < mention.end or beginnings.get(mention.end, 0) > mention.start:
                kept.append(mention)
    for start, end, short in sorted(uses, key=lambda use: use[0] - use[1]):
        if short in meanings and (nested or taken.find(1, start, end) < 0):
            taken[start:end] = b"\1" * (end - start)
            kept.append(replace(meanings[short], start=start, end=end, defined=True))
    return kept
