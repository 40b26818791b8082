"""Version 0.N wrote `formatN`, from the invented releases. `answers.json` is what it said."""

import json
from pathlib import Path

import polars as pl
import pytest

import atomsense
from atomsense import InputError
from atomsense.encoders.encoders import Encoders
from atomsense.release.tables import Release

FORMATS = FIRST, SECOND, THIRD = [Path(__file__).parent / f"format{number}" for number in (1, 2, 3)]
each_format = pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)


def then(stored):
    return json.loads((stored / "answers.json").read_text())


def assert_as_then(found, expected):
    for column, values in expected.items():
        given = [None if value != value else value for value in found[column]]
        assert given == (pytest.approx(values, abs=0.02) if column.endswith("confidence") else values), column


@each_format
def test_a_group_model_answers_as_it_did(stored):
    model, terms, answers = atomsense.load(stored / "groups"), then(stored)["terms"], then(stored)["groups"]
    for method, expected in answers.items():
        # The waterfall's types now ask all experts. The other methods' evidence quotes figures that round differently.
        left_out = "type_confidence" if method == "waterfall" else "evidence"
        compared = {name: values for name, values in expected.items() if name != left_out}
        assert_as_then(model.predict(terms, method), compared)
    assert model.predict(terms).equals(model.predict(terms, "atom-hybrid" if stored == FIRST else "fused"))
    assert [list(row) for row in model.rules().rows()] == then(stored)["rules"]


def test_a_group_model_says_what_it_was_never_trained_for():
    model = atomsense.load(FIRST / "groups")
    assert model.predict(["red acid"])["predicted_type"].isna().all()
    with pytest.raises(InputError, match="Train it again"):
        model.predict(["red acid"], "fused")
    with pytest.raises(InputError, match="Train it again"):
        model.suggest(["red acid"], FIRST / "release")


@pytest.mark.parametrize("stored", [SECOND, THIRD], ids=lambda folder: folder.name)
def test_a_group_model_suggests_the_concepts_that_it_was_sure_of(stored):
    found = atomsense.load(stored / "groups").suggest(pl.DataFrame(then(stored)["terms"]), stored / "release")
    before = pl.DataFrame(then(stored)["concepts"])
    same = found["suggested_concept"].eq_missing(before["suggested_concept"])
    if stored == SECOND:  # which has lost its ranker
        same |= found["needs_review"]
    assert same.filter(before["concept_confidence"] > 0.9).all()
    assert found.filter(name="bog fern")["suggested_concept"].item() == "BF2"


@each_format
def test_a_sense_model_answers_as_it_did(stored):
    model, answers = atomsense.load(stored / "senses"), then(stored)
    assert_as_then(model.annotate(answers["text"]), answers["mentions"])
    if "spans" in answers:
        assert_as_then(model.disambiguate(answers["spans"]), answers["senses"])


@pytest.mark.parametrize(("stored", "concepts"), [(FIRST, 244), (SECOND, 284), (THIRD, 244)])
def test_a_release_and_its_embeddings_open(model, stored, concepts):
    assert Release(stored / "release").labelled()["concept"].n_unique() == concepts
    assert model.suggest(["bog ferns"], stored / "release")["candidates"][0][0]["concept"] == "BF2"
    embedder = Encoders(stored / "groups", stored / "embeddings").transformer
    embedded = pl.read_parquet(stored / "embeddings/transformer/texts.parquet").to_series()
    assert embedder.missing(pl.Series([*embedded, "never seen"])).to_list() == ["never seen"]
