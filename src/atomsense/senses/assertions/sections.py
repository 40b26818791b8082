"""The sections of a note whose heading sets a flag on everything in them."""

import re
from collections.abc import Iterator

from atomsense.senses.assertions.cues import HISTORICAL, NEGATED, OTHER_PERSON, RELATIVES, UNCERTAIN
from atomsense.senses.assertions.layout import LABEL, LIST_MARK
from atomsense.text.sentences import sentence_ends

_HISTORY = r"(?:history|hx)"
HEADINGS = {
    NEGATED + HISTORICAL: rf"(?:no|denies)(?: any| known)? {_HISTORY} of",
    HISTORICAL + OTHER_PERSON: rf"fam(?:ily)? (?:medical )?{_HISTORY}|fhx?|fmhx?",
    HISTORICAL: (
        rf"(?:(?:past|prior|previous|medical|surgical|psychiatric|obstetric|social|family|and|&)[ /])+{_HISTORY}|"
        r"hx|pmhx?|pshx?|shx|(?:past|prior|previous) (?:illnesses|surgeries|operations|procedures|medications)|"
        rf"(?:drug )?allergies|resolved problems|{_HISTORY} of|{_HISTORY} (?:is )?(?:significant|notable) for"
    ),
    NEGATED: r"(?:pertinent )?negatives|negative for|denie[sd](?: (?:any of )?the following)?|no evidence of|ruled out",
    UNCERTAIN: (
        r"differentials?(?: diagnos[ie]s)?|ddx|rule out|r/o|return precautions|warning signs|(?:watch|monitor) for|"
        r"possible side effects|risks(?: include)?|"
        r"(?:please |(?:\w+ ){1,3}(?:should|to) )?(?:return|call|seek|come back)\b"
        r"[^.:\n]{0,60} (?:if|for)\b[^.:\n]{0,50}"
    ),
    (): (
        rf"(?:chief|presenting) complaints?|cc|hpi|{_HISTORY} of (?:the )?present(?:ing)? \w+|"
        r"(?:interval|clinical) history|"
        r"(?:\w+ )?(?:medications?|meds|diagnos[ie]s|exam(?:ination)?|course|instructions|problems|complications)|"
        r"review of systems|ros|pe|vitals?(?: signs)?|labs?|laboratory(?: \w+)?|imaging|studies|results|findings|"
        r"impression|assessment(?: (?:and|&) plan)?|a/p|a&p|plan|recommendations?|procedures?|indications?|subjective|"
        r"objective|disposition|follow[ -]?up|summary|conclusions?|problem list|general|(?:pertinent )?positives|"
        r"positive for|reports|endorses|reason for \w+"
    ),
}
_FLAGS = list(HEADINGS)
_HEADING = re.compile("|".join(f"({names})" for names in HEADINGS.values()))
_ENTRY = re.compile(rf"[ \t]*(?:{LIST_MARK}|(?:\w+ )?(?:{RELATIVES})\b)")
_END = re.compile(
    rf"\n\s*\n|\n(?=[ \t]*{LABEL}(?P<alone> *\n)?)|"
    r"[.\n] *(?:(?:today|now|currently|on (?:exam|arrival|admission))\b|"
    r"(?:\w+ ){1,3}(?:now|presents|presented|complains|came in|comes in))"
)
_PATIENT = re.compile(r"[.\n] *(?:the )?(?:patient|pt)\b(?!'s)")
_EMPTY = re.compile(r"\s*(?:none|nil|negative|unknown|non-?contributory|unremarkable|nkda)[.\n]")


def sections(text: str) -> Iterator[tuple[tuple[int, ...], int, int]]:
    """The flags, start and end of each such section of a plain text."""
    if ":" not in text and text.count("\n") <= 2:
        return
    headings = list(_headings(text))
    following = [start for _, start, _ in headings[1:]]
    for (flags, _, start), limit in zip(headings, [*following, len(text)], strict=False):
        if flags:
            yield flags, start, _end(text, flags, start, limit)


def _headings(text: str) -> Iterator[tuple[tuple[int, ...], int, int]]:
    """Known headings, alone on a line or before a dash. One with a colon may stand anywhere, as exports lose breaks."""
    done = 0
    for mark in re.finditer(r":|\n| - ", text):
        opening = max(done, mark.start() - 120)
        piece = text[opening : mark.start()]
        name = piece.rpartition(". ")[2].strip(" \t*_#=-0123456789.)")
        words = name.split()
        endings = [name, *(" ".join(words[-count:]) for count in (4, 3, 2, 1) if count < len(words))]
        for ending in endings if mark[0] == ":" else endings[:1]:
            if heading := _HEADING.fullmatch(ending):
                flags, start = _FLAGS[(heading.lastindex or 0) - 1], opening + piece.rfind(ending)
                if mark[0] != "\n" or not flags or _fills_its_line(text, start, mark.start(), flags):
                    yield flags, start, mark.end()
                break
        done = mark.end()


def _fills_its_line(text: str, start: int, end: int, flags: tuple[int, ...]) -> bool:
    """Unlike a heading, `Drugs: denies` and `Ruled out.` are statements, and say nothing of the next line."""
    is_sentence = flags[0] in NEGATED + UNCERTAIN and text[start:end].rstrip().endswith(".")
    return not is_sentence and not re.search("[a-z]", text[text.rfind("\n", 0, start) : start])


def _end(text: str, flags: tuple[int, ...], start: int, limit: int) -> int:
    body = text[start:limit]
    if _EMPTY.match(body):
        return start
    content = len(body) - len(body.lstrip())
    inline = "\n" not in text[start - 1 : start + content]
    if inline and flags[0] in NEGATED + UNCERTAIN and (sentence_end := next(sentence_ends(body), None)):
        body = body[:sentence_end]
    if flags not in (HISTORICAL, UNCERTAIN) and (patient := _PATIENT.search(body, content)):
        body = body[: patient.start()]
    for stop in _END.finditer(body, content):
        goes_on = _ENTRY.match(body, stop.end()) or (stop[0] == "\n" and not inline and not stop["alone"])
        if not goes_on:
            return start + stop.start()
    return start + len(body)
