"""Find a text's cues, and flag the spans that begin in their scopes."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from atomsense.senses.assertions.cues import CUES, FLAGS, NEGATED, UNCERTAIN, Cue
from atomsense.senses.assertions.layout import plain, sentences
from atomsense.senses.assertions.sections import sections

# How many characters before its phrase a cue can begin.
CONTEXT = 48
# "No cisplatin-induced deafness" denies the deafness, not the drug.
AGENT = ("-induced", "-associated", "-related", "-treated", " induced")


def flags(text: str, spans: Sequence[tuple[int, int]]) -> NDArray[np.bool_]:
    """A row for each span (start, end), and a column for each of FLAGS. No span's row depends on the other spans.

    >>> flags("No fever, but his aunt had gout.", [(3, 8), (27, 31)]).astype(int).tolist()
    [[1, 0, 0, 0], [0, 0, 0, 1]]
    """
    found = np.zeros((len(spans), len(FLAGS)), np.bool_)
    if not len(spans):
        return found
    text, spans = plain(text, spans)
    # No cue sees beyond its own sentence.
    scopes = [
        (columns, offset + start, offset + end, offset + limit)
        for offset, sentence in sentences(text)
        for columns, start, end, limit in _scopes(sentence)
    ]
    text = text.lower()
    scopes += [(columns, start, end, len(text)) for columns, start, end in sections(text)]
    if not scopes:
        return found
    starts = [start for start, _ in spans]
    order = sorted(range(len(spans)), key=starts.__getitem__)
    starts.sort()
    for columns, start, end, limit in scopes:
        for row in order[bisect_left(starts, start) : bisect_left(starts, end)]:
            if spans[row][1] <= limit and not (
                columns in (NEGATED, UNCERTAIN) and text.startswith(AGENT, spans[row][1])
            ):
                for column in columns:
                    found[row, column] = True
    return found


def _scopes(text: str) -> Iterator[tuple[tuple[int, ...], int, int, int]]:
    """Flags, the range in which a span must begin, and where it must end: a span that holds a cue is not its object."""
    done = denied_until = 0
    while phrase := _PHRASES.search(text, done):
        done = phrase.end()
        for cue in _CUES_OF[phrase[1]]:
            if not (place := _place(cue, text, *phrase.span(1))):
                continue
            start, done = place
            # What is denied is not also in doubt: "no findings suggestive of pneumonia".
            if cue.flags and not (cue.flags == UNCERTAIN and start < denied_until):
                for begin, end in cue.scope(text, start, done):
                    yield cue.flags, begin, end, start if begin < start else len(text)
                    if cue.flags == NEGATED:
                        denied_until = end
            break
        done -= not text[done - 1].isalnum()


def _place(cue: Cue, text: str, start: int, end: int) -> tuple[int, int] | None:
    """Where a cue begins and ends, if it fits around its phrase."""
    if cue.after:
        if not (after := _pattern(cue.after).match(text, end)):
            return None
        end = after.end()
    if cue.before:
        if not (before := _pattern(rf"(?:{cue.before})\Z").search(text, max(start - CONTEXT, 0), start)):
            return None
        start = before.start()
    return start, end


_pattern = cache(re.compile)


def _trie(phrases: Iterable[str], last: str = "") -> str:
    """A pattern for the longest of some phrases, which tests each letter once instead of each phrase in turn."""
    branches = [
        re.escape(letter) + _trie((phrase[1:] for phrase in group), letter) if letter else r"\b" * last.isalpha()
        for letter, group in groupby(sorted(phrases, reverse=True), key=lambda phrase: phrase[:1])
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


_CUES_OF: dict[str, list[Cue]] = defaultdict(list)
for _cue in CUES:
    for _phrase in _cue.phrases.split("|"):
        _CUES_OF[_phrase].append(_cue)
_PHRASES = re.compile(rf"[^a-z0-9]({_trie(_CUES_OF)})")
