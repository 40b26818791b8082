"""Finding a model's folder without MLflow, for just as long as that is safe."""

import os
import shutil
import subprocess
import sys

import pytest
from mlflow import MlflowClient

from atomsense import InputError
from atomsense.pipeline.loading import locate
from atomsense.pipeline.tracking.artifacts import WORTH_SHARING, share

NAME = "semantic-groups"
only_one = pytest.mark.parametrize("old_project", ["format2"], indirect=True)


def located_in_a_new_process(model):
    code = f"import sys, atomsense.pipeline.loading as l; print(l.locate({model!r}), 'mlflow' in sys.modules, sep='|')"
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip().split("|")


@only_one
def test_an_alias_is_remembered_until_anyone_writes_to_the_registry(old_project, capsys):
    first = locate(NAME)
    assert located_in_a_new_process(NAME) == [str(first), "False"]
    assert locate("@champion") == locate(f"models:/{NAME}/1") == first

    elsewhere = MlflowClient(f"sqlite:///{old_project / 'mlflow.db'}")
    second = shutil.copytree(first, old_project / "second")
    elsewhere.create_model_version(NAME, second.as_uri())
    assert locate(NAME) == first
    elsewhere.set_registered_model_alias(NAME, "champion", 2)
    assert locate(NAME) == second
    assert capsys.readouterr().err == ""
    elsewhere.delete_registered_model_alias(NAME, "champion")
    assert locate(NAME) == locate(NAME) == first
    assert capsys.readouterr().err.count("@challenger (version 1) answers") == 2
    with pytest.raises(InputError, match="alias champion not found"):
        locate("@champion")


@only_one
def test_a_copied_project_uses_its_own_files(old_project, tmp_path_factory, monkeypatch):
    locate(NAME)
    copy = shutil.copytree(old_project, tmp_path_factory.mktemp("copies") / "a copy")
    monkeypatch.chdir(copy)
    assert locate(NAME).is_relative_to(copy)
    assert (locate(NAME) / "manifest.json").exists()


@only_one
def test_a_damaged_memory_is_made_again(old_project):
    first = locate(NAME)
    (old_project / f".cache/registry/{NAME}.json").write_text("{")
    assert locate(NAME) == first


def test_what_is_no_model_is_named():
    with pytest.raises(InputError, match="nowhere: no such model folder"):
        locate("nowhere")
    with pytest.raises(InputError, match="no registry here"):
        locate(NAME)


def test_only_equal_files_are_shared(tmp_path):
    same, other = os.urandom(WORTH_SHARING), os.urandom(WORTH_SHARING)
    for folder, weights in (("old", same), ("new", other)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "encoder").write_bytes(same)
        (tmp_path / folder / "weights").write_bytes(weights)
    (tmp_path / "new/encoder").chmod(0o444)  # as DVC's links into its cache are
    share(tmp_path / "new", [tmp_path / "old"])
    assert (tmp_path / "new/encoder").samefile(tmp_path / "old/encoder")
    shutil.rmtree(tmp_path / "old")
    assert {file.name: file.read_bytes() for file in (tmp_path / "new").iterdir()} == {
        "encoder": same,
        "weights": other,
    }
