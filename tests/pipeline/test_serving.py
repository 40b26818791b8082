"""The served models, without a server: what they import, and what they make of ill-shaped requests."""

import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import mlflow
import pytest
from mlflow.exceptions import MlflowException
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from transformers import AutoTokenizer, MPNetConfig, MPNetModel

import atomsense
from atomsense.encoders.transformer import save_encoder
from atomsense.groups.methods import Method as GroupMethod
from atomsense.pipeline.tracking.batching import Batcher
from atomsense.pipeline.tracking.packaging import FLAVOURS, PACKAGE, requirements
from atomsense.senses.methods import Method as SenseMethod

pytestmark = pytest.mark.filterwarnings("ignore:.*An input example was not provided")

STORED = Path(__file__).parents[1] / "stored/format3"
GROUPS, SENSES = "semantic-groups", "word-senses"
FOLDERS = {GROUPS: STORED / "groups", SENSES: STORED / "senses"}
TERM = {"name": "red acid", "source": "MSH", "source_concept": "M1", "hierarchy": "acids"}
TEXT = {"text": "No blue fevers, but a chill in the marsh."}
SPAN = TEXT | {"start": 22, "end": 27}
REQUESTS = {
    GROUPS: [([TERM], {"method": method}) for method in GroupMethod],
    SENSES: [([TEXT], {}), *(([SPAN], {"method": method}) for method in SenseMethod)],
}
ANSWER_WITHOUT = """
import json, sys
folder, absent, requests = json.loads(sys.argv[1])
sys.modules.update(dict.fromkeys(set(absent) - set(sys.modules)))
import mlflow
model = mlflow.pyfunc.load_model(folder)
print(sum(len(model.predict(rows, params)) > 0 for rows, params in requests))
"""


def current(name):
    return atomsense.load(FOLDERS[name]).folder


def save_pyfunc(name, folder, out):
    source, signature = FLAVOURS[name]
    code = str(PACKAGE / f"pipeline/tracking/{source}.py")
    needs = requirements(folder)
    mlflow.pyfunc.save_model(
        out, python_model=code, artifacts={"model": str(folder)}, signature=signature, pip_requirements=needs
    )
    return out


def installed_with(lines):
    """The distributions that pip would install for some requirements."""
    waiting, found = [Requirement(line) for line in lines], set()
    while waiting:
        need = waiting.pop()
        if (name := canonicalize_name(need.name)) not in found:
            found.add(name)
            needs = map(Requirement, requires(name) or [])
            waiting += [each for each in needs if not each.marker or each.marker.evaluate({"extra": ""})]
    return found


def with_mpnet(folder, bert, scratch):
    tokenizer = AutoTokenizer.from_pretrained(bert)
    tokenizer.save_pretrained(scratch / "mpnet")
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    MPNetModel(MPNetConfig(vocab_size=len(tokenizer), **shape)).save_pretrained(scratch / "mpnet")
    copy = shutil.copytree(folder, scratch / "model")
    save_encoder(str(scratch / "mpnet"), 25, copy / "encoder")
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"sizes": {}}))
    return copy


@pytest.mark.parametrize("mpnet", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", FOLDERS)
def test_every_method_answers_with_only_the_models_requirements(bert, tmp_path, name, mpnet):
    folder = with_mpnet(current(name), bert, tmp_path) if mpnet else current(name)
    pyfunc = save_pyfunc(name, folder, tmp_path / "pyfunc")
    lines = (pyfunc / "requirements.txt").read_text().splitlines()
    present = installed_with(lines) | {"atomsense"}
    owners = packages_distributions()
    absent = [module for module in owners if present.isdisjoint(map(canonicalize_name, owners[module]))]
    given = json.dumps([str(pyfunc), absent, REQUESTS[name]])
    assert int(subprocess.check_output([sys.executable, "-c", ANSWER_WITHOUT, given])) == len(REQUESTS[name])
    assert ("torch" in present) == mpnet
    assert "+" not in "".join(lines)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    return cache(lambda name: mlflow.pyfunc.load_model(save_pyfunc(name, current(name), folder / name)))


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        (GROUPS, [{"name": ["a"]}], r"'name' is \['a'\], and not a text"),
        (GROUPS, [TERM, TERM | {"name": ["a"]}], "'name' is"),
        (GROUPS, [TERM | {"source_concept": {"id": 1}}, TERM], "'source_concept' is"),
        (GROUPS, [{"name": "\ud800"}, {"name": 1}], "not valid text"),
        (GROUPS, 5, "no table of rows"),
        (SENSES, [TEXT, {"text": ["a"]}], "row 2: its 'text' is"),
        (SENSES, [TEXT, {"text": 5}], "row 2: its 'text' is 5"),
    ],
)
def test_an_ill_shaped_request_gets_status_400_and_the_cause(served, name, rows, cause):
    with pytest.raises(MlflowException, match=cause) as refusal:
        served(name).predict(rows)
    assert refusal.value.get_http_status_code() == 400


def test_an_odd_value_costs_no_other_row_its_answer(served):
    rows = [SPAN | {"candidates": "BF1"}, SPAN | {"start": [22]}, SPAN | {"candidates": ["BF2"]}]
    assert served(SENSES).predict(rows)["concept"].tolist() == ["BF1", None, "BF2"]
    rows = [TERM | {"notes": [1, "a"]}, TERM | {"notes": {}, "source_concept": 7}]
    assert served(GROUPS).predict(rows, {"min_confidence": None})["predicted_group"].tolist() == ["CHEM", "CHEM"]


def test_a_faulty_request_fails_no_other_that_shares_its_call():
    def inverted(requests):
        time.sleep(0.005)  # so that the other requests arrive
        return [1 / number for number in requests]

    batcher = Batcher(inverted)
    with ThreadPoolExecutor(8) as clients:
        asked = [clients.submit(batcher.answer, number % 3, {}) for number in range(30)]
    assert [None if one.exception() else one.result() for one in asked] == [None, 1, 0.5] * 10
