"""Abbreviations that a text defines as `long form (SF)` or `SF (long form)`, after Schwartz and Hearst 2003."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from atomsense.text.normalising import LETTERS, singular
from atomsense.text.words import FUNCTION_WORDS

_SHORT = r"\w[\w/+.-]{1,9}?"
_BRACKET = re.compile(rf"\((?:(?P<short>{_SHORT})(?:\)|[;,]\s)|(?P<long>\w[^()\n;,]{{5,80}})\))")
_SHORT_BEFORE = re.compile(r"(?<![\w/+-])\w[\w/+-]{1,9}(?= $)")
_WORD = re.compile(rf"(?<!['\u2019\w]){LETTERS}")
_BREAK = re.compile(r"[.;] | \(|\), ")


class Definition(NamedTuple):
    short: str
    start: int  # of the long form
    end: int
    whole: tuple[int, int]  # both forms and the bracket


def definitions(text: str) -> Iterator[Definition]:
    for match in _BRACKET.finditer(text):
        end = match.start() - 1
        if end < 1 or not text[end].isspace():
            continue
        short = match["short"]
        if short and (start := _long_form(short, text, end)) is not None:
            yield Definition(short, start, end, (start, match.end()))
        elif match["long"] and (before := _SHORT_BEFORE.search(text, max(0, end - 10), end + 1)):
            start, end = match.span("long")
            if _long_form(before[0], text, end) == start and before[0] not in match["long"]:
                yield Definition(before[0], start, end, (before.start(), match.end()))


def uses(short: str, text: str) -> Iterator[tuple[int, int]]:
    """Where a phrase stands as a word, in the singular or plural."""
    short = singular(short)
    start = text.find(short)
    while start >= 0:
        end = start + len(short) + text.startswith("s", start + len(short))
        if not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum():
            yield start, end
        start = text.find(short, end)


def initials(phrase: str) -> str:
    return "".join(word[0] for word in _WORD.findall(phrase.lower()) if word not in FUNCTION_WORDS)


def _long_form(short: str, text: str, end: int) -> int | None:
    """Where the words start that have the letters as their initials, or else the shortest run that holds them."""
    letters = [letter for letter in singular(short).lower() if letter.isalnum()]
    earliest = max(0, end - 30 * len(letters))
    earliest = max([earliest, *(found.end() for found in _BREAK.finditer(text, earliest, end))])
    words = [word for word in _WORD.finditer(text, earliest, end) if word[0].lower() not in FUNCTION_WORDS]
    if len(letters) > 1 and [word[0][0].lower() for word in words[-len(letters) :]] == letters:
        return words[-len(letters)].start()
    if short == short.lower():  # any word's letters stand somewhere before it
        return None
    position = end
    while letters:
        position -= 1
        if position < earliest:
            return None
        begins_word = not position or not text[position - 1].isalnum()
        if text[position].lower() == letters[-1] and (len(letters) > 1 or begins_word):
            letters.pop()
    long = text[position:end]
    return position if len(long) > len(short) and len(long.split()) <= min(len(short) + 5, 2 * len(short)) else None
