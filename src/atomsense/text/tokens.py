"""Split texts into words and pauses, with their places and keys."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count

import numpy as np
from numpy.typing import NDArray

from atomsense.runtime.lookup import Indices
from atomsense.text.normalising import NUMERAL_AFTER, WORD, key

_PUNCTUATION = r"[.,;:!?)\]]{1,4}\s|\s[(\[](?![+-]\))| - |[\t|°•‣▪●]"
_LIST_ITEM = r"\n\n|\n(?:[-*]|\d{1,2}[.)]\s)"
PAUSE = re.compile(f"{_PUNCTUATION}|{_LIST_ITEM}")  # what ends a phrase
PAUSE_KEY = ","
# The look-ahead and the first alternative change nothing, and save a third of the time: most tokens are plain words.
_TOKEN = re.compile(rf"(?! [a-zA-Z0-9])([a-zA-Z0-9]++(?![^\0-\x7f]){NUMERAL_AFTER}|{WORD.pattern}|{PAUSE.pattern})")

Span = tuple[int, int, int]  # text, start and end


@dataclass(frozen=True, eq=False)
class Tokens:
    """Those of a batch of texts, in reading order. Offsets count characters."""

    text: Indices
    start: Indices
    end: Indices
    word: Indices  # a place in the two lists
    surfaces: list[str]
    keys: list[str]

    @cached_property
    def is_pause(self) -> NDArray[np.bool_]:
        return np.asarray(np.array([key == PAUSE_KEY for key in self.keys], bool)[self.word])

    def spans(self, first: Indices, last: Indices) -> Iterator[Span]:
        return zip(self.text[first].tolist(), self.start[first].tolist(), self.end[last].tolist(), strict=True)

    def covered(self, text: Indices, start: Indices, end: Indices) -> tuple[Indices, Indices]:
        """For each span, the range of tokens that overlap it."""
        return overlapping((self.text, self.start, self.end), (text, start, end))


def tokenise(texts: Iterable[str]) -> Tokens:
    """
    >>> tokens = tokenise(["Crohn's disease, type II"])
    >>> [tokens.keys[word] for word in tokens.word], tokens.start.tolist()
    (['crohn', 'diseasis', ',', 'type', '2'], [0, 8, 15, 17, 22])
    """
    numbers: dict[str, int] = defaultdict(count().__next__)
    words: list[int] = []
    lengths = [0]
    counts = []
    for text in texts:
        pieces = _TOKEN.split(text)[:-1]  # gaps and tokens by turns
        words += map(numbers.__getitem__, pieces[1::2])
        lengths += map(len, pieces)
        counts.append(len(pieces) // 2)
    word = np.fromiter(words, np.int64, len(words))
    sizes = np.array(counts, np.int64)
    edges = np.fromiter(lengths, np.int64, len(lengths)).cumsum()
    text_start = np.repeat(edges[2 * (sizes.cumsum() - sizes)], sizes)
    keys = list(map(_key_or_pause, numbers))
    kept = np.array(list(map(bool, keys)), bool)[word]
    return Tokens(
        text=np.repeat(np.arange(len(sizes)), sizes)[kept],
        start=(edges[1::2] - text_start)[kept],
        end=(edges[2::2] - text_start)[kept],
        word=word[kept],
        surfaces=list(numbers),
        keys=keys,
    )


def overlapping(ordered: tuple[Indices, ...], spans: tuple[Indices, ...]) -> tuple[Indices, Indices]:
    """For each of the `spans`, the range of the `ordered` ones that overlap it. Both have texts, starts and ends."""
    starts, ends = (_place(ordered[0], offsets) for offsets in ordered[1:])
    text, start, end = spans
    first = ends.searchsorted(_place(text, start), side="right")
    return first, np.maximum(first, starts.searchsorted(_place(text, end)))


def _place(text: Indices, offset: Indices) -> Indices:
    """One number, in reading order."""
    return text << 32 | offset


@lru_cache(maxsize=1 << 19)
def _key_or_pause(surface: str) -> str:
    return PAUSE_KEY if not surface.isalnum() and PAUSE.fullmatch(surface) else key(surface)
