"""A text's sentences and lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from atomsense.text.sentences import sentence_ends

LIST_MARK = r"(?:[-*\u2022\u00b7\u25aa\u25e6>#]+|\(?\d{1,2}[.)](?!\d)|\(?[a-z]\)|\[[ x]?\])"
LABEL = r"[a-z][\w /&'()-]{0,40}:"
# What ends a scope in one of the `sentences`. A question mark does not part those, since its answer may follow.
SENTENCE_END = r"\.(?=\W*\Z)|\.\.|[!?\n|\u2022\u2026\u3002]"

# Each replacement is one character long, so that offsets hold. U+0130 is the only letter that grows in lower case.
_PLAIN = {"\u0130": "i", "\u2019": "'", "\u00a0": " ", "\u202f": " ", "\u2028": "\n", "\u2029": "\n"}
_PLAIN |= dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "-")
_GAP = re.compile(r" *(?:\r\n?|\n) *| {2,}")
_NEW_ENTRY = re.compile(rf"\s*(?:$|{LIST_MARK}|{LABEL})")
_UNFINISHED = re.compile(r"(?:,|\b(?:and|n?or|of|for|with|without|any|the|an|to|not|denies|has|had|is|was|if))\s*$")
_ANSWER = re.compile(r"(?:[:?=\t]|\w -) *(?:denies|not)\s*$")
_CONTINUES = re.compile(r"\s*(?:and|n?or|of)\b")
# Prose that was wrapped has lines of about these lengths.
WRAPPED = range(55, 121)


def plain(text: str, spans: Sequence[tuple[int, int]]) -> tuple[str, list[tuple[int, int]]]:
    """The text between two line breaks, singly spaced and with wrapped lines joined, and its spans."""
    if not text.isascii():
        for character, replacement in _PLAIN.items():
            text = text.replace(character, replacement)
    if "  " in text or "\n" in text or "\r" in text:
        text, spans = _squeezed(text, spans)
        lines = pairwise([*text.split("\n"), ""])
        text = "".join(line + (" " if _wraps(line.lower(), after.lower()) else "\n") for line, after in lines)
    return f"\n{text}\n", [(start + 1, end + 1) for start, end in spans]


def sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence of a plain text in lower case between two line breaks, and the offset of the first."""
    for start, end in pairwise([0, *sentence_ends(text), len(text)]):
        sentence = text[start:end].lstrip(" \n")
        yield end - len(sentence) - 1, f"\n{sentence.lower()}\n"


def _squeezed(text: str, spans: Sequence[tuple[int, int]]) -> tuple[str, list[tuple[int, int]]]:
    """Each gap as one character. A wide one between words parts the columns of a form, as a tab does."""
    ends, lost = [0], [0]

    def squeeze(gap: re.Match[str]) -> str:
        ends.append(gap.end())
        lost.append(lost[-1] + len(gap[0]) - 1)
        if gap[0].strip(" "):
            return "\n"
        return "\t" if len(gap[0]) >= 4 and text[gap.start() - 1].isalnum() else " "

    def moved(offset: int) -> int:
        return offset - lost[bisect_right(ends, offset) - 1]

    return _GAP.sub(squeeze, text), [(moved(start), moved(end)) for start, end in spans]


def _wraps(line: str, after: str) -> bool:
    if _NEW_ENTRY.match(after) or not line.strip() or _ANSWER.search(line[-20:]):
        return False
    if _UNFINISHED.search(line[-20:]) or _CONTINUES.match(after):
        return True
    is_prose = "." in after or "," in after or len(after) in WRAPPED
    return is_prose and len(line) in WRAPPED
