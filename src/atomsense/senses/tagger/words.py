"""What the finder asks of each word of a text. It is worked out once, since most words of a batch were in the last."""

from collections.abc import Callable
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.tagger.lexicon import Lexicon
from atomsense.senses.tagger.tokens import FUNCTION_WORDS, LONGEST_ACRONYM, PAUSE_KEY, Tokens, case_mark, singular
from atomsense.senses.tagger.variants import Variants

WORDS_KEPT = 1 << 19
MOSTLY_CAPITALS = 0.7  # a word that the corpus writes so this often is an acronym in lower case too
# Whether it is an acronym that has senses, was corrected, is a pause, and can begin and end a variant.
MARKS = ("acronym", "misspelt", "pause", "begins", "ends")
WORD = np.dtype([("id", "i8"), ("hash", "u8"), ("capitals", "?"), *((mark, "?") for mark in MARKS)])

Facts = NDArray[np.void]


class Words:
    def __init__(
        self, lexicon: Lexicon, variants: Variants, vocabulary: Vocabulary, acronym: Callable[[str, int], object]
    ) -> None:
        """`acronym` gives the term, if any, of an acronym and its id in the lexicon."""
        self._lexicon, self._variants, self._vocabulary, self._acronym = lexicon, variants, vocabulary, acronym
        self._in_capitals = np.append(vocabulary.capitals > MOSTLY_CAPITALS, False)
        self._rows: dict[str, int] = {}
        self._table = np.empty(WORDS_KEPT, WORD)

    def of(self, tokens: Tokens) -> Facts:
        """A `WORD` for each of the distinct words."""
        rows = np.fromiter(map(self._rows.get, tokens.surfaces, repeat(-1)), np.int64, len(tokens.surfaces))
        facts, new = self._table[rows], np.flatnonzero(rows < 0).tolist()
        if new:
            surfaces, keys = [tokens.surfaces[word] for word in new], [tokens.keys[word] for word in new]
            facts[new] = self._described(surfaces, keys)
            kept = range(len(self._rows), min(len(self._rows) + len(new), WORDS_KEPT))
            self._table[kept.start : kept.stop] = facts[new[: len(kept)]]
            self._rows.update(zip(surfaces, kept, strict=False))
        return facts

    def _described(self, surfaces: list[str], keys: list[str]) -> Facts:
        ids, known = self._lexicon.ids(keys), self._vocabulary.ids(keys)
        columns = (ids.tolist(), self._in_capitals[known].tolist(), ((ids < 0) & (known < 0)).tolist())
        rows = []
        for surface, key, id, capitals, unknown in zip(surfaces, keys, *columns, strict=True):
            meant = self._variants.corrected(key) if unknown else key  # only a word that nobody knows is misspelt
            short, is_content = as_acronym(surface, capitals), key not in FUNCTION_WORDS
            is_acronym = bool(short and self._acronym(short, id))
            roles = key == PAUSE_KEY, is_content and key[:1].isalpha(), is_content or key == "a"
            rows.append((id, self._variants.hash(meant), capitals, is_acronym, meant != key, *roles))
        return np.array(rows, WORD)


def as_acronym(word: str, mostly_capitals: bool) -> str:
    if len(word) > LONGEST_ACRONYM + 1 or not word.isalpha():
        return ""
    if case_mark(word):
        return singular(word)
    has_no_vowel = len(word) > 2 and word.isascii() and not set(word) & set("aeiouy")
    return word.upper() if word.islower() and len(word) > 1 and (mostly_capitals or has_no_vowel) else ""
