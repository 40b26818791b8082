"""The headings of a note. What a section means, and so how far it reaches, is for others to say."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

LONGEST_HEADING = 120  # characters
MOST_WORDS = 4  # of a heading that follows other words on its line
_AFTER_HEADING = re.compile(r":|\n| - ")
_ORNAMENTS = " \t*_#=-0123456789.)"


class Heading(NamedTuple):
    title: str
    start: int
    end: int  # where its section begins
    mark: str  # what follows it


def headings(text: str, is_title: Callable[[str], object]) -> Iterator[Heading]:
    """Known titles, at the end of a line or before a dash. With a colon they stand anywhere, as exports lose breaks.

    >>> [heading.title for heading in headings("seen today past history: gout", "past history".__eq__)]
    ['past history']
    """
    done = 0
    for mark in _AFTER_HEADING.finditer(text):
        opening = max(done, mark.start() - LONGEST_HEADING)
        before = text[opening : mark.start()]
        titles = [before.rpartition(". ")[2].strip(_ORNAMENTS)]
        if mark[0] == ":":
            words = titles[0].split()
            titles += [" ".join(words[-count:]) for count in range(min(MOST_WORDS, len(words) - 1), 0, -1)]
        if title := next(filter(is_title, titles), None):
            yield Heading(title, opening + before.rfind(title), mark.end(), mark[0])
        done = mark.end()
