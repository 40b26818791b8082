"""Find a release's names in text, in MetaMap's place: longest match first, with the senses of each."""

import gc
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from atomsense.senses.concepts import Indices, Selection
from atomsense.senses.tagger.lexicon import Entry, Lexicon
from atomsense.senses.tagger.mentions import PASSAGE, Batch, Kind, Mention, Sense, Term, resolved
from atomsense.senses.tagger.tokens import (
    FUNCTION_WORDS,
    Tokens,
    case_mark,
    is_filler,
    phrase_key,
    tokenise,
    without_shouting,
)

SHOUTED_LETTERS = 4  # from this length on, a word in capitals may be an ordinary word
TERMS_KEPT = 1 << 18
_SENTENCE_END = re.compile(r"\w{4}[.;!?]\s|\n\s*[-*\n]|[\t|•]")  # but not the full stop of "E. coli"
_NEXT_WORD = re.compile(r" (\w+)")
_MEASURE = re.compile(r"\d+\s+\w{1,3}")


@dataclass(frozen=True)
class Tagged:
    texts: list[str]
    tokens: Tokens
    mentions: list[Mention]

    def in_passages(self) -> "Tagged":
        """The same, with each stretch of a long text as a text of its own. Offsets still count from its start."""
        if all(len(text) <= PASSAGE for text in self.texts):
            return self
        sizes = np.array([len(text) // PASSAGE + 1 for text in self.texts])
        first = sizes.cumsum() - sizes
        tokens = replace(self.tokens, text=first[self.tokens.text] + self.tokens.start // PASSAGE)
        mentions = [replace(one, text=first.item(one.text) + one.start // PASSAGE) for one in self.mentions]
        return Tagged(
            [text for text, size in zip(self.texts, sizes, strict=True) for _ in range(size)], tokens, mentions
        )


@contextmanager
def without_collector() -> Iterator[None]:
    """Mentions are many and form no cycles, so looking for cycles among them only wastes a fifth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def read(texts: Iterable[str]) -> Batch:
    plain = [without_shouting(text) for text in texts]
    return Batch(plain, tokenise(plain))


class Tagger:
    """Only the concepts of the selection's sources are looked for, and a name with no wanted sense hides nothing."""

    def __init__(self, lexicon: Lexicon, selection: Selection) -> None:
        self.lexicon, self.selection = lexicon, selection
        self.wanted = lexicon.naming(selection.wanted)
        self.term = lru_cache(TERMS_KEPT)(self._term)

    def tag(self, texts: Iterable[str]) -> Tagged:
        batch = read(texts)
        runs = self.lexicon.walk(batch.tokens, self.lexicon.ids(batch.tokens.keys))
        return Tagged(batch.texts, batch.tokens, resolved(batch, self.names(batch, *runs)))

    def names(self, batch: Batch, first: Indices, last: Indices, node: Indices) -> list[Mention]:
        """Those of the lexicon's runs that are names, whether or not they overlap."""
        named, found = self.wanted[node], []
        spans = batch.tokens.spans(first[named], last[named])
        for (text, start, end), place in zip(spans, node[named].tolist(), strict=True):
            phrase = batch.texts[text][start:end]
            if (term := self.term(phrase, place)) and (
                phrase.isalnum() or holds_together(batch.texts[text], start, end)
            ):
                found.append(Mention(text, start, end, term))
        return found

    def entries(self, phrases: list[str]) -> list[list[Entry]]:
        """The names that each whole phrase spells, in any source."""
        tokens = tokenise(phrases)
        first, last, node = self.lexicon.walk(tokens, self.lexicon.ids(tokens.keys))
        texts = np.append(tokens.text, -1)
        whole = (texts[first - 1] != texts[first]) & (texts[last + 1] != texts[last])
        found: list[list[Entry]] = [[] for _ in phrases]
        for text, place in zip(texts[first[whole]].tolist(), node[whole].tolist(), strict=True):
            found[text] = self.in_case(phrases[text], place)
        return found

    def senses(self, entries: list[Entry], phrase: str) -> list[Sense]:
        """What a phrase that matches the entries can mean.

        Concepts that share a name are mostly duplicates if they are of one group or the name has several words, and
        the chosen or preferred source speaks for them. Then the nearest spelling wins, since "Morphines" and
        "morphine" have one key.
        """
        if len(entries) == 1:
            return [Sense(entries[0].sense, entries[0].code, 1, entries[0].main, entries[0].standing)]
        selection, is_long = self.selection, " " in phrase

        def merit(entry: Entry) -> tuple[bool, bool, int, int]:
            is_wanted = is_long and selection.wanted.item(entry.sense)
            return is_wanted, selection.is_chosen(entry.code), entry.standing, -abs(entry.length - len(phrase))

        names: dict[int, list[Entry]] = {}
        for entry in sorted(entries, key=lambda entry: (merit(entry), entry.main), reverse=True):
            names.setdefault(entry.sense, []).append(entry)
        best: dict[str | None, tuple[int, ...]] = {}
        return sorted(
            Sense(sense, own[0].code, len({name.code for name in own}), any(name.main for name in own), own[0].standing)
            for sense, own in names.items()
            if merit(own[0]) == best.setdefault(None if is_long else selection.group(sense), merit(own[0]))
        )

    def _term(self, phrase: str, node: int) -> Term | None:
        every, selection = self.in_case(phrase, node), self.selection
        entries = [entry for entry in every if selection.listed[entry.sense]]
        # A word that the chosen sources do not use keeps the group that the preferred one gives it: "skin" is no
        # skin tumour just because some third source calls it that.
        if len(entries) < len(every) and phrase.isalpha() and not any(selection.is_chosen(one.code) for one in entries):
            usual = {selection.group(entry.sense) for entry in every if entry.standing == 2}
            entries = [entry for entry in entries if not usual or selection.group(entry.sense) in usual]
        senses = self.senses(entries, phrase)
        if not any(self.selection.wanted[sense.concept] for sense in senses):
            return None
        senses = [sense._replace(disorder=self.selection.group(sense.concept) == "DISO") for sense in senses]
        is_acronym = entries[0].case.isalpha()
        return Term(phrase_key(phrase), Kind.ACRONYM if is_acronym else Kind.NAME, senses)

    def in_case(self, phrase: str, node: int) -> list[Entry]:
        """The names at a node that a phrase matches in case too."""
        if is_filler(phrase) or _MEASURE.fullmatch(phrase):
            return []
        entries, mark = self.lexicon.entries(node), case_mark(phrase)
        same = [entry for entry in entries if entry.case == mark]
        return same or [entry for entry in entries if not entry.case and len(mark) >= SHOUTED_LETTERS]


def holds_together(text: str, start: int, end: int) -> bool:
    """Whether words that spell a name are one phrase, and not parts of two sentences or of a list's items."""
    phrase = text[start:end]
    if _SENTENCE_END.search(phrase):
        return False
    # "Pain, Abdominal" is a name, but not in "pain, abdominal fullness".
    if ", " in phrase and (following := _NEXT_WORD.match(text, end)) and following[1].lower() not in FUNCTION_WORDS:
        return not phrase.rpartition(", ")[2].isalpha()
    if "\n" not in phrase:
        return True
    before = text[max(0, start - 8) : start]
    begins_line = not before.rpartition("\n")[2].strip(" \t-*•")
    return not begins_line or ("\n" not in before and not phrase.istitle())
