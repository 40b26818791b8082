"""How far the sections of a note reach, whose heading sets a flag on everything in them."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from atomsense.assertions.cues import HISTORICAL, NEGATED, UNCERTAIN, Cues, Flags
from atomsense.text.lines import LABEL, LIST_MARK
from atomsense.text.reading import Reading
from atomsense.text.sections import Heading, headings

_END = re.compile(
    rf"\n\s*\n|\n(?=[ \t]*{LABEL}(?P<alone> *(?:\n|\Z))?)|"
    r"[.\n] *(?:(?:today|now|currently|on (?:exam|arrival|admission))\b|"
    r"(?:\w+ ){1,3}(?:now|presents|presented|complains|came in|comes in))"
)
_PATIENT = re.compile(r"[.\n] *(?:the )?(?:patient|pt)\b(?!'s)")
_EMPTY = re.compile(r"\s*(?:none|nil|negative|unknown|non-?contributory|unremarkable|nkda)(?:[.\n]|\Z)")


def sections(reading: Reading, text: str, cues: Cues) -> Iterator[tuple[Flags, int, int]]:
    """The flags, start and end of each such section. `text` is the reading's, in lower case."""
    found = [(heading, _flags_of(heading, cues)) for heading in headings(text, cues.titles.fullmatch)]
    found = [(heading, flags) for heading, flags in found if not _is_statement(text, heading, flags)]
    limits = [*(heading.start for heading, _ in found[1:]), len(text)]
    for (heading, flags), limit in zip(found, limits, strict=False):
        if flags:
            yield flags, heading.end, _end(reading, text, cues, flags, heading.end, limit)


def _flags_of(heading: Heading, cues: Cues) -> Flags:
    title = cues.titles.fullmatch(heading.title)
    return cues.sections[title.lastgroup] if title and title.lastgroup else frozenset()


def _is_statement(text: str, heading: Heading, flags: Flags) -> bool:
    """Unlike a heading, `Drugs: denies` and `Ruled out.` say nothing of the next line."""
    if heading.mark != "\n" or not flags:
        return False
    is_sentence = bool(flags & {NEGATED, UNCERTAIN}) and text[heading.start : heading.end].rstrip().endswith(".")
    line_start = text.rfind("\n", 0, heading.start) + 1
    return is_sentence or any(map(str.isalpha, text[line_start : heading.start]))


def _end(reading: Reading, text: str, cues: Cues, flags: Flags, start: int, limit: int) -> int:
    if _EMPTY.match(text, start, limit):
        return start
    content = limit - len(text[start:limit].lstrip())
    inline = "\n" not in text[start - 1 : content]
    if inline and flags & {NEGATED, UNCERTAIN}:
        following = bisect_right(reading.sentence_ends, start)
        limit = min([limit, *reading.sentence_ends[following : following + 1]])
    if flags not in ({HISTORICAL}, {UNCERTAIN}) and (patient := _PATIENT.search(text, content, limit)):
        limit = patient.start()
    entry = re.compile(rf"[ \t]*(?:{LIST_MARK}|(?:\w+ )?{cues.relatives}\b)")
    for stop in _END.finditer(text, content, limit):
        goes_on = entry.match(text, stop.end(), limit) or (stop[0] == "\n" and not inline and stop["alone"] is None)
        if not goes_on:
            return stop.start()
    return limit
