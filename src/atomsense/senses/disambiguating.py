"""The columns that `disambiguate` adds."""

import numpy as np
import polars as pl

from atomsense.assertions import FLAGS
from atomsense.learning.metrics import reported
from atomsense.senses import choices
from atomsense.senses.choices import Floats
from atomsense.senses.evidence import cues
from atomsense.senses.methods import DEFAULT_METHOD, Method
from atomsense.senses.requests import Requests
from atomsense.senses.signals import Signals, Weights

ONLY_SENSE = "the only sense"
COLUMNS = {"concept": pl.String, "confidence": pl.Float64, "evidence": pl.String} | dict.fromkeys(FLAGS, pl.Boolean)


def answers(requests: Requests, signals: Signals, method: Method, weights: Weights) -> pl.DataFrame:
    question, sense = requests.questions.options
    scores = signals.scores(method, weights)
    if method == DEFAULT_METHOD:
        _follow_annotate(requests, scores)
    best, second = choices.ranking(question, scores)
    probability = choices.probabilities(question, scores)
    concepts = signals.knowledge.index.concepts
    compared = zip(
        cues(signals, method, weights, sense[best], sense[second]),
        np.bincount(question, choices.tied_for_first(question, scores)).astype(int).tolist(),
        concepts["name"].gather(sense[second]),
        probability[second].round(2).tolist(),
        strict=True,
    )
    evidence = [
        f"{f'a tie of {tied}' if tied > 1 else cue}; next is {name} ({own})" for cue, tied, name, own in compared
    ]
    found = zip(concepts["concept"].gather(sense[best]), probability[best].tolist(), evidence, strict=True)
    answered = dict(zip(requests.asked, found, strict=True))

    rows = []
    for number, row in enumerate(requests.rows):
        concept, confidence, why = answered.get(number, (row.only_sense, 1.0 if row.only_sense else None, ""))
        flags = row.flags or (None,) * len(FLAGS)
        if concept and len(row.senses) < 2:
            why = ONLY_SENSE
        rows.append((concept, confidence, "; ".join(filter(None, (why, row.remark))), *flags))
    return pl.DataFrame(rows, COLUMNS, orient="row").with_columns(reported(pl.col("confidence")))


def _follow_annotate(requests: Requests, scores: Floats) -> None:
    """Without candidates, a span means what `annotate` says."""
    question = requests.questions.options[0]
    for number, row in enumerate(requests.asked):
        if mention := requests.rows[row].mention:
            first = question.searchsorted(number)
            scores[first : first + len(mention.term.senses)] = np.log(np.maximum(mention.by_sense or 1, 1e-12))
