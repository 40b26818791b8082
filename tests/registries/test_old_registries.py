import json

import pytest
from mlflow import MlflowClient

import atomsense
from atomsense.pipeline.loading import locate


def test_the_champions_answer_as_they_did(old_project):
    then = json.loads((old_project / "answers.json").read_text())
    assert locate("semantic-groups").is_relative_to(old_project)
    assert list(atomsense.load("semantic-groups").predict(then["terms"])["predicted_group"]) == then["groups"]
    assert list(atomsense.load("word-senses").annotate(then["text"])["concept"]) == then["concepts"]


@pytest.mark.slow
@pytest.mark.parametrize("old_project", ["format3"], indirect=True)
@pytest.mark.parametrize("name", ["semantic-groups", "word-senses"])
def test_a_version_of_0_3_is_restored_unless_its_code_is_gone(old_project, cli, name):
    """It has no digest of its code, and its registry no history but the version's own tags."""
    package = locate(name).parents[1]
    client = MlflowClient(f"sqlite:///{old_project / 'mlflow.db'}")
    client.delete_registered_model_alias(name, "champion")
    with pytest.raises(atomsense.InputError, match="restores version 1"):
        atomsense.load(name)

    (package / "code").rename(old_project / "code")
    assert "its code is missing" in cli("rollback", name, status=1).stderr
    (old_project / "code").rename(package / "code")
    assert "version 1 (r0) is @champion again" in cli("rollback", name).stdout
    assert "is now @champion" in cli("promote", name).stdout


@pytest.mark.slow
@pytest.mark.parametrize("old_project", ["format3"], indirect=True)
def test_any_error_from_a_damaged_record_of_0_3_is_a_refusal(old_project, cli):
    (record,) = old_project.glob("mlruns/semantic-groups-training/*/artifacts/evaluation_record/record.json")
    record.write_text("[1]")
    refusal = cli("promote", "--force", "--reason", "urgent", status=1).stdout
    assert "Refused: semantic-groups version 1 (r0) fails on data" in refusal
    assert "TypeError" in refusal
