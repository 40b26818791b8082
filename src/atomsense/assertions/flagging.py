"""Find a text's cues and sections, and flag the spans that begin in their scopes."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atomsense.assertions.cues import FLAGS, NEGATED, UNCERTAIN, Cue, Cues, Flags, our_cues
from atomsense.assertions.sections import sections
from atomsense.text.reading import Reading

# How many characters before its phrase a cue can begin.
CONTEXT = 48
# "No cisplatin-induced deafness" denies the deafness, not the drug.
AGENT = ("-induced", "-associated", "-related", "-treated", " induced")

Spans = Sequence[tuple[int, int]]
_pattern = cache(re.compile)


class _Reach(NamedTuple):
    flags: Flags
    start: int
    end: int  # a span must begin before this,
    limit: int  # and end by this: one that holds a cue is not its object


def flags(text: str, spans: Spans) -> NDArray[np.bool_]:
    """A row for each span (start, end), and a column for each of FLAGS. No span's row depends on the other spans.

    >>> flags("No fever, but his aunt had gout.", [(3, 8), (27, 31)]).astype(int).tolist()
    [[1, 0, 0, 0], [0, 0, 0, 1]]
    """
    reading = Reading(text)
    return flags_in(reading, [reading.edits.in_plain(*span) for span in spans], our_cues())


def flags_in(reading: Reading, spans: Spans, cues: Cues) -> NDArray[np.bool_]:
    """The same, for spans of a text that has been read."""
    text = reading.text.lower()
    found = np.zeros((len(spans), len(FLAGS)), np.bool_)
    order = sorted(range(len(spans)), key=spans.__getitem__)
    starts = [spans[row][0] for row in order]
    for reach in _reaches(reading, text, cues):
        spares_agent = reach.flags in ({NEGATED}, {UNCERTAIN})
        for row in order[bisect_left(starts, reach.start) : bisect_left(starts, reach.end)]:
            end = spans[row][1]
            if end <= reach.limit and not (spares_agent and text.startswith(AGENT, end)):
                for flag in reach.flags:
                    found[row, FLAGS.index(flag)] = True
    return found


def _reaches(reading: Reading, text: str, cues: Cues) -> Iterator[_Reach]:
    """No cue sees beyond its own sentence, which it is given between two line breaks."""
    for start, end in reading.sentences():
        sentence = text[start:end].lstrip(" \n")
        yield from _of_cues(f"\n{sentence}\n", end - len(sentence) - 1, cues)
    for section_flags, start, end in sections(reading, text, cues):
        yield _Reach(section_flags, start, end, len(text))


def _of_cues(sentence: str, offset: int, cues: Cues) -> Iterator[_Reach]:
    done = denied_until = 0
    while phrase := cues.phrases.search(sentence, done):
        done = phrase.end()
        if fitting := _first_fitting(cues.by_phrase[phrase[1]], sentence, *phrase.span(1)):
            cue, start, done = fitting
            # What is denied is not also in doubt: "no findings suggestive of pneumonia".
            if cue.flags and not (cue.flags == {UNCERTAIN} and start < denied_until):
                for begin, end in cue.scope(sentence, start, done):
                    limit = start if begin < start else len(sentence)
                    yield _Reach(cue.flags, offset + begin, offset + end, offset + limit)
                    if cue.flags == {NEGATED}:
                        denied_until = end
        if not sentence[done - 1].isalnum():  # then it may stand before the next phrase too
            done -= 1


def _first_fitting(cues: list[Cue], sentence: str, start: int, end: int) -> tuple[Cue, int, int] | None:
    """With where it begins and ends around its phrase."""
    for cue in cues:
        if not (after := _pattern(cue.after).match(sentence, end)):
            continue
        if not cue.before:
            return cue, start, after.end()
        if before := _pattern(rf"(?:{cue.before})\Z").search(sentence, max(start - CONTEXT, 0), start):
            return cue, before.start(), after.end()
    return None
