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
from atomsense.senses.choices import Floats
from atomsense.senses.index import Index
from atomsense.senses.questions import Questions
from atomsense.senses.tagger.tagger import PASSAGE, SPAN, phrases_at

ERROR = "error: "


@dataclass(frozen=True)
class Requests:
    questions: Questions
    rows: list[int]  # the row of each question
    remarks: list[str]  # for every row: its error, or what was left out of its question

    def completed(self, concepts: pl.Series, confidence: Floats, evidence: pl.Series) -> pl.DataFrame:
        """The questions' answers, with the faulty rows back in their places."""
        answers = pl.DataFrame(
            {"row": self.rows, "concept": concepts, "confidence": confidence, "evidence": evidence},
            {"row": pl.UInt32, "concept": pl.String, "confidence": pl.Float64, "evidence": pl.String},
        )
        every = pl.Series("remark", self.remarks, pl.String).replace("", None).to_frame().with_row_index("row")
        return every.join(answers, on="row", how="left", maintain_order="left").select(
            "concept",
            reported(pl.col("confidence")),
            evidence=pl.concat_str("evidence", "remark", separator="; ", ignore_nulls=True),
        )


def read_requests(rows: list[dict[str, Any]], index: Index) -> Requests:
    texts: list[str] = []
    remarks, spans, listed = [""] * len(rows), [], []
    for number, row in enumerate(rows):
        try:
            text, start, end, candidates = _fields({str(key).lower(): value for key, value in row.items()})
        except InputError as error:
            remarks[number] = f"{ERROR}{error}"
            continue
        cut = max(0, start - PASSAGE)
        spans.append((len(texts), start - cut, end - cut, number))
        texts.append(text[cut : end + PASSAGE])
        listed.append(candidates)

    tagged = index.tagger.tag(texts)
    asked = pl.DataFrame(spans, SPAN | {"row": pl.Int64}, orient="row")
    phrases = phrases_at(texts, asked)
    defined = asked.join(tagged.mentions.filter("defined"), on=list(SPAN), how="left", maintain_order="left")["senses"]
    own = defined.zip_with(defined.is_not_null(), index.tagger.look_up(phrases))
    named = pl.Series([name for names in listed for name in names], dtype=pl.String)
    known = dict(zip(named, positions(index.concepts["concept"], named).tolist(), strict=True))
    senses = []
    for number, phrase, names, found in zip(asked["row"], phrases, listed, own.to_list(), strict=True):
        senses.append(sorted({known[name] for name in names} - {-1}) if names else found)
        if unknown := ", ".join(name for name in names if known[name] < 0):
            remarks[number] = f"{'' if senses[-1] else ERROR}unknown candidate {unknown}"
        elif not senses[-1]:
            remarks[number] = f"{ERROR}the release has no concept called {phrase[:80]!r}"
    asked = asked.with_columns(senses=pl.Series(senses, dtype=pl.List(pl.UInt32))).filter(
        pl.col("senses").list.len() > 0
    )
    return Requests(Questions.at(tagged, asked.drop("row")), asked["row"].to_list(), remarks)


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
