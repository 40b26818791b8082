"""Abbreviations that a text defines as `long form (SF)`, after Schwartz and Hearst 2003."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

SHORT_FORM = re.compile(r"\s?\((?P<short>\w[\w/+.-]{1,9}?)(?:\)|[;,]\s)")


@dataclass(frozen=True)
class Definition:
    short: str
    start: int  # of the shortest long form
    end: int
    after: int  # the end of the bracket


def definitions(text: str) -> Iterator[Definition]:
    for match in SHORT_FORM.finditer(text):
        short, end = match["short"], match.start()
        if short != short.lower() and text[end].isspace() and (start := _long_form(short, text, end)) is not None:
            yield Definition(short, start, end, match.end())


def uses(short: str, text: str) -> Iterator[re.Match[str]]:
    """Where the abbreviation stands as a word, in the singular or plural."""
    singular = short[:-1] if re.search(r"[A-Z]s$", short) and len(short) > 2 else short
    # The literal comes first, which lets the regex engine skip ahead to it.
    return re.finditer(rf"{re.escape(singular)}(?<!\w.{{{len(singular)}}})s?(?!\w)", text)


def _long_form(short: str, text: str, end: int) -> int | None:
    """Match the letters from right to left. The first must begin a word, and not too many words back."""
    letters = [letter for letter in re.sub(r"(?<=[A-Z])s$", "", short).lower() if letter.isalnum()]
    position = end
    earliest = max(0, end - 30 * len(letters))
    while letters:
        position -= 1
        if position < earliest or text[position : position + 2] in (". ", "; ", " ("):
            return None
        begins_word = not position or not text[position - 1].isalnum()
        if text[position].lower() == letters[-1] and (len(letters) > 1 or begins_word):
            letters.pop()
    long = text[position:end]
    return position if len(long) > len(short) and len(long.split()) <= min(len(short) + 5, 2 * len(short)) else None
