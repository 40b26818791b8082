"""Which line ends are only those of wrapped prose, and which prose is only in capitals. Neither means anything."""

import re
from itertools import pairwise

from atomsense.text.markup import HARD_BREAK
from atomsense.text.normalising import LETTERS, LONGEST_ACRONYM
from atomsense.text.words import FUNCTION_WORDS

LIST_MARK = r"(?:[-*\u2022\u00b7\u25aa\u25e6>#]+|\(?\d{1,2}[.)](?!\d)|\(?[a-z]\)|\[[ x]?\])"
LABEL = r"[a-z][\w /&'()-]{0,40}:"
WRAPPED = range(55, 121)  # the lengths of wrapped lines
# No line ends with one of the first words, or begins with one of the second.
UNFINISHED = frozenset(
    "and or nor of for with without any the an to not denies has had is was if".split()  # noqa: SIM905
)
CONTINUING = frozenset(["and", "or", "nor", "of"])

_NEW_ENTRY = re.compile(rf"\s*(?:$|{LIST_MARK}|{LABEL})")
_ANSWER = re.compile(r"(?:[:?=\t]|\w -) *(?:denies|not)$")  # as in "Smoking: denies"
_LAST_WORD, _FIRST_WORD = re.compile(r"\w*$"), re.compile(r"\w*")
_WORD = re.compile(LETTERS)
_CLAUSE_IN_CAPITALS = re.compile(r"[\n.:;][^a-z\n.:;]{7,}+(?![^\n.:;])")


def unwrapped(text: str) -> str:
    """With a space for each line end inside a sentence. Offsets stay the same."""
    if "\n" in text:
        lines = text.split("\n")
        ends = [" " if _wraps(line.lower(), following.lower()) else "\n" for line, following in pairwise(lines)]
        text = "".join(line + end for line, end in zip(lines, [*ends, ""], strict=True))
    return text.replace(HARD_BREAK, "\n")


def without_shouting(text: str) -> str:
    """With the prose that is in capitals put in lower case, since case says nothing there. Offsets stay the same."""
    if text.isupper():
        return _lowered(text) if " " in text.strip() else text
    return _CLAUSE_IN_CAPITALS.sub(lambda clause: _lowered(clause[0]), f"\n{text}")[1:]


def _wraps(line: str, following: str) -> bool:
    line = line.rpartition(HARD_BREAK)[2]
    following = following.partition(HARD_BREAK)[0]
    ending = line[-20:]
    if not line or _NEW_ENTRY.match(following) or _ANSWER.search(ending):
        return False
    if line.endswith(",") or _LAST_WORD.findall(ending)[0] in UNFINISHED:
        return True
    if _FIRST_WORD.findall(following)[0] in CONTINUING:
        return True
    is_prose = "." in following or "," in following or len(following) in WRAPPED
    return is_prose and len(line) in WRAPPED


def _lowered(part: str) -> str:
    words = (word.lower() for word in _WORD.findall(part) if word.isalpha())
    is_prose = part.isupper() and any(len(word) >= LONGEST_ACRONYM or word in FUNCTION_WORDS for word in words)
    return part.lower() if is_prose else part
