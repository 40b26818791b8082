"""Turn users' rows into questions. A faulty row gets a message and costs no other row its answer."""

import re
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from atomsense.errors import InputError
from atomsense.learning.metrics import reported
from atomsense.runtime.lookup import positions
from atomsense.senses.assertions import FLAGS, flags
from atomsense.senses.choices import Floats
from atomsense.senses.index import Index
from atomsense.senses.questions import Questions
from atomsense.senses.tagger.mentions import PASSAGE

ERROR = "error: "


@dataclass(frozen=True)
class Requests:
    questions: Questions
    rows: list[int]  # the row of each question
    remarks: list[str]  # for every row: its error, or what was left out of its question
    spans: dict[int, tuple[str, int, int]]  # the text and offsets of each row that has them

    def completed(self, concepts: pl.Series, confidence: Floats, evidence: pl.Series) -> pl.DataFrame:
        """The questions' answers, with the faulty rows back in their places, and the flags of every sound span."""
        answers = pl.DataFrame(
            {"row": self.rows, "concept": concepts, "confidence": confidence, "evidence": evidence},
            {"row": pl.UInt32, "concept": pl.String, "confidence": pl.Float64, "evidence": pl.String},
        )
        every = pl.Series("remark", self.remarks, pl.String).replace("", None).to_frame().with_row_index("row")
        for found in (answers, self._flags()):
            every = every.join(found, on="row", how="left", maintain_order="left")
        why = pl.concat_str("evidence", "remark", separator="; ", ignore_nulls=True)
        return every.select("concept", reported(pl.col("confidence")), why.alias("evidence"), *FLAGS)

    def _flags(self) -> pl.DataFrame:
        by_text: dict[str, dict[int, tuple[int, int]]] = {}
        for row, (text, start, end) in self.spans.items():
            by_text.setdefault(text, {})[row] = start, end
        rows = [
            (row, *found)
            for text, spans in by_text.items()
            for row, found in zip(spans, flags(text, list(spans.values())).tolist(), strict=True)
        ]
        return pl.DataFrame(rows, {"row": pl.UInt32} | dict.fromkeys(FLAGS, pl.Boolean), orient="row")


def read_requests(rows: list[dict[str, Any]], index: Index) -> Requests:
    remarks, spans, listed = [""] * len(rows), {}, []
    for number, row in enumerate(rows):
        try:
            text, start, end, candidates = _fields({str(key).lower(): value for key, value in row.items()})
        except InputError as error:
            remarks[number] = f"{ERROR}{error}"
            continue
        spans[number] = text, start, end
        listed.append(candidates)

    passages: dict[str, int] = {}
    places = []
    for text, start, end in spans.values():
        cut = max(0, start - PASSAGE)
        places.append((passages.setdefault(text[cut : end + PASSAGE], len(passages)), start - cut, end - cut))
    tagged = index.tagger.tag(passages)
    defined = {(one.text, one.start, one.end): one.term.concepts for one in tagged.mentions if one.defined}
    phrases = [text[start:end] for text, start, end in spans.values()]
    named = pl.Series([name for names in listed for name in names], dtype=pl.String)
    known = dict(zip(named, positions(index.concepts["concept"], named).tolist(), strict=True))

    asked = {}
    for number, place, phrase, names, own in zip(spans, places, phrases, listed, index.look_up(phrases), strict=True):
        senses = sorted({known[name] for name in names} - {-1}) if names else defined.get(place, own)
        if unknown := ", ".join(name for name in names if known[name] < 0):
            remarks[number] = f"{'' if senses else ERROR}unknown candidate {unknown}"
        elif not senses:
            remarks[number] = f"{ERROR}the release has no concept called {phrase[:80]!r}"
        if senses:
            asked[number] = place, senses
    questions = Questions.at(tagged, [place for place, _ in asked.values()], [senses for _, senses in asked.values()])
    return Requests(questions, list(asked), remarks, spans)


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
