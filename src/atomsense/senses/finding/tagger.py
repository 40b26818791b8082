"""Find a release's names in text, in MetaMap's place."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from atomsense.lexicon.candidates import CandidateGenerator
from atomsense.lexicon.keys import Keys, KeyTable
from atomsense.lexicon.namesakes import Name, names_of
from atomsense.lexicon.scanning import Stretches, in_order
from atomsense.lexicon.selection import Selection
from atomsense.senses.finding.overlaps import resolved
from atomsense.senses.finding.senses import Senses, mark_of, written_alike
from atomsense.senses.mentions import Kind, Mention, Tagged, Term
from atomsense.text.normalising import normalise
from atomsense.text.reading import Batch, Reading
from atomsense.text.tokens import PAUSE, Span
from atomsense.text.words import FUNCTION_WORDS, is_filler

TERMS_KEPT = 1 << 18
_NEXT_WORD = re.compile(r" (\w+)")

Key = TypeVar("Key")


class TermCache(dict[Key, Term | None]):
    """Most phrases of a batch were in an earlier one. `look_up` gives the terms of all the others at once."""

    def __init__(self, look_up: Callable[[list[Key]], list[Term | None]]) -> None:
        self._look_up = look_up

    def mentions(self, keys: dict[Span, Key]) -> dict[Span, Mention]:
        if len(self) > TERMS_KEPT:
            self.clear()
        if new := list({key for key in keys.values() if key not in self}):
            self.update(zip(new, self._look_up(new), strict=True))
        return {span: Mention(*span, term) for span, key in keys.items() if (term := self[key])}


class Tagger:
    """Only the selection's concepts are looked for, and a name with no wanted sense hides nothing."""

    def __init__(self, selection: Selection, preferred_source: str) -> None:
        self.selection = selection
        self.lexicon = selection.lexicon
        self.generator = CandidateGenerator(self.lexicon)
        self.senses = Senses(selection, preferred_source)
        self._wanted_keys = self.wanted_keys(self.lexicon.names.tables["wording"])
        self._terms = TermCache(self._terms_of)

    def tag(self, batch: Batch) -> Tagged:
        """The longest names first, and the abbreviations that the texts define."""
        return Tagged(batch.texts, batch.tokens, resolved(batch, self.names(batch, self.walk(batch)).values()))

    def walk(self, batch: Batch) -> Stretches:
        return in_order(batch.tokens, self.lexicon.names.beginnings)

    def names(self, batch: Batch, walked: Stretches) -> dict[Span, Mention]:
        """Whether or not they overlap."""
        first, last, _ = walked.among(self._wanted_keys)
        phrases = {}
        for text, start, end in batch.tokens.spans(first, last):
            phrase = batch.texts[text][start:end]
            if phrase.isalnum():
                phrases[text, start, end] = phrase
            elif holds_together(batch.readings[text], start, end):
                if phrase.count("(") > phrase.count(")") and batch.texts[text].startswith(")", end):
                    phrase += ")"
                phrases[text, start, start + len(phrase)] = phrase
        return self._terms.mentions(phrases)

    def names_of(self, phrases: Iterable[str]) -> list[list[Name]]:
        """The names that each phrase spells, in any source."""
        phrases = list(phrases)
        wordings = list(map(normalise, phrases))
        found = names_of(self.lexicon, self.generator.by_wording(wordings))
        return [
            written_alike(phrase, wording, found.get(row, [])) if _can_be_a_mention(phrase, wording) else []
            for row, (phrase, wording) in enumerate(zip(phrases, wordings, strict=True))
        ]

    def wanted_keys(self, table: KeyTable) -> Keys:
        wanted = self.selection.wanted
        return table.keys if wanted.all() else table.keys[wanted[self.lexicon.column("concept")[table.atoms]]]

    def _terms_of(self, phrases: list[str]) -> list[Term | None]:
        return list(map(self._term, phrases, self.names_of(phrases)))

    def _term(self, phrase: str, names: list[Name]) -> Term | None:
        senses = self.senses.of(phrase, self.senses.in_usual_groups(phrase, names))
        if not any(self.selection.wanted[sense.concept] for sense in senses):
            return None
        wording = normalise(phrase)
        is_adjective = " " not in wording and all(name.wording != wording for name in names)
        senses = [
            sense._replace(disorder=self.senses.group(sense.concept) == "DISO", main=sense.main and not is_adjective)
            for sense in senses
        ]
        is_acronym = mark_of(names[0].text).isalpha() and not senses[0].decided
        return Term(wording, Kind.ACRONYM if is_acronym else Kind.NAME, senses, bool(PAUSE.search(phrase)))


def holds_together(reading: Reading, start: int, end: int) -> bool:
    """Whether words that spell a name are one phrase, and not parts of two sentences or of a list's items."""
    text = reading.text
    phrase = text[start:end]
    # A full stop with a space after it is a pause, which only a name such as "St. Louis fever" may hold.
    if "." in phrase and ". " not in phrase and reading.ends_sentence_within(start, end):
        return False
    # "Pain, Abdominal" is a name, but not in "pain, abdominal fullness".
    if ", " in phrase and (following := _NEXT_WORD.match(text, end)) and following[1].lower() not in FUNCTION_WORDS:
        return not phrase.rpartition(", ")[2].isalpha()
    if "\n" not in phrase:
        return True
    before = text[max(0, start - 8) : start]
    begins_line = not before.rpartition("\n")[2].strip(" \t-*•")
    return not begins_line or ("\n" not in before and not phrase.istitle())


def _can_be_a_mention(phrase: str, wording: str) -> bool:
    return not is_filler(phrase) and any(map(str.isalpha, wording))
