"""The fast path for running text: which stretches of a whole batch have the key of some name."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atomsense.lexicon.keys import BASE, Keys, Words, powers, word_key
from atomsense.lexicon.names import MOST_WORDS_IN_TEXT, MOST_WORDS_VARIED
from atomsense.runtime.lookup import Indices, places_of
from atomsense.text.tokens import Tokens

MOST_TOKENS = 1 << 31


class Stretches(NamedTuple):
    first: Indices  # token
    last: Indices
    keys: Keys

    def among(self, ordered: Keys) -> "Stretches":
        """Those that have one of some keys."""
        return self.where(places_of(ordered, self.keys) >= 0)

    def where(self, kept: NDArray[np.bool_]) -> "Stretches":
        return Stretches(self.first[kept], self.last[kept], self.keys[kept])

    @property
    def spans(self) -> Indices:
        """One number for each stretch."""
        return self.first * MOST_TOKENS + self.last


def in_order(tokens: Tokens, beginnings: Keys) -> Stretches:
    """Every stretch whose wording is among the `Words.beginnings` of some names. It may hold pauses."""
    places, word, text, word_keys, shifts = _without_pauses(tokens)
    first = np.flatnonzero((places_of(beginnings, word_keys) >= 0)[word])
    keys = word_keys[word[first]]
    factor = np.ones(len(first), np.uint64)
    found = [Stretches(places[first], places[first], keys)]
    for further in range(1, MOST_WORDS_IN_TEXT):
        goes_on = text[first + further] == text[first]
        first = first[goes_on]
        if not len(first):
            break
        factor = factor[goes_on] * shifts[word[first + further - 1]]
        keys = keys[goes_on] + factor * word_keys[word[first + further]]
        begins_name = places_of(beginnings, keys) >= 0
        first = first[begins_name]
        keys = keys[begins_name]
        factor = factor[begins_name]
        found.append(Stretches(places[first], places[first + further], keys))
    return _joined(found)


class _Worded(NamedTuple):
    places: Indices  # of the tokens that are words
    word: Indices  # of each of those, among the distinct ones
    text: Indices  # and a last -1
    keys: Keys  # of the distinct words
    shifts: Keys  # what each multiplies the keys after it by: a token such as IL6 is two words


@lru_cache(1)  # a batch is walked for names, for abbreviations and for taught names
def _without_pauses(tokens: Tokens) -> _Worded:
    places = np.flatnonzero(~tokens.is_pause)
    keys = np.fromiter(map(_key_in_order, tokens.keys), np.uint64, len(tokens.keys))
    sizes = np.array([key.count(" ") + 1 for key in tokens.keys], np.int64)
    return _Worded(places, tokens.word[places], np.append(tokens.text[places], -1), keys, powers(sizes))


@lru_cache(1 << 19)
def _key_in_order(wording: str) -> int:
    """What `Words.in_order` gives, for one token."""
    return sum(word_key(word) * pow(int(BASE), place, 2**64) for place, word in enumerate(wording.split())) % 2**64


def in_any_order(tokens: Tokens, keys: Keys, can_begin: NDArray[np.bool_], can_end: NDArray[np.bool_]) -> Stretches:
    """Every short stretch without a pause, with the sum of its `keys`. The three arrays are by distinct word."""
    phrase = np.append(tokens.is_pause.cumsum() + tokens.text, -1)
    running = np.append(np.uint64(0), keys[tokens.word].cumsum())
    first = np.flatnonzero(can_begin[tokens.word])
    found = []
    for further in range(MOST_WORDS_VARIED):
        first = first[phrase[first + further] == phrase[first]]
        ending = first[can_end[tokens.word[first + further]]]
        found.append(Stretches(ending, ending + further, running[ending + further + 1] - running[ending]))
    return _joined(found)


def _joined(parts: list[Stretches]) -> Stretches:
    first, last, keys = map(np.concatenate, zip(*parts, strict=True))
    return Stretches(first, last, keys)


class Phrases:
    """A few wordings to look for that no lexicon has."""

    def __init__(self, wordings: list[str]) -> None:
        words = Words.of(wordings)
        self._beginnings = np.unique(words.beginnings())
        self._keys = np.unique(words.in_order())

    def spans_in(self, tokens: Tokens) -> list[tuple[int, int, int]]:
        if not len(self._keys):
            return []
        first, last, _ = in_order(tokens, self._beginnings).among(self._keys)
        return sorted(tokens.spans(first, last))
