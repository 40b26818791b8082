"""Split names and running text alike into words and pauses, with their places and keys."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, pairwise

import numpy as np

from atomsense.senses.concepts import Indices
from atomsense.text.normalising import GREEK, POSSESSIVE, WORD, key

# What ends a phrase or a list item is a token, so that no name matches across it unless it has it too.
PAUSE = r"[.,;:!?)\]]{1,4}\s|\s[(\[]|\n\s*\n|\n *(?:[-*]|\d{1,2}[.)]\s)| [-\u2013\u2014] |[\t|°•‣▪●]"
TOKEN = re.compile(f"({WORD.pattern}|{POSSESSIVE.pattern}|{PAUSE})")
# The same tokens, a third sooner: most are plain words with a space in front.
_TOKEN = re.compile(rf"(?! [a-zA-Z0-9])([a-zA-Z0-9]++(?![^\0-\x7f])|{TOKEN.pattern[1:-1]})")
PAUSE_KEY = ","
FUNCTION_WORDS = frozenset(
    WORD.findall(
        "a about after all also an and any are as at be been before between both but by can could did do does during "
        "each for from had has have he her his how if in into is it its may more most no nor not of on one only or "
        "other our she should so some such than that the their them then there these they this those to two up us was "
        "we were what when which while who will with within without would"
    )
)
GENERAL_WORDS = frozenset(
    WORD.findall(
        "agent condition disease disorder drug finding illness medication pharmaceutical role solution symptom syndrome"
    )
)
_GREEK = str.maketrans(GREEK)
_CODE = re.compile(r"\d+[^\W\d]{1,2}|[^\W\d]{1,2}\d+")
_CLAUSE_IN_CAPITALS = re.compile(r"[\n.:;][^a-z\n.:;]{7,}+(?![^\n.:;])")
LONGEST_ACRONYM = 6

Span = tuple[int, int, int]  # text, start and end


@dataclass(frozen=True)
class Tokens:
    """Those of a batch of texts, in reading order. Offsets count characters."""

    text: Indices
    start: Indices
    end: Indices
    word: Indices  # a place in the two lists
    surfaces: list[str]
    keys: list[str]

    def spans(self, first: Indices, last: Indices) -> Iterator[Span]:
        return zip(self.text[first].tolist(), self.start[first].tolist(), self.end[last].tolist(), strict=True)

    def covered(self, text: Indices, start: Indices, end: Indices) -> tuple[Indices, Indices]:
        """For each span, the range of tokens that overlap it."""
        first = np.searchsorted(self.text << 32 | self.end, text << 32 | start, side="right")
        return first, np.maximum(first, np.searchsorted(self.text << 32 | self.start, text << 32 | end))


def tokenise(texts: Iterable[str]) -> Tokens:
    places: dict[str, int] = defaultdict(count().__next__)
    words, lengths, sizes = list[int](), [0], []
    for text in texts:
        pieces = _TOKEN.split(text)[:-1]  # gaps and tokens by turns
        words += map(places.__getitem__, pieces[1::2])
        lengths += map(len, pieces)
        sizes.append(len(pieces) // 2)
    word, edges = np.fromiter(words, np.int64, len(words)), np.fromiter(lengths, np.int64, len(lengths)).cumsum()
    tokens = np.array(sizes, np.int64)
    before = np.repeat(edges[2 * (tokens.cumsum() - tokens)], tokens)
    columns = np.repeat(np.arange(len(sizes)), tokens), edges[1::2] - before, edges[2::2] - before, word
    keys = list(map(token_key, places))
    kept = np.array(list(map(bool, keys)), bool)[word]
    text_of, start, end, word = (column[kept] for column in columns)
    return Tokens(text_of, start, end, word, list(places), keys)


@lru_cache(maxsize=1 << 19)
def token_key(surface: str) -> str:
    """Empty for a possessive ending."""
    if WORD.fullmatch(surface):
        return key(singular(surface))
    return "" if POSSESSIVE.fullmatch(surface) else PAUSE_KEY


def phrase_key(phrase: str) -> str:
    return " ".join(filter(None, map(token_key, _TOKEN.findall(phrase))))


def singular(word: str) -> str:
    """Of an acronym, such as `NSAIDs`. Other words stay as they are."""
    return word[:-1] if word.endswith("s") and word[-2:-1].isupper() and not word[:-2].islower() and word[2:] else word


def case_mark(phrase: str) -> str:
    """The letters of an acronym or short code, which must match in case, as in `MAP` and `map`. Otherwise empty."""
    letters = "".join(filter(str.isalnum, phrase if phrase.isascii() else phrase.translate(_GREEK)))
    if letters.endswith("s") and letters[-2:-1].isupper():
        letters = letters[:-1]
    if not letters.isalpha():
        return letters if _CODE.fullmatch(letters) else ""  # or `9-MG` would match `9 mg`
    if not 2 <= len(letters) <= LONGEST_ACRONYM:
        return ""
    return letters if any(one.isalpha() and other.isupper() for one, other in pairwise(phrase)) else ""


def is_filler(phrase: str) -> bool:
    """Whether a phrase is too short or too general to be a mention, whatever the release calls by it."""
    word = phrase.lower()
    return (len(word) < 3 or word in FUNCTION_WORDS or word.removesuffix("s") in GENERAL_WORDS) and not case_mark(
        phrase
    )


def without_shouting(text: str) -> str:
    """The text with its prose in capitals put in lower case, since case says nothing there. Offsets stay the same."""

    def lowered(part: str) -> str:
        words = (word.lower() for word in WORD.findall(part) if word.isalpha())
        is_prose = part.isupper() and any(len(word) >= LONGEST_ACRONYM or word in FUNCTION_WORDS for word in words)
        return part.replace("\u0130", "I").lower() if is_prose else part

    if text.isupper():
        return lowered(text) if " " in text.strip() else text
    return _CLAUSE_IN_CAPITALS.sub(lambda clause: lowered(clause[0]), f"\n{text}")[1:]


def runs_like(phrases: Iterable[str]) -> dict[str, list[int]]:
    """For each key that starts some of the phrases' keys, their numbers of tokens."""
    lengths = defaultdict(set)
    for phrase in phrases:
        lengths[phrase.partition(" ")[0]].add(phrase.count(" ") + 1)
    return {first: sorted(sizes) for first, sizes in lengths.items()}


def runs(tokens: Tokens, lengths: dict[str, list[int]]) -> Iterator[Span]:
    """The spans that start with one of the keys and have one of its numbers of tokens."""
    sizes: list[Sequence[int]] = [lengths.get(word, ()) for word in tokens.keys]
    starts = np.flatnonzero(np.array(list(map(bool, sizes)), bool)[tokens.word])
    found = zip(starts.tolist(), tokens.word[starts].tolist(), strict=True)
    pairs = [(start, start + size - 1) for start, word in found for size in sizes[word]]
    first, last = np.array(pairs, np.int64).reshape(-1, 2).T
    inside = np.append(tokens.text, -1)[np.minimum(last, len(tokens.text))] == tokens.text[first]
    return tokens.spans(first[inside], last[inside])
