"""Everything in a text that may be a mention: names, acronyms and variants. Others decide what is one."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.finding.senses import mark_of
from atomsense.senses.finding.tagger import Tagger, TermCache
from atomsense.senses.finding.variants import WORDS_KEPT, Encode, Variants
from atomsense.senses.mentions import Kind, Mention, Sense, Term
from atomsense.text.normalising import LONGEST_ACRONYM, case_mark, key, singular
from atomsense.text.reading import Batch
from atomsense.text.tokens import Span

MOSTLY_CAPITALS = 0.7  # a word that the corpus writes so this often is an acronym in lower case too
VOWELS = frozenset("aeiouy")


class Finder:
    """`corpus_senses` gives the senses of an acronym that a corpus adds to the release's."""

    def __init__(
        self,
        tagger: Tagger,
        vocabulary: Vocabulary,
        encode: Encode | None = None,
        corpus_senses: Callable[[str], list[int]] = lambda _: [],
    ) -> None:
        self.tagger = tagger
        self._vocabulary = vocabulary
        self._corpus_senses = corpus_senses
        self._variants = Variants(tagger, vocabulary, encode)
        self._acronym = lru_cache(WORDS_KEPT)(self._as_acronym)
        self._terms = TermCache(self._terms_of)

    def find(self, batch: Batch) -> list[Mention]:
        """The mentions may overlap."""
        walked = self.tagger.walk(batch)
        found = self.tagger.names(batch, walked)
        found |= self._acronyms(batch, found)
        found = self._variants.reworded(batch, walked) | found
        around = self._variants.coordinated(batch, found) | self._variants.long_forms(batch, found)
        return [*found.values(), *around.values()]

    def _acronyms(self, batch: Batch, names: dict[Span, Mention]) -> dict[Span, Mention]:
        tokens = batch.tokens
        acronyms = list(map(self._acronym, tokens.surfaces))
        places = np.flatnonzero(np.array(list(map(bool, acronyms)), bool)[tokens.word])
        uses = {
            span: acronyms[word]
            for span, word in zip(tokens.spans(places, places), tokens.word[places].tolist(), strict=True)
            if span not in names or names[span].term.kind == Kind.ACRONYM
        }
        return self._terms.mentions(uses)

    def _as_acronym(self, word: str) -> str:
        """In capitals and in the singular. Empty for a word that is none."""
        if len(word) > LONGEST_ACRONYM + 1 or not word.isalpha():
            return ""
        if case_mark(word):
            return singular(word)
        if len(word) < 2 or not word.islower():
            return ""
        has_no_vowel = len(word) > 2 and word.isascii() and VOWELS.isdisjoint(word)
        return word.upper() if has_no_vowel or self._vocabulary.in_capitals(key(word)) > MOSTLY_CAPITALS else ""

    def _terms_of(self, acronyms: list[str]) -> list[Term | None]:
        terms: list[Term | None] = []
        for acronym, names in zip(acronyms, self.tagger.names_of(acronyms), strict=True):
            senses = self.tagger.senses.of_any_source(acronym, [name for name in names if mark_of(name.text)])
            listed = {sense.concept for sense in senses}
            senses += [Sense(concept) for concept in self._corpus_senses(acronym) if concept not in listed]
            is_wanted = any(self.tagger.selection.wanted[sense.concept] for sense in senses)
            terms.append(Term(acronym, Kind.ACRONYM, sorted(senses)) if is_wanted else None)
        return terms
