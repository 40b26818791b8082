"""Which of the mentions that overlap stay, and what the abbreviations that a text defines mean."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from atomsense.lexicon.scanning import Phrases
from atomsense.senses.mentions import AS_WRITTEN, OWN_WORDS, Kind, Mention
from atomsense.text.abbreviations import Definition
from atomsense.text.normalising import normalise, singular
from atomsense.text.reading import Batch


class Use(NamedTuple):
    """Of an abbreviation that its text defines."""

    start: int
    end: int
    short: str  # in the singular


def longest(mention: Mention) -> tuple[Any, ...]:
    """Of equals, a name as it is spelt, one without a comma, and then the later one, since heads stand last."""
    term = mention.term
    return -term.wording.count(" "), term.kind not in AS_WRITTEN, term.has_pause, -mention.start


def surest(mention: Mention) -> tuple[Any, ...]:
    return -mention.confidence, mention.start - mention.end


def resolved(
    batch: Batch, found: Iterable[Mention], nested: bool = False, order: Callable[[Mention], Any] = longest
) -> list[Mention]:
    """The mentions that come first in `order` among those that overlap, and the abbreviations, in reading order."""
    uses = abbreviation_uses(batch)
    mentions: list[Mention] = []
    for number, candidates in sorted(by_text(found).items()):
        candidates.sort(key=order)
        defined = batch.readings[number].definitions[::-1]  # so that the first definition stands
        pairs = zip(defined, long_forms(defined, candidates), strict=True)
        meanings = {singular(definition.short): long for definition, long in pairs if long}
        taken = bytearray(len(batch.texts[number]))
        kept = _apart(candidates, uses[number], taken, nested)
        kept += _coordinated(candidates, kept)
        kept += _abbreviations(uses[number], meanings, taken, nested)
        kept.sort(key=lambda mention: (mention.start, -mention.end))
        mentions += _without_repeats(kept) if nested else kept
    return mentions


def by_text(mentions: Iterable[Mention]) -> dict[int, list[Mention]]:
    found = defaultdict(list)
    for mention in mentions:
        found[mention.text].append(mention)
    return found


def abbreviation_uses(batch: Batch) -> dict[int, list[Use]]:
    """By text, in reading order."""
    defined = {(text, singular(one.short)) for text, read in enumerate(batch.readings) for one in read.definitions}
    if not defined:
        return defaultdict(list)
    forms = {normalise(form) for _, short in defined for form in (short, f"{short}s")}
    uses = defaultdict(list)
    for text, start, end in Phrases(list(forms)).spans_in(batch.tokens):
        phrase = batch.texts[text][start:end]
        if shorts := [short for short in (singular(phrase), phrase.removesuffix("s")) if (text, short) in defined]:
            uses[text].append(Use(start, end, shorts[0]))
    return uses


def long_forms(defined: list[Definition], found: Iterable[Mention]) -> list[Mention | None]:
    """The shortest mention that spans each long form. In "high blood pressure (BP)", that is blood pressure."""
    if not defined:
        return []
    ending: dict[int, list[Mention]] = {definition.end: [] for definition in defined}
    for mention in found:
        if mention.end in ending and mention.term.kind != Kind.COORDINATED:
            ending[mention.end].append(mention)
    return [
        max((one for one in ending[end] if one.start <= start), key=lambda one: one.start, default=None)
        for _, start, end, _ in defined
    ]


def _apart(candidates: list[Mention], uses: list[Use], taken: bytearray, nested: bool) -> list[Mention]:
    """A defined abbreviation means its long form or nothing, unless it is part of a longer name."""
    starts = [use.start for use in uses]
    kept: dict[tuple[int, int], Mention] = {}
    for mention in candidates:
        start, end = mention.start, mention.end
        use = bisect_right(starts, start) - 1
        if mention.term.kind not in OWN_WORDS or (use >= 0 and end <= uses[use].end) or (start, end) in kept:
            continue
        # A variant is nested only where it lies wholly inside others.
        if _take(taken, start, end) or (nested and (mention.term.kind in AS_WRITTEN or all(taken[start:end]))):
            kept[start, end] = mention
    return list(kept.values())


def _coordinated(candidates: list[Mention], kept: list[Mention]) -> list[Mention]:
    """The phrase "gastric and pancreatic cancer" stands only beside "pancreatic cancer"."""
    if not (coordinated := [mention for mention in candidates if mention.term.kind == Kind.COORDINATED]):
        return []
    ends = {mention.start: mention.end for mention in kept}
    starts = {mention.end: mention.start for mention in kept}
    return [one for one in coordinated if ends.get(one.start, one.end) < one.end or starts.get(one.end, 0) > one.start]


def _abbreviations(uses: list[Use], meanings: dict[str, Mention], taken: bytearray, nested: bool) -> Iterator[Mention]:
    for start, end, short in sorted(uses, key=lambda use: use.start - use.end):
        if short in meanings and (_take(taken, start, end) or nested):
            yield replace(meanings[short], start=start, end=end, defined=True)


def _take(taken: bytearray, start: int, end: int) -> bool:
    """Mark the characters of a span, if all are free."""
    if taken.find(1, start, end) >= 0:
        return False
    taken[start:end] = b"\1" * (end - start)
    return True


def _without_repeats(ordered: list[Mention]) -> Iterator[Mention]:
    """Leave out a variant inside a mention of the same concepts, such as a name less a word that it can do without."""
    reach: dict[tuple[int, ...], int] = {}
    for mention in ordered:
        concepts = tuple(mention.term.concepts)
        if mention.end > reach.get(concepts, 0) or mention.term.kind == Kind.NAME:
            reach[concepts] = max(mention.end, reach.get(concepts, 0))
            yield mention
