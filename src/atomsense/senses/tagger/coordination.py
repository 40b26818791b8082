"""Names that share words with their neighbour: "gastric and pancreatic cancer", "hepatitis B or C"."""

import re
from collections.abc import Iterator

from atomsense.text.normalising import WORD

REACH, MOST_ITEMS = 120, 4
_AND = r"(?:,? (?:and|or|and/or) |/)"
_ITEM = r"[\w'-]+"
_BEFORE = re.compile(rf"((?:{_ITEM}, ){{0,{MOST_ITEMS}}}{_ITEM}){_AND}$", re.IGNORECASE)
_AFTER = re.compile(rf"((?:, {_ITEM}){{0,{MOST_ITEMS}}}{_AND}(?:the )?{_ITEM})", re.IGNORECASE)
_ITEMS = re.compile(_ITEM)
_JOINING = ("and", "or", "the")


def completions(text: str, start: int, end: int) -> Iterator[tuple[int, int, str, str]]:
    """For a name of several words: each item that it is listed with, as the span from that item to the name's far
    end, the item, and the name that the item may stand for."""
    if text[max(0, start - 4) : start].lower().endswith(("and ", "or ", "/")):
        listed = _BEFORE.search(text, max(0, start - REACH), start)
        rests = [text[word.start() : end] for word in WORD.finditer(text, start, end)][1:3]
        for item in _ITEMS.finditer(text, *listed.span(1)) if listed else ():
            yield from ((item.start(), end, item[0], f"{item[0]} {rest}") for rest in rests)
    if listed := _AFTER.match(text, end):
        rests = [text[start : word.start()] for word in WORD.finditer(text, start, end)][:0:-1][:2]
        for item in _ITEMS.finditer(text, *listed.span()):
            if item[0].lower() not in _JOINING:
                yield from ((start, item.end(), item[0], rest + item[0]) for rest in rests)
