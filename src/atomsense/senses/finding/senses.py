"""What a phrase of a text can mean, given the names that the lexicon found for it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from atomsense.lexicon.namesakes import DECIDED_NEW, Name, Namesake, namesakes, shares
from atomsense.lexicon.rewriting import unqualified
from atomsense.lexicon.selection import Selection
from atomsense.senses.mentions import Sense
from atomsense.text.normalising import CARDINALS, COUNTED, ORDINALS, case_mark, normalise
from atomsense.text.tokens import PAUSE

SHOUTED_LETTERS = 4  # from this length on, a word in capitals may be an ordinary word
SPELT_NUMBERS = frozenset([*CARDINALS, *ORDINALS, "i"])
_MEASURE = re.compile(r"\d+\s+\w{1,3}")


def written_alike(phrase: str, wording: str, names: Sequence[Name]) -> list[Name]:
    """Of the names with a phrase's wording, those that a reader would take it for. A text is stricter than a term."""
    if _MEASURE.fullmatch(phrase):
        return []
    if not phrase.isalpha():
        names = [name for name in names if _is_set_alike(phrase, wording, name)]
    mark = case_mark(phrase)
    same_case = [name for name in names if mark_of(name.text) == mark]
    if same_case or len(mark) < SHOUTED_LETTERS:
        return same_case
    return [name for name in names if not mark_of(name.text)]


@lru_cache(maxsize=1 << 18)
def mark_of(name: str) -> str:
    return case_mark(unqualified(name))


def _is_set_alike(phrase: str, wording: str, name: Name) -> bool:
    """Whether its punctuation and its numbers are the name's."""
    if (pauses := PAUSE.findall(phrase)) and (pauses != PAUSE.findall(name.text) or wording != normalise(name.text)):
        return False
    *before, last = phrase.lower().split()
    if not before:
        return True
    if " " not in name.text and not name.text.isalpha() and any(map(str.isdigit, name.text)):
        return phrase.replace(" ", "") == name.text.replace("-", "")  # "per 1" is not the gene PER1
    # "asthma two years ago" is not the second kind of asthma.
    return last not in SPELT_NUMBERS or before[-1] in COUNTED or name.text.lower().endswith(last)


class Senses:
    """For one selection. Where concepts are duplicates, the asked or else the `preferred` source speaks for them."""

    def __init__(self, selection: Selection, preferred: str) -> None:
        lexicon = selection.lexicon
        self._selection = selection
        self._preferred = Selection(lexicon, [preferred] if preferred in lexicon.sources else [])
        self.group = lru_cache(1 << 18)(lexicon.concepts["group"].item)

    def of(self, phrase: str, names: Sequence[Name]) -> list[Sense]:
        """Among the concepts that the asked sources list."""
        if self._selection.sources:
            names = [name for name in names if self._selection.listed[name.concept]]
        return self.of_any_source(phrase, names)

    def of_any_source(self, phrase: str, names: Sequence[Name]) -> list[Sense]:
        """In the order of their concepts. A name that a curator decided has that sense alone."""
        if not names:
            return []
        ranked = namesakes(phrase, names, self._selection.sources)
        if ranked[0].priority.decided:
            name = ranked[0].name
            is_new = self._selection.lexicon.concepts["concept"][name.concept].startswith(DECIDED_NEW)
            return [] if is_new else [Sense(name.concept, name.atom, 1, codes=1, decided=True)]
        own: dict[int, list[Name]] = {}
        for name in names:
            own.setdefault(name.concept, []).append(name)
        kept = self._without_duplicates(phrase, ranked, own) if len(ranked) > 1 else {ranked[0].name.concept}
        return sorted(
            Sense(
                name.concept,
                name.atom,
                share,
                codes=len({(one.source, one.code) for one in own[name.concept]}),
                main=any(one.preferred for one in own[name.concept]),
                in_preferred_source=self._preference(own[name.concept]) > 0,
            )
            for (_, _, name), share in zip(ranked, shares(ranked), strict=True)
            if name.concept in kept
        )

    def in_usual_groups(self, word: str, names: Sequence[Name]) -> list[Name]:
        """A word that the asked sources do not use keeps the group that the preferred one gives it: "skin" is no skin
        tumour just because some third source calls it that."""
        selection = self._selection
        if not selection.sources or not word.isalpha() or all(selection.listed[name.concept] for name in names):
            return list(names)
        usual = {self.group(name.concept) for name in names if name.source in self._preferred.sources}
        if not usual or any(name.source in selection.sources for name in names):
            return list(names)
        return [name for name in names if self.group(name.concept) in usual]

    def _without_duplicates(self, phrase: str, ranked: list[Namesake], own: dict[int, list[Name]]) -> set[int]:
        """Concepts that share a name are mostly duplicates if they are of one group, or the name has several words.

        The likeliest stays, with any that stand as high as it does, and the context chooses among those.
        """
        is_long = " " in phrase
        if is_long:
            ranked = [one for one in ranked if self._selection.wanted[one.name.concept]] or ranked
        bars: dict[str | None, tuple[object, ...]] = {}
        kept = set()
        for priority, _, name in ranked:
            height = priority.in_asked_source, self._preference(own[name.concept]), priority.same_spelling
            if height >= bars.setdefault(None if is_long else self.group(name.concept), height):
                kept.add(name.concept)
        return kept

    def _preference(self, names: list[Name]) -> int:
        """2 if the preferred source has one of a concept's names, 1 if it has only the concept, and else 0."""
        if any(name.source in self._preferred.sources for name in names):
            return 2
        return int(bool(self._preferred.sources) and self._preferred.listed[names[0].concept])
