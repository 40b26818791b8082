"""A text without its markup and with single spaces, and the way back to the text as it was given."""

import html
import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from atomsense.text.normalising import UNSEEN

HARD_BREAK = "\v"  # a line's end that markup gave, and so no wrapping
# What each HTML tag stands for. Anything else between angle brackets is text, as in "p<0.05 and n>20".
TAGS = {
    **dict.fromkeys(["br", "div", "li", "ul", "ol", "dl", "dt", "tr", "table", "tbody", "thead", "hr"], HARD_BREAK),
    **dict.fromkeys(["p", "h1", "h2", "h3", "h4", "h5", "h6", "html", "body", "blockquote", "pre"], HARD_BREAK),
    **dict.fromkeys(["td", "th", "dd"], "\t"),
    **dict.fromkeys(["a", "b", "i", "u", "em", "strong", "span", "font", "mark", "code", "sub", "sup", "small"], ""),
}
COLUMN_GAP = 4  # so many spaces after a word part the columns of a form, as a tab does

_ATTRIBUTE = r"""\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_TAG = re.compile(rf"</?((?i:{'|'.join(TAGS)}))(?:{_ATTRIBUTE})*\s*/?>")
_EMPHASIS = r"(?<![\w*])(?:\*\*|__)[*_]?(?=[^\W_])|(?<=[^\s*_])(?:\*\*|__)[*_]?(?![\w*])"
_SPACE = r"\s|&nbsp;"
_LINE_END = re.compile(r"\r\n?|[\n\v\f\u2028\u2029]")
# A gap is any run of these. One plain space is left alone.
_EDITED = re.compile(rf"(?! [a-zA-Z0-9])(?P<gap>(?:{_SPACE}|{_TAG.pattern}|{_EMPHASIS}|{UNSEEN})++)|&#?\w{{2,8}};")
# Looking for these first is ten times as fast, and most texts have none.
_HINTS = ("  ", " \n", "\n ", "\n\n\n", "<", "&", "**", "__", *"\r\t\v\f\x1c\x1d\x1e\x1f")
_UNUSUAL = re.compile(rf"[^\S \n]|{UNSEEN}")


@dataclass(frozen=True)
class Edits:
    """Where each edited stretch starts and ends, in the text as `given` and in the `plain` one."""

    given_starts: list[int] = field(default_factory=list)
    given_ends: list[int] = field(default_factory=list)
    plain_starts: list[int] = field(default_factory=list)
    plain_ends: list[int] = field(default_factory=list)
    shifts: list[int] = field(default_factory=lambda: [0])  # characters lost, after each number of edits

    def add(self, start: int, end: int, replacement: str) -> None:
        plain_start = start - self.shifts[-1]
        self.given_starts.append(start)
        self.given_ends.append(end)
        self.plain_starts.append(plain_start)
        self.plain_ends.append(plain_start + len(replacement))
        self.shifts.append(end - self.plain_ends[-1])

    def in_given(self, start: int, end: int) -> tuple[int, int]:
        """A span of the plain text, in the text as given. Markup at its edges stays outside."""
        return (
            start + self.shifts[bisect_right(self.plain_ends, start)],
            end + self.shifts[bisect_left(self.plain_starts, end)],
        )

    def in_plain(self, start: int, end: int) -> tuple[int, int]:
        return self._plain_offset(start), self._plain_offset(end)

    def _plain_offset(self, offset: int) -> int:
        done = bisect_right(self.given_ends, offset)
        if done < len(self.given_starts) and self.given_starts[done] < offset:  # inside the next edit
            return self.plain_ends[done]
        return offset - self.shifts[done]


def without_markup(given: str) -> tuple[str, Edits]:
    """
    >>> without_markup("<b>Fever:</b>  no &amp; **none**")[0]
    'Fever: no & none'
    """
    edits = Edits()

    def edit(found: re.Match[str]) -> str:
        follows_word = given[found.start() - 1 : found.start()].isalnum()
        replacement = _separator(found[0], follows_word) if found["gap"] else html.unescape(found[0])
        if replacement != found[0]:
            edits.add(*found.span(), replacement)
        return replacement

    needs_edits = any(hint in given for hint in _HINTS) or (not given.isascii() and _UNUSUAL.search(given))
    return _EDITED.sub(edit, given) if needs_edits else given, edits


def _separator(gap: str, follows_word: bool) -> str:
    """The strongest in a gap: a break from markup, an empty line, a line's end, a tab, a space, or nothing."""
    gap = _TAG.sub(lambda tag: TAGS[tag[1].lower()], gap).replace("&nbsp;", " ")
    if HARD_BREAK in gap:
        return HARD_BREAK
    if line_ends := len(_LINE_END.findall(gap)):
        return "\n" * min(line_ends, 2)
    spaces = sum(map(str.isspace, gap))
    if "\t" in gap or (follows_word and spaces >= COLUMN_GAP):
        return "\t"
    return " " if spaces else ""
