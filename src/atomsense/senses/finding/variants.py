"""Names that a text spells otherwise: in another order, with derived, synonymous or misspelt words, or in a list."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atomsense.lexicon.namesakes import Name, names_of
from atomsense.lexicon.rewriting import with_beginning_of, with_ending_of
from atomsense.lexicon.scanning import Stretches, in_any_order
from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.finding.senses import SPELT_NUMBERS, mark_of
from atomsense.senses.finding.tagger import Tagger, TermCache, holds_together
from atomsense.senses.mentions import Kind, Mention, Term
from atomsense.text.normalising import case_mark, normalise
from atomsense.text.reading import Batch
from atomsense.text.tokens import Span
from atomsense.text.words import FUNCTION_WORDS, is_filler

NEARLY_AS_SIMILAR = 0.02
NEARLY_A_NAME = 0.85  # the similarity from which a long form that has a word too many is linked
USUAL_SIMILARITY = 0.82  # of a variant, where there is no encoder to tell
EXACT_ENDINGS = ("CHEM", "GENE")  # another ending makes another thing: "muscarinic" is not muscarine
MOST_WORDINGS = 12  # that one variant is compared with
REACH, MOST_ITEMS = 120, 4  # of a list, in characters and items
WORDS_KEPT = 1 << 19

_AND = r"(?:,? (?:and|or|and/or) |/)"
_ITEM = re.compile(r"[\w'-]+")
_LISTED_BEFORE = re.compile(rf"((?:{_ITEM.pattern}, ){{0,{MOST_ITEMS}}}{_ITEM.pattern}){_AND}$", re.IGNORECASE)
_LISTED_AFTER = re.compile(rf"(?:, {_ITEM.pattern}){{0,{MOST_ITEMS}}}{_AND}(?:the )?{_ITEM.pattern}", re.IGNORECASE)

Encode = Callable[[list[str]], NDArray[np.float32]]  # of wordings


class Guess(NamedTuple):
    phrase: str
    kind: Kind


class Variants:
    """`encode` is the name encoder's, which chooses among the names that a variant could be."""

    def __init__(self, tagger: Tagger, vocabulary: Vocabulary, encode: Encode | None) -> None:
        self._tagger = tagger
        self._vocabulary = vocabulary
        self._encode = encode
        self._wanted_keys = tagger.wanted_keys(tagger.lexicon.names.tables["stems"])
        self._corrected: dict[str, str] = {}
        self._stems_key = lru_cache(WORDS_KEPT)(self._key_of_stems)
        self._terms = TermCache(self._terms_of)

    def reworded(self, batch: Batch, walked: Stretches) -> dict[Span, Mention]:
        """Stretches that have the stems of a name, and do not spell one."""
        tokens = batch.tokens
        self._correct(tokens.keys)
        meant = [self._corrected[key] for key in tokens.keys]
        keys = np.fromiter(map(self._stems_key, meant), np.uint64, len(meant))
        can_begin, can_end = (np.fromiter(map(can, tokens.surfaces), bool) for can in (_can_begin, _can_end))
        stretches = in_any_order(tokens, keys, can_begin, can_end).among(self._wanted_keys)
        first, last, _ = stretches.where(~self._spelling_a_name(walked, stretches))
        is_misspelt = np.array([one != other for one, other in zip(meant, tokens.keys, strict=True)], bool)
        typos_before = np.append(0, is_misspelt[tokens.word].cumsum())
        has_typo = typos_before[last + 1] > typos_before[first]
        guesses = {}
        for (text, start, end), misspelt in zip(tokens.spans(first, last), has_typo.tolist(), strict=True):
            if holds_together(batch.readings[text], start, end):
                kind = Kind.MISSPELT if misspelt else Kind.VARIANT
                guesses[text, start, end] = Guess(batch.texts[text][start:end], kind)
        return self._terms.mentions(guesses)

    def coordinated(self, batch: Batch, found: dict[Span, Mention]) -> dict[Span, Mention]:
        """The items that are listed with a name of several words: "gastric and pancreatic cancer"."""
        guesses: dict[Span, Guess] = {}
        for (text, start, end), mention in found.items():
            if " " not in mention.term.wording:
                continue
            for item, phrase in _completions(batch.texts[text], start, end):
                # In "renal failure and hypertension", the item is a disorder in its own right.
                alone = found.get((text, *item.span()))
                if self._has_stems_of_a_name(phrase) and not (alone and self._are_alike(alone, mention)):
                    span = text, min(start, item.start()), max(end, item.end())
                    guesses.setdefault(span, Guess(phrase, Kind.COORDINATED))
        return self._terms.mentions(guesses)

    def long_forms(self, batch: Batch, found: dict[Span, Mention]) -> dict[Span, Mention]:
        """Those of the texts' abbreviations that are a name but for one word."""
        guesses = {
            (text, start, end): Guess(reading.text[start:end], Kind.LONG_FORM)
            for text, reading in enumerate(batch.readings)
            for _, start, end, _ in reading.definitions
            if (text, start, end) not in found
        }
        return self._terms.mentions(guesses)

    def _correct(self, keys: list[str]) -> None:
        """A word that the corpus has is not misspelt."""
        if len(self._corrected) > WORDS_KEPT:
            self._corrected.clear()
        if new := [key for key in keys if key not in self._corrected]:
            rare = list(compress(new, self._vocabulary.ids(new) < 0))
            self._corrected.update(zip(new, new, strict=True))
            self._corrected.update(self._tagger.generator.corrected(rare))

    def _spelling_a_name(self, walked: Stretches, stretches: Stretches) -> NDArray[np.bool_]:
        """Whether each stretch has the very wording of a listed name, as which it was found or else refused."""
        lexicon = self._tagger.lexicon
        spans = stretches.spans
        same = np.flatnonzero(np.isin(walked.spans, spans))
        keys, which = np.unique(walked.keys[same], return_inverse=True)
        rows, atoms = lexicon.names.tables["wording"].find(keys)
        is_listed = np.bincount(rows, self._tagger.selection.listed[lexicon.column("concept")[atoms]], len(keys)) > 0
        return np.isin(spans, walked.spans[same[is_listed[which]]])

    def _key_of_stems(self, wording: str) -> int:
        return sum(map(self._tagger.lexicon.thesaurus.key, wording.split())) % 2**64

    def _has_stems_of_a_name(self, phrase: str) -> bool:
        key = np.uint64(self._stems_key(normalise(phrase)))
        place = int(self._wanted_keys.searchsorted(key))
        return place < len(self._wanted_keys) and bool(self._wanted_keys[place] == key)

    def _are_alike(self, item: Mention, name: Mention) -> bool:
        group = self._tagger.senses.group
        shared = set(map(group, item.term.concepts)) & set(map(group, name.term.concepts))
        return item.term.kind == Kind.NAME and bool(shared)

    def _terms_of(self, guesses: list[Guess]) -> list[Term | None]:
        wordings = [normalise(guess.phrase) for guess in guesses]
        tried = [(row, one) for row, guess in enumerate(guesses) for one in self._tried(guess, wordings[row])]
        hits = self._tagger.generator.by_stems([wording for _, wording in tried])
        names: list[list[Name]] = [[] for _ in guesses]
        for place, found in names_of(self._tagger.lexicon, hits).items():
            names[tried[place][0]] += (name for name in found if self._may_vary(name, guesses[tried[place][0]]))
        return list(map(self._term, guesses, wordings, names, self._similarities(wordings, names)))

    def _tried(self, guess: Guess, wording: str) -> list[str]:
        """The wordings whose stems are looked up."""
        words = wording.split()
        if is_filler(guess.phrase) or case_mark(guess.phrase):
            return []
        if guess.kind == Kind.LONG_FORM:
            return [" ".join(words[:at] + words[at + 1 :]) for at in range(len(words))] if len(words) > 2 else []
        if guess.kind == Kind.MISSPELT:
            return [" ".join(self._corrected.get(word, word) for word in words)]
        return [wording]

    def _may_vary(self, name: Name, guess: Guess) -> bool:
        if mark_of(name.text) or not self._tagger.selection.listed[name.concept]:
            return False
        is_derived_word = guess.kind == Kind.VARIANT and guess.phrase.isalpha()
        return not (is_derived_word and self._tagger.senses.group(name.concept) in EXACT_ENDINGS)

    def _similarities(self, wordings: list[str], names: list[list[Name]]) -> list[dict[str, float]]:
        """For each phrase, by the wordings of its names."""
        pairs = [
            (row, wording)
            for row, own in enumerate(names)
            for wording in list(dict.fromkeys(name.wording for name in own))[:MOST_WORDINGS]
        ]
        cosines = np.full(len(pairs), USUAL_SIMILARITY)
        if self._encode and pairs:
            ours = self._encode([wordings[row] for row, _ in pairs])
            cosines = (ours * self._encode([wording for _, wording in pairs])).sum(1)
        found: list[dict[str, float]] = [{} for _ in names]
        for (row, wording), cosine in zip(pairs, cosines.clip(0.01, 1).round(4).tolist(), strict=True):
            found[row][wording] = cosine
        return found

    def _term(self, guess: Guess, wording: str, names: list[Name], similarities: dict[str, float]) -> Term | None:
        best = max(similarities.values(), default=0)
        if guess.kind == Kind.LONG_FORM and best < NEARLY_A_NAME:
            return None
        nearest = [name for name in names if similarities.get(name.wording, -1) > best - NEARLY_AS_SIMILAR]
        senses = [sense._replace(similarity=best) for sense in self._tagger.senses.of(guess.phrase, nearest)]
        is_wanted = any(self._tagger.selection.wanted[sense.concept] for sense in senses)
        return Term(wording, guess.kind, senses) if is_wanted else None


@lru_cache(maxsize=WORDS_KEPT)
def _can_begin(word: str) -> bool:
    return word[0].isalpha() and _is_content(word)


@lru_cache(maxsize=WORDS_KEPT)
def _can_end(word: str) -> bool:
    return (word[0].isalnum() and _is_content(word)) or word.lower() == "a"  # as in "vitamin A"


def _is_content(word: str) -> bool:
    return word.lower() not in FUNCTION_WORDS and word.lower() not in SPELT_NUMBERS


def _completions(text: str, start: int, end: int) -> Iterator[tuple[re.Match[str], str]]:
    """Each item that a name is listed with, and each name that the item may stand for."""
    name = text[start:end]
    may_follow_a_list = text[max(0, start - 4) : start].lower().endswith(("and ", "or ", "/"))
    if may_follow_a_list and (listed := _LISTED_BEFORE.search(text, max(0, start - REACH), start)):
        for item in _ITEM.finditer(text, *listed.span(1)):
            yield from ((item, phrase) for phrase in with_ending_of(name, item[0]))
    if listed := _LISTED_AFTER.match(text, end):
        for item in _ITEM.finditer(text, *listed.span()):
            if item[0].lower() not in ("and", "or", "the"):
                yield from ((item, phrase) for phrase in with_beginning_of(name, item[0]))
