"""What each served model makes of a request's rows. No request's answers depend on another request."""

import re
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import pandas as pd
import polars as pl

from atomsense.formats.document import Document
from atomsense.formats.documents import in_batches
from atomsense.formats.frames import as_documents
from atomsense.formats.headers import find_fields, spelling
from atomsense.pipeline.tracking.batching import Batcher
from atomsense.senses.methods import DEFAULT_METHOD

if TYPE_CHECKING:
    from atomsense.groups.model import GroupModel
    from atomsense.senses.model import SenseModel


class GroupRequests:
    def __init__(self, model: "GroupModel") -> None:
        self._model = model
        self._batcher = Batcher(self._predict)

    def answer(self, terms: pl.DataFrame, params: dict[str, Any]) -> pd.DataFrame:
        """Terms of one source concept inform each other, so requests that share one stay apart."""
        return self._batcher.answer(terms, params, tuple(terms.schema.items()), _source_concepts(terms))

    def _predict(self, requests: list[pl.DataFrame], **params: Any) -> list[pd.DataFrame]:
        answers = self._model.predict(pl.concat(requests), **params)[:, requests[0].width :]
        return _cut(answers, [0, *accumulate(map(len, requests))])


class SenseRequests:
    def __init__(self, model: "SenseModel") -> None:
        self._model = model
        self._batcher = Batcher(self._answer_all)

    def answer(self, rows: pl.DataFrame, params: dict[str, Any]) -> pd.DataFrame:
        """Rows with a span are disambiguated, and texts without one are annotated."""
        if "start" in map(spelling, rows.columns):
            return self._batcher.answer(rows, params, tuple(rows.schema.items()))
        batches = in_batches(as_documents(rows))  # which refuses a text before it can fail the other requests
        return self._batcher.answer(list(chain(*batches)), params)

    def _answer_all(self, requests: list[Any], method: str = DEFAULT_METHOD, **options: Any) -> list[pd.DataFrame]:
        edges = [0, *accumulate(map(len, requests))]
        if isinstance(requests[0], pl.DataFrame):
            return _cut(self._model.disambiguate(pl.concat(requests), method)[:, requests[0].width :], edges)
        documents: list[Document] = list(chain(*requests))
        found = []
        done = 0
        for batch, mentions in self._model.mentions_in(in_batches(documents), **options):
            found.append(mentions.with_columns(mentions["number"] + done) if done else mentions)
            done += len(batch)
        mentions = pl.concat(found)
        return _cut(mentions[:, 1:], mentions["number"].to_numpy().searchsorted(edges).tolist())


def _cut(answers: pl.DataFrame, edges: list[int]) -> list[pd.DataFrame]:
    """The rows between the edges, with None for a missing value. The server would write NaN, which is not JSON."""
    columns = {
        column.name: pd.Series(column.to_list(), dtype=object)
        if column.has_nulls() or column.dtype == pl.String
        else column.to_numpy()
        for column in answers
    }
    frame = pd.DataFrame(columns)
    return [frame.iloc[start:end].reset_index(drop=True) for start, end in pairwise(edges)]


def _source_concepts(terms: pl.DataFrame) -> set[str]:
    """By their digits and letters alone, so that two spellings of one are not taken for two."""
    place = find_fields(terms.columns, "The terms").get("source_concept")
    values = () if place is None else terms.to_series(place).to_list()
    return {re.sub(r"[^0-9A-Z]", "", normalize("NFD", str(value)).upper()) for value in values if value is not None}
