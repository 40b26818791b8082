"""Everything in a text that may be a mention: names, their variants, and acronyms. Others decide what is one."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from atomsense.senses.concepts import Indices
from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.tagger.coordination import completions
from atomsense.senses.tagger.mentions import Batch, Kind, Mention, Sense, Term
from atomsense.senses.tagger.tagger import TERMS_KEPT, Tagger, holds_together
from atomsense.senses.tagger.tokens import Span, case_mark, is_filler, phrase_key
from atomsense.senses.tagger.variants import Variants, stretches
from atomsense.senses.tagger.words import Facts, Words, as_acronym

NEARLY_AS_SIMILAR = 0.02
NEARLY_A_NAME = 0.85  # the similarity from which a long form that has a word too many is linked
EXACT_ENDINGS = ("CHEM", "GENE")  # another ending makes another thing: "muscarinic" is not muscarine
MOST_NAMES = 12  # that one variant is compared with

Guess = tuple[str, Kind, tuple[int, ...]]  # a phrase, and the sums of the names that it may be


class Finder:
    """`encode` is the name encoder's, and `acronyms` gives the senses that a corpus adds to the release's."""

    def __init__(
        self,
        tagger: Tagger,
        variants: Variants,
        encode: Callable[[list[str]], NDArray[np.float32]],
        vocabulary: Vocabulary,
        acronyms: Callable[[str], list[int]],
    ) -> None:
        self.tagger, self._variants, self._encode = tagger, variants, encode
        self._acronyms, self._selection = acronyms, tagger.selection
        self._listed = tagger.lexicon.naming(tagger.selection.listed)
        self._bags, self._nodes = variants.naming(tagger.wanted)
        self._linked: dict[Guess, Term | None] = {}
        self._acronym = lru_cache(TERMS_KEPT)(self._acronym_term)
        self._words = Words(tagger.lexicon, variants, vocabulary, self._acronym)
        self._sum = lru_cache(TERMS_KEPT)(self._sum_of)

    def find(self, batch: Batch) -> list[Mention]:
        """The mentions may overlap."""
        words = self._words.of(batch.tokens)
        first, last, node = self.tagger.lexicon.walk(batch.tokens, words["id"])
        found = {(one.text, one.start, one.end): one for one in self.tagger.names(batch, first, last, node)}
        found |= self._acronyms_in(batch, words, found)
        named = (first << 5 | last - first)[self._listed[node]]
        found = self._mentions(self._variants_in(batch, words, named)) | found
        return [*found.values(), *self._mentions(self._around(batch, found)).values()]

    def _acronyms_in(self, batch: Batch, words: Facts, names: dict[Span, Mention]) -> dict[Span, Mention]:
        tokens, acronyms = batch.tokens, np.flatnonzero(words["acronym"])
        terms = {
            word: self._acronym(as_acronym(tokens.surfaces[word], capitals), id)
            for word, (id, capitals) in zip(
                acronyms.tolist(), words[["id", "capitals"]][acronyms].tolist(), strict=True
            )
        }
        places = np.flatnonzero(words["acronym"][tokens.word])
        return {
            span: Mention(*span, term)
            for span, word in zip(tokens.spans(places, places), tokens.word[places].tolist(), strict=True)
            if (term := terms[word]) and (span not in names or names[span].term.kind == Kind.ACRONYM)
        }

    def _acronym_term(self, short: str, id: int) -> Term | None:
        entries = self.tagger.in_case(short, self.tagger.lexicon.node_of(id))
        senses = self.tagger.senses([entry for entry in entries if entry.case], short)
        listed = {sense.concept for sense in senses}
        senses += [Sense(concept) for concept in self._acronyms(short) if concept not in listed]
        is_wanted = any(self._selection.wanted[sense.concept] for sense in senses)
        return Term(short, Kind.ACRONYM, sorted(senses)) if is_wanted else None

    def _variants_in(self, batch: Batch, words: Facts, named: Indices) -> dict[Span, Guess]:
        """Stretches that are not among the `named` ones."""
        tokens = batch.tokens
        first, last, sums = stretches(tokens, words, self._bags)
        new = ~np.isin(first << 5 | last - first, named)
        first, last, slips = first[new], last[new], np.append(0, words["misspelt"][tokens.word].cumsum())
        guesses: dict[Span, Guess] = {}
        rows = tokens.spans(first, last), sums[new].tolist(), (slips[last + 1] > slips[first]).tolist()
        for (text, start, end), total, has_slip in zip(*rows, strict=True):
            phrase = batch.texts[text][start:end]
            if holds_together(batch.texts[text], start, end):
                guesses[text, start, end] = phrase, Kind.MISSPELT if has_slip else Kind.VARIANT, (total,)
        return guesses

    def _around(self, batch: Batch, found: dict[Span, Mention]) -> dict[Span, Guess]:
        """Coordinated names, and long forms that are a name but for one word."""
        guesses: dict[Span, Guess] = {}
        for (text, start, end), mention in found.items():
            if " " not in mention.term.key:
                continue
            for left, right, item, phrase in completions(batch.texts[text], start, end):
                # In "renal failure and hypertension", the item is a disorder in its own right.
                alone = found.get((text, left, left + len(item)) if left < start else (text, right - len(item), right))
                if self._named(total := self._sum(phrase)) and not (alone and self._are_alike(alone, mention)):
                    guesses.setdefault((text, left, right), (phrase, Kind.COORDINATED, (total,)))
        for text, defined in enumerate(batch.definitions):
            for _, start, end, _ in defined:
                phrase = batch.texts[text][start:end]
                if (text, start, end) not in found and len(words := phrase_key(phrase).split()) > 2:
                    sums = ((self._sum(phrase) - self._sum(word)) % (1 << 64) for word in words)
                    guesses[text, start, end] = phrase, Kind.LONG_FORM, tuple(sums)
        return guesses

    def _mentions(self, guesses: dict[Span, Guess]) -> dict[Span, Mention]:
        if len(self._linked) > TERMS_KEPT:
            self._linked.clear()
        if new := list({guess for guess in guesses.values() if guess not in self._linked}):
            self._link(new)
        return {span: Mention(*span, term) for span, guess in guesses.items() if (term := self._linked[guess])}

    def _link(self, guesses: list[Guess]) -> None:
        """Give each phrase the senses of those of its names that the name encoder finds nearest."""
        lexicon = self.tagger.lexicon
        self._linked |= dict.fromkeys(guesses)
        pairs = [
            (guess, node)
            for guess in guesses
            if not is_filler(guess[0]) and not case_mark(guess[0])
            for node in [node for total in guess[2] for node in self._named(total)][:MOST_NAMES]
        ]
        if not pairs:
            return
        phrases = self._encode([guess[0] for guess, _ in pairs])
        similarity = (phrases * self._encode([lexicon.spelling(node) for _, node in pairs])).sum(1)
        nearest: dict[Guess, list[tuple[float, int]]] = {}
        for (guess, node), value in zip(pairs, similarity.clip(0.01, 1).round(4).tolist(), strict=True):
            nearest.setdefault(guess, []).append((value, node))
        for guess, names in nearest.items():
            best = max(names)[0]
            entries = [
                entry for value, node in names if value > best - NEARLY_AS_SIMILAR for entry in lexicon.entries(node)
            ]
            listed = [entry for entry in entries if self._selection.listed[entry.sense] and not entry.case]
            if guess[1] == Kind.VARIANT and guess[0].isalpha():
                listed = [entry for entry in listed if self._selection.group(entry.sense) not in EXACT_ENDINGS]
            senses = self.tagger.senses(listed, guess[0])
            if senses and (guess[1] != Kind.LONG_FORM or best >= NEARLY_A_NAME):
                senses = [sense._replace(similarity=best) for sense in senses]
                self._linked[guess] = Term(phrase_key(guess[0]), guess[1], senses)

    def _named(self, total: int) -> list[int]:
        """The nodes of the names with this sum."""
        start = end = int(self._bags.searchsorted(np.uint64(total)))
        while end < len(self._bags) and self._bags.item(end) == total:
            end += 1
        return self._nodes[start:end].tolist() if end > start else []

    def _sum_of(self, phrase: str) -> int:
        return sum(map(self._variants.hash, phrase_key(phrase).split())) % (1 << 64)

    def _are_alike(self, *mentions: Mention) -> bool:
        one, other = ({self._selection.group(concept) for concept in mention.term.concepts} for mention in mentions)
        return mentions[0].term.kind == Kind.NAME and bool(one & other)
