"""Answer the requests that wait at a server in one call, since most of a small call's time does not grow with it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Any
from unicodedata import normalize

import polars as pl

from atomsense.formats.headers import find_fields


@dataclass(eq=False)
class _Request:
    terms: pl.DataFrame
    params: dict[str, Any]
    source_concepts: set[str]
    answers: pl.DataFrame | None = None


class Batcher:
    """`predict(terms, **params)` gives a row for each term. No request's answers depend on another request."""

    def __init__(self, predict: Callable[..., pl.DataFrame]) -> None:
        self._predict, self._turn = predict, Lock()
        self._waiting: list[_Request] = []

    def answer(self, terms: pl.DataFrame, params: dict[str, Any]) -> pl.DataFrame:
        request = _Request(terms, params, _source_concepts(terms))
        self._waiting.append(request)
        with self._turn:
            self._waiting.remove(request)
            if request.answers is not None:
                return request.answers
            batch = self._batch_with(request)
            answers, start = self._predict(pl.concat([each.terms for each in batch]), **params), 0
            for each in batch:
                each.answers = answers.slice(start, len(each.terms))
                start += len(each.terms)
            return answers.head(len(terms))

    def _batch_with(self, first: _Request) -> list[_Request]:
        """Terms of one source concept inform each other, so requests that share one stay apart."""
        batch, taken = [first], set(first.source_concepts)
        for other in list(self._waiting):
            alike = other.params == first.params and other.terms.schema == first.terms.schema
            if other.answers is None and alike and taken.isdisjoint(other.source_concepts):
                batch.append(other)
                taken |= other.source_concepts
        return batch


def _source_concepts(terms: pl.DataFrame) -> set[str]:
    """By their digits and letters alone, so that two spellings of one are not taken for two."""
    place = find_fields(terms.columns, "The terms").get("source_concept")
    values = () if place is None else terms.to_series(place).to_list()
    return {re.sub(r"[^0-9A-Z]", "", normalize("NFD", str(value)).upper()) for value in values if value is not None}
