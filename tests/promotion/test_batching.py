import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from atomsense import InputError
from atomsense.pipeline.tracking import batching
from atomsense.pipeline.tracking.answering import GroupRequests
from atomsense.pipeline.tracking.batching import Batcher


def test_waiting_requests_share_a_call_but_never_a_source_concept_or_an_error(model):
    sizes = []

    class Slow:
        def predict(self, terms, **params):
            sizes.append(len(terms))
            time.sleep(0.02)  # so that the other requests arrive
            return model.predict(terms, **params)

    def request(name, source_concept):
        return pl.DataFrame({"name": [name, "bog fern"], "SAB": "MSH", "SCUI": [source_concept, None]})

    requests = [(request("wild moth", "X1"), {}), (request("blue", " X1"), {}), (request("blue", "X1"), {})]
    requests += [(request(f"red acid n{number}", f"Y{number}"), {"min_confidence": number % 2}) for number in range(9)]
    served = GroupRequests(Slow())
    with ThreadPoolExecutor(16) as clients:
        faulty = clients.submit(served.answer, requests[0][0], {"method": "guess"})
        answers = list(clients.map(lambda asked: served.answer(*asked), requests))
    expected = [model.predict(terms, **params)[:, 3:].to_dicts() for terms, params in requests]
    assert [found.to_dict("records") for found in answers] == expected
    assert max(sizes) > 2
    with pytest.raises(InputError, match="no method 'guess'"):
        faulty.result()


def test_a_lone_client_never_waits_for_others(monkeypatch):
    monkeypatch.setattr(batching, "LONGEST_WAIT", 3600)
    batcher = Batcher(lambda requests: [2 * rows for rows in requests])
    assert [batcher.answer(number, {}) for number in range(3)] == [0, 2, 4]


def test_every_request_gets_its_own_answer_while_clients_come_and_go():
    def doubled(requests, fail):
        time.sleep(0.001)
        if fail:
            raise InputError("as asked")
        return [2 * rows for rows in requests]

    batcher = Batcher(doubled)
    with ThreadPoolExecutor(7) as clients:
        asked = [clients.submit(batcher.answer, n, {"fail": n % 9 == 0}, n % 2, {str(n % 5)}) for n in range(200)]
    assert [None if one.exception() else one.result() for one in asked] == [
        n * 2 if n % 9 else None for n in range(200)
    ]
