import json
import shutil

import invented
import pandas as pd
import polars as pl
import pytest

import atomsense
from atomsense import InputError
from atomsense.groups.methods import Method
from atomsense.params import Params

ADDED = ["predicted_group", "confidence", "predicted_type", "type_confidence", "needs_review", "evidence"]
NAMES = {"giant oxide": "CHEM", "pale wild palsy": "DISO", "upper gland": "ANAT", "rare fern": "LIVB"}


@pytest.mark.parametrize("method", list(Method))
def test_every_method_has_learnt_the_nouns(model, method):
    found = model.predict(list(NAMES), method=method.value)
    assert found["predicted_group"].tolist() == list(NAMES.values())
    assert found["confidence"].between(0, 1, inclusive="neither").all()
    assert (found["needs_review"] == (found["confidence"] < 0.95)).all()


def test_context_is_used(model):
    terms = [
        {"name": "blue", "source": "DRUGS"},
        {"name": "blue", "source": "MSH", "source_concept": "M2"},
        {"name": "blue", "source": "MSH", "hierarchy": "Organisms"},
    ]
    evidence = model.predict(terms, method="waterfall")["evidence"]
    assert [line[:6] for line in evidence] == ["step 1", "step 2", "step 7"]
    assert model.predict(terms, method="network")["predicted_group"][2] == "LIVB"


def test_rows_come_back_in_order_with_their_own_columns_first(model):
    terms = {"id": [7, 8, 9], "Term": ["red acid", "  ", None], "confidence": ["a", "b", "c"]}
    from_pandas = model.predict(pd.DataFrame(terms, index=[5, 3, 5]))
    from_polars = model.predict(pl.DataFrame(terms))
    assert from_pandas.index.tolist() == [5, 3, 5]
    assert from_polars.equals(pl.from_pandas(from_pandas))
    assert from_polars.columns == ["id", "Term", "confidence_input", *ADDED]
    assert from_polars["predicted_group"].to_list() == ["CHEM", None, None]
    assert from_polars["needs_review"].to_list()[1:] == [True, True]
    assert model.predict([]).columns.tolist() == ["name", *ADDED]


def test_wrong_calls_are_explained(model, tmp_path):
    with pytest.raises(InputError, match="no column is called 'name'"):
        model.predict(pd.DataFrame({"label": ["x"]}))
    with pytest.raises(InputError, match="Choose from waterfall"):
        model.predict(["x"], method="magic")
    with pytest.raises(InputError, match="holds no semantic-group model"):
        atomsense.load(tmp_path)


def test_a_model_says_what_it_was_made_from_and_holds_no_pickle(model, model_folder):
    assert (model.manifest["sample"], model.manifest["calibrated_on"]) == (0.05, ["old -> new"])
    suffixes = {path.suffix for path in model_folder.rglob("*.*")}
    assert suffixes <= {".json", ".parquet", ".npy", ".safetensors", ".faiss", ".txt"}


def test_a_later_format_is_refused(model_folder, tmp_path):
    manifest = shutil.copytree(model_folder, tmp_path / "model") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="needs a newer atomsense"):
        atomsense.load(tmp_path / "model")


@pytest.mark.slow
def test_the_same_seed_gives_the_same_model(model, model_folder, params, tmp_path):
    old, new = invented.release(tmp_path / "old", 0), invented.release(tmp_path / "new", 1)
    assert atomsense.train(new, tmp_path / "model", old, params).manifest["digest"] == model.manifest["digest"]


def test_a_model_without_the_baselines_or_the_transformer(params, tmp_path):
    lean = params.model_dump() | {"groups": {"baselines": False}, "fused": {"transformer_up_to": 0, "most_folds": 1}}
    lean["encoders"]["words"] = "absent"
    model = atomsense.train(invented.release(tmp_path / "rrf", 0), tmp_path / "model", params=Params(**lean))
    assert model.predict(list(NAMES))["predicted_group"].tolist() == list(NAMES.values())
    assert not {"encoder", "words", "waterfall"} & {part.name for part in model.folder.iterdir()}
    with pytest.raises(InputError, match="without the paper's methods"):
        model.predict(["x"], "network")


def test_gibberish_is_sent_for_review(model):
    found = model.predict(["xqzvkj wwhjq", "12345", "?!"])
    assert found["needs_review"].all()
    assert found["confidence"].tolist()[1:] == [0, 0]


def test_a_copy_that_was_cut_short_is_named(model_folder, tmp_path):
    (shutil.copytree(model_folder, tmp_path / "model") / "waterfall/name.entries.npy").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"name\.entries\.npy: is missing or damaged"):
        atomsense.load(tmp_path / "model")
