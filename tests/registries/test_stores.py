"""Stores that cannot work say so before anything is sent to them."""

from importlib.util import find_spec

import pytest
from mlflow import MlflowClient

from atomsense import InputError
from atomsense.pipeline.tracking.artifacts import fetch
from atomsense.pipeline.tracking.store import experiment_id


@pytest.mark.parametrize("command", [["models"], ["predict", "gout"], ["rollback"]])
@pytest.mark.parametrize(
    ("variable", "uri"),
    [
        ("MLFLOW_TRACKING_URI", "databricks"),
        ("MLFLOW_TRACKING_URI", "databricks://profile"),
        ("MLFLOW_REGISTRY_URI", "databricks-uc"),
        ("MLFLOW_REGISTRY_URI", "uc:http://127.0.0.1:1"),
    ],
)
def test_unity_catalog_is_refused_with_what_to_set(cli, tmp_path, monkeypatch, variable, uri, command):
    (tmp_path / "dvc.yaml").touch()
    monkeypatch.setenv(variable, uri)
    message = cli(*command, cwd=tmp_path, status=1).stderr
    assert f"{variable} selects Databricks or Unity Catalog" in message
    assert "Set it to an MLflow server" in message


@pytest.mark.skipif(find_spec("boto3") is not None, reason="boto3 would go to the bucket")
@pytest.mark.parametrize("old_project", ["format3"], indirect=True)
def test_a_bucket_without_its_package_is_named_before_a_run_and_on_loading(old_project):
    MlflowClient(f"sqlite:///{old_project / 'mlflow.db'}").create_experiment("remote", "s3://bucket/root")
    with pytest.raises(InputError, match="s3://bucket/root: MLflow needs the package boto"):
        experiment_id("remote")
    with pytest.raises(InputError, match="s3://bucket/model: MLflow needs the package boto"):
        fetch("s3://bucket/model")
