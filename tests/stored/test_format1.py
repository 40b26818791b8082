"""`format1` was written by atomsense 0.1.0 from the invented releases, and `answers.json` holds what it said then."""

import json
from pathlib import Path

import polars as pl
import pytest

import atomsense
from atomsense import InputError
from atomsense.encoders.encoders import Encoders
from atomsense.release.tables import Release

STORED = Path(__file__).parent / "format1"
THEN = json.loads((STORED / "answers.json").read_text())


@pytest.mark.parametrize(("method", "asked"), [("waterfall", "waterfall"), ("atom-hybrid", None)])
def test_a_group_model_answers_as_it_did(method, asked):
    found, expected = atomsense.load(STORED / "groups").predict(THEN["terms"], asked), THEN["groups"][method]
    assert found["predicted_group"].tolist() == expected["predicted_group"]
    assert found["confidence"].tolist() == pytest.approx(expected["confidence"], abs=0.02)
    if method == "waterfall":
        assert found["evidence"].tolist() == expected["evidence"]
    assert found["predicted_type"].isna().all()


def test_a_group_model_lists_its_rules_and_says_what_it_lacks():
    model = atomsense.load(STORED / "groups")
    assert [list(row) for row in model.rules().rows()] == THEN["rules"]
    with pytest.raises(InputError, match="Train it again"):
        model.predict(["red acid"], "fused")
    with pytest.raises(InputError, match="Train it again"):
        model.suggest(["red acid"], STORED / "release")


def test_a_sense_model_answers_as_it_did():
    found, expected = atomsense.load(STORED / "senses").annotate(THEN["text"]).to_dict("list"), dict(THEN["mentions"])
    assert found.pop("confidence") == pytest.approx(expected.pop("confidence"), abs=0.02)
    assert {column: found[column] for column in expected} == expected


def test_a_release_and_its_embeddings_open(model):
    assert Release(STORED / "release").labelled()["concept"].n_unique() == 244
    assert model.suggest(["bog ferns"], STORED / "release")["candidates"][0][0]["concept"] == "BF2"
    embedder = Encoders(STORED / "groups", STORED / "embeddings").transformer
    assert embedder.missing(pl.Series(["giant oxide", "red acid", "rare fern"])).to_list() == ["red acid"]
