import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from atomsense import InputError
from atomsense.pipeline.tracking.batching import Batcher


def test_waiting_requests_share_a_call_but_never_a_source_concept_or_an_error(model):
    sizes = []

    def predict(terms, **params):
        sizes.append(len(terms))
        time.sleep(0.02)  # so that the other requests arrive
        return model.predict(terms, **params)

    def request(name, source_concept):
        return pl.DataFrame({"name": [name, "bog fern"], "SAB": "MSH", "SCUI": [source_concept, None]})

    requests = [(request("wild moth", "X1"), {}), (request("blue", " X1"), {}), (request("blue", "X1"), {})]
    requests += [(request(f"red acid n{number}", f"Y{number}"), {"min_confidence": number % 2}) for number in range(9)]
    batcher = Batcher(predict)
    with ThreadPoolExecutor(16) as clients:
        faulty = clients.submit(batcher.answer, requests[0][0], {"method": "guess"})
        answers = list(clients.map(lambda asked: batcher.answer(*asked), requests))
    assert [found.rows() for found in answers] == [model.predict(terms, **params).rows() for terms, params in requests]
    assert max(sizes) > 2
    with pytest.raises(InputError, match="no method 'guess'"):
        faulty.result()
