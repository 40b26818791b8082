"""Turn users' rows into questions. A faulty row gets a message and costs no other row its answer."""

import re
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from atomsense.assertions import flags_in
from atomsense.errors import InputError
from atomsense.runtime.lookup import positions
from atomsense.senses.annotator import Annotator
from atomsense.senses.index import Index
from atomsense.senses.mentions import Mention
from atomsense.senses.questions import Questions
from atomsense.text.reading import Batch
from atomsense.text.tokens import Span

ERROR = "error: "
AROUND = " \t\n.,;:!?\"'()[]"


@dataclass
class Request:
    """One row. It has a `span` if its offsets are sound, and `senses` or a `mention` if it can be answered."""

    remark: str = ""  # its error, or what was left out of its question
    span: Span | None = None
    candidates: list[str] = field(default_factory=list)
    senses: list[int] = field(default_factory=list)
    mention: Mention | None = None  # what `annotate` makes of the span, for a row without candidates
    flags: list[bool] | None = None
    only_sense: str | None = None  # the id of a concept that annotations taught, about which nothing can be asked


@dataclass(frozen=True)
class Requests:
    rows: list[Request]
    asked: list[int]  # the row of each question
    questions: Questions


def read_requests(given: list[dict[str, Any]], index: Index, annotator: Annotator, least: float) -> Requests:
    rows, batch = _placed(given)
    _find_candidates(rows, index)
    if open_rows := [row for row in rows if row.span and not row.candidates]:
        _find_mentions(open_rows, batch, annotator, least)
    by_text: dict[int, list[tuple[Request, tuple[int, int]]]] = {}
    for row in rows:
        if row.span:
            by_text.setdefault(row.span[0], []).append((row, row.span[1:]))
    for text, own in by_text.items():
        flags = flags_in(batch.readings[text], [span for _, span in own], annotator.cues).tolist()
        for (row, _), found in zip(own, flags, strict=True):
            row.flags = found
    asked = {number: row.span for number, row in enumerate(rows) if row.span and row.senses}
    senses = [rows[number].senses for number in asked]
    return Requests(rows, list(asked), Questions.at(index.tagger.tag(batch), list(asked.values()), senses))


def _placed(given: list[dict[str, Any]]) -> tuple[list[Request], Batch]:
    """The rows with their spans in the distinct texts."""
    rows = []
    texts: dict[str, int] = {}
    for fields in given:
        try:
            text, start, end, candidates = _fields({str(key).lower(): value for key, value in fields.items()})
        except InputError as error:
            rows.append(Request(f"{ERROR}{error}"))
        else:
            rows.append(Request(span=(texts.setdefault(text, len(texts)), start, end), candidates=candidates))
    batch = Batch(texts)
    for row in rows:
        if row.span:
            text_number, start, end = row.span
            row.span = text_number, *batch.readings[text_number].edits.in_plain(start, end)
    return rows, batch


def _find_candidates(rows: list[Request], index: Index) -> None:
    ids = [concept for row in rows for concept in row.candidates]
    senses = dict(zip(ids, positions(index.concepts["concept"], ids).tolist(), strict=True))
    for row in rows:
        row.senses = sorted({senses[concept] for concept in row.candidates} - {-1})
        if unknown := ", ".join(concept for concept in row.candidates if senses[concept] < 0):
            row.remark = f"{'' if row.senses else ERROR}unknown candidate {unknown}"


def _find_mentions(rows: list[Request], batch: Batch, annotator: Annotator, least: float) -> None:
    """A span has the senses that `annotate` weighs there, also if `annotate` would then leave it out."""
    found = annotator.candidates(batch)
    mentions = {mention.span: mention for mention in annotator.mentions(batch, found, least, nested=False)}
    spans = [row.span if row.span in mentions else _trimmed(batch, row.span) for row in rows if row.span]
    missing = set(spans) - mentions.keys()
    left_out = {mention.span: mention for mention in reversed(found) if mention.span in missing}
    annotator.settle(batch, list(left_out.values()))
    mentions |= left_out
    for row, (text, start, end) in zip(rows, spans, strict=True):
        row.mention = mentions.get((text, start, end))
        if not row.mention:
            row.remark = f"{ERROR}the release has no concept called {batch.texts[text][start:end][:80]!r}"
        elif row.mention.sense.concept < len(annotator.finder.tagger.lexicon.concepts):
            row.senses = row.mention.term.concepts
        else:
            row.only_sense = annotator.described([row.mention])["concept"].item()


def _trimmed(batch: Batch, span: Span) -> Span:
    """Without the spaces and punctuation around its words."""
    text, start, end = span
    phrase = batch.texts[text][start:end]
    return text, end - len(phrase.lstrip(AROUND)), start + len(phrase.rstrip(AROUND))


def _fields(row: dict[str, Any]) -> tuple[str, int, int, list[str]]:
    text, candidates = row.get("text"), row.get("candidates")
    if not isinstance(text, str):
        raise InputError("there is no text")
    start, end = (_whole_number(row.get(name), name) for name in ("start", "end"))
    if not 0 <= start < end <= len(text):
        raise InputError(f"the span {start}-{end} is empty or outside the text of {len(text)} characters")
    if not any(map(str.isalnum, text[start:end])):
        raise InputError(f"the span {start}-{end} holds no word")
    if isinstance(candidates, str):
        candidates = re.findall(r'[^\s,;|"\[\]]+', candidates)
    if candidates is not None and not isinstance(candidates, list | tuple | np.ndarray):
        raise InputError("candidates is not a list")
    return text, start, end, [str(name).strip() for name in (() if candidates is None else candidates)]


def _whole_number(value: Any, name: str) -> int:
    if isinstance(value, str) and value.strip().isdecimal():
        return int(value)
    if isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0:
        return int(value)  # type: ignore[call-overload,no-any-return]
    raise InputError(f"{name} is not a whole number")
