"""The one reading of a text, which all else works on: its plain form, sentences, abbreviations and tokens."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from atomsense.text.abbreviations import Definition, definitions
from atomsense.text.lines import unwrapped, without_shouting
from atomsense.text.markup import without_markup
from atomsense.text.sentences import sentence_ends
from atomsense.text.tokens import tokenise

# Each replacement is one character long, so that offsets hold. U+0130 is the only letter that grows in lower case.
PLAIN_CHARACTERS = {"\u0130": "I", "\u2019": "'"} | dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "-")


class Reading:
    """`text` has no markup, wrapped lines or prose in capitals. Offsets count in it, and `edits` leads back.

    >>> reading = Reading("<p>NO <b>CHEST</b>  PAIN</p>")
    >>> reading.text, reading.edits.in_given(4, 14)
    ('\\nno chest pain\\n', (9, 24))
    """

    def __init__(self, given: str) -> None:
        text, self.edits = without_markup(given)
        if not text.isascii():
            for character, replacement in PLAIN_CHARACTERS.items():
                text = text.replace(character, replacement)
        self.text = without_shouting(unwrapped(text))

    @cached_property
    def sentence_ends(self) -> list[int]:
        return list(sentence_ends(self.text))

    @cached_property
    def definitions(self) -> list[Definition]:
        return list(definitions(self.text))

    def sentences(self) -> Iterator[tuple[int, int]]:
        return pairwise([0, *self.sentence_ends, len(self.text)])

    def ends_sentence_within(self, start: int, end: int) -> bool:
        following = bisect_right(self.sentence_ends, start)
        return following < len(self.sentence_ends) and self.sentence_ends[following] < end


class Batch:
    """Texts that are read together, so that their tokens are one set of arrays."""

    def __init__(self, given: Iterable[str]) -> None:
        self.readings = list(map(Reading, given))
        self.texts = [reading.text for reading in self.readings]
        self.tokens = tokenise(self.texts)
