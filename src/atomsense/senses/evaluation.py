"""Every method's answers on a benchmark's instances."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from atomsense.runtime.lookup import positions
from atomsense.runtime.progress import progress
from atomsense.senses import choices
from atomsense.senses.index import Index
from atomsense.senses.methods import DEFAULT_METHOD, SUBSETS, Method
from atomsense.senses.model import ROWS_AT_ONCE, SenseModel
from atomsense.senses.signals import Signals

PLACE = ("document", "start", "end")
KEYS = ("benchmark", "part", "term", "document", "gold")
ANSWER = {"method": pl.String, "credit": pl.Float64, "tie": pl.Boolean, "right": pl.Boolean, "confidence": pl.Float64}


def variant(subsets: Sequence[str]) -> str:
    return f"{Method.PAGERANK} {'+'.join(subsets)}"


def answerable(instances: pl.DataFrame, index: Index) -> pl.DataFrame:
    """The instances whose right sense, and some other, the release still has."""
    known = index.concepts["concept"].implode()
    kept = instances.with_columns(pl.col("candidates").list.filter(pl.element().is_in(known)))
    return kept.filter(pl.col("gold").is_in(known), pl.col("candidates").list.len() > 1)


def answers(model: SenseModel, instances: pl.DataFrame, baselines: bool = True) -> pl.DataFrame:
    """A row for each instance and method. `credit` is 1/k for a tie of k, and `right` is for the answer given."""
    instances = answerable(instances, model.index).with_row_index("instance")
    tables = [instances.select("instance", *KEYS).clear().hstack(pl.DataFrame(schema=ANSWER))]
    with progress("Evaluating senses", len(instances)) as advance:
        for chunk in instances.iter_slices(ROWS_AT_ONCE):
            tables += _answers(model, chunk, baselines)
            advance(len(chunk))
    return pl.concat(tables)


def mention_answers(model: SenseModel, cases: pl.DataFrame) -> pl.DataFrame:
    """The cases, with the `concept` and `confidence` that `annotate` gives at each one's span, and whether that is
    `right`. A case whose `gold` is null should get no mention."""
    texts = cases.select("document", "text").unique("document", maintain_order=True)
    found = (
        model.annotate(texts.rename({"document": "id"}))
        .select(*PLACE, "concept", "confidence")
        .unique(PLACE, keep="first")
    )
    answered = cases.join(found, on=PLACE, how="left", maintain_order="left")
    return answered.with_columns(right=pl.col("concept").eq_missing(pl.col("gold")))


def _answers(model: SenseModel, instances: pl.DataFrame, baselines: bool) -> Iterator[pl.DataFrame]:
    requests = model.requests(instances.select("text", "start", "end", "candidates").to_dicts())
    instances = instances[requests.asked]
    signals = model.signals(requests.questions)
    (question, sense), gold = requests.questions.options, positions(model.index.concepts["concept"], instances["gold"])
    runs: dict[str, tuple[Method, Signals]] = {DEFAULT_METHOD.value: (DEFAULT_METHOD, signals)}
    if baselines:
        runs |= {method.value: (method, signals) for method in Method if method != Method.PAGERANK}
        for subsets in [*zip(SUBSETS), model.settings.relations]:
            runs[variant(subsets)] = Method.PAGERANK, signals.on(*subsets)
    for name, (method, evidence) in runs.items():
        scores = evidence.scores(method, model.learnt["weights"])
        best, _ = choices.ranking(question, scores)
        yield instances.select("instance", *KEYS).with_columns(
            method=pl.lit(name),
            credit=choices.credit(question, sense, scores, gold),
            tie=np.bincount(question, choices.tied_for_first(question, scores)) > 1,
            right=sense[best] == gold,
            confidence=choices.probabilities(question, scores)[best],
        )
