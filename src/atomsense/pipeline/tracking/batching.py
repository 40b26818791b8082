"""Answer the requests that wait at a server in one call, since most of a small call's time does not grow with it."""

import time
from collections.abc import Callable, Hashable, Set
from dataclasses import dataclass
from threading import Condition
from typing import Any

LONGEST_WAIT = 0.03  # seconds


@dataclass(eq=False)
class _Request:
    rows: Any
    params: dict[str, Any]
    kind: Hashable
    claims: Set[str]
    answers: Any = None


class Batcher:
    """`answer_all(requests' rows, **params)` gives the answers to each. It runs in one thread at a time."""

    def __init__(self, answer_all: Callable[..., list[Any]]) -> None:
        self._answer_all = answer_all
        self._changed = Condition()
        self._waiting: list[_Request] = []
        self._busy = False
        self._expected = 1

    def answer(self, rows: Any, params: dict[str, Any], kind: Hashable = None, claims: Set[str] = frozenset()) -> Any:
        """Requests share a call only if they are of one `kind`, have the same `params`, and no `claims` in common."""
        request = _Request(rows, params, kind, claims)
        if not (batch := self._turn_of(request)):
            return request.answers
        try:
            self._answer_together(batch)
        except Exception:
            if len(batch) == 1:
                raise
            self._answer_together([request])  # the fault may be another's, who will meet it in its own turn
        finally:
            with self._changed:
                self._busy = False
                self._expected = len(self._waiting)
                self._waiting = [each for each in self._waiting if each.answers is None and each is not request]
                self._changed.notify_all()
        return request.answers

    def _answer_together(self, batch: list[_Request]) -> None:
        found = self._answer_all([request.rows for request in batch], **batch[0].params)
        for request, answers in zip(batch, found, strict=True):
            request.answers = answers

    def _turn_of(self, request: _Request) -> list[_Request]:
        """The batch that a request is to answer, or none if another has answered it.

        It waits a moment for as many requests as there were during the last call. A lone client never waits.
        """
        deadline = time.monotonic() + LONGEST_WAIT
        with self._changed:
            self._waiting.append(request)
            while request.answers is None:
                patience = deadline - time.monotonic()
                if not self._busy and (len(self._waiting) >= self._expected or patience <= 0):
                    self._busy = True
                    return self._batch_with(request)
                self._changed.wait(None if self._busy else patience)
        return []

    def _batch_with(self, first: _Request) -> list[_Request]:
        batch = [first]
        taken = set(first.claims)
        for other in self._waiting:
            alike = (other.params, other.kind) == (first.params, first.kind)
            if other is not first and alike and taken.isdisjoint(other.claims):
                batch.append(other)
                taken |= other.claims
        return batch
