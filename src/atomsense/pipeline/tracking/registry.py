"""Registered versions, found by the hash of their content so that none is registered twice."""

import json
from collections.abc import Mapping
from typing import Any

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from atomsense.errors import InputError
from atomsense.pipeline.tracking import descriptions
from atomsense.pipeline.tracking.artifacts import folder_of, share
from atomsense.pipeline.tracking.history import CHAMPIONS, History
from atomsense.pipeline.tracking.places import CHALLENGER, CHAMPION, Listing, remember, state
from atomsense.pipeline.tracking.runs import Run, dvc_experiment
from atomsense.pipeline.tracking.store import connect
from atomsense.runtime.kinds import MODEL_KINDS
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import digest


def find(name: str, content: str) -> ModelVersion | None:
    found = connect().search_model_versions(f"name = '{name}' and tags.content = '{content}'")
    return found[0] if found else None


def add(name: str, content: str, uri: str, run: Run, tags: Mapping[str, Any]) -> ModelVersion:
    """Register a logged model. The version and its tags appear in one step, after its files."""
    client = connect()
    model_id = uri.removeprefix("models:/")
    (known,) = client.search_registered_models(f"name = '{name}'") or [client.create_registered_model(name)]
    if not known.description:
        client.update_registered_model(name, descriptions.of_model(name))
    others = [folder_of(other) for model in MODEL_KINDS for other in versions(model)]
    tags = {**tags, "content": content, "dvc_experiment": dvc_experiment()}
    texts = {key: str(value) for key, value in tags.items() if value is not None}
    added = client.create_model_version(name, uri, run.id, texts, model_id=model_id)
    description = descriptions.of_version(name, texts["release"], uri_of(added))
    client.update_model_version(name, added.version, description)
    # Without the first tag, which only `mlflow.register_model` sets, the UI calls the logged model "Not registered".
    link = json.dumps([{"name": name, "version": added.version}])
    client.set_logged_model_tags(model_id, {"mlflow.modelVersions": link, "mlflow.note.content": description})
    share(folder_of(added), others)
    return added


def add_figures(tested: ModelVersion, run: Run, test_set: str, found: Mapping[str, Any], kind: str) -> None:
    """Log a test's figures for the version, and put them in its description in place of that test's earlier ones."""
    client = connect()
    what = f"{kind.capitalize()}, on {test_set}"
    about: dict[str, Any] = {"dataset_name": test_set, "dataset_digest": digest(test_set)}
    about["model_id"] = str(tested.source).removeprefix("models:/")
    for figure in ("accuracy", "calibration_error"):
        if found[figure] is not None:
            client.log_metric(run.id, f"{figure}/{kind}", found[figure], **about)
    link = f"#/experiments/{client.get_run(run.id).info.experiment_id}/runs/{run.id}"
    lines = (version(tested.name, tested.version).description or "").split("\n")
    lines = [line for line in lines if not line.startswith(f"- {what}:")] + [descriptions.figures(what, found, link)]
    client.update_model_version(tested.name, tested.version, "\n".join(lines))


def uri_of(version: ModelVersion) -> str:
    return f"models:/{version.name}/{version.version}"


def versions(name: str) -> list[ModelVersion]:
    return sorted(connect().search_model_versions(f"name = '{name}'"), key=lambda version: int(version.version))


def version(name: str, number: int | str) -> ModelVersion:
    try:
        return connect().get_model_version(name, str(number))
    except MlflowException as error:
        raise InputError(f"{name} has no version {number}. `atomsense models` lists them.") from error


def tag(version: ModelVersion, tags: Mapping[str, Any]) -> None:
    for key, value in tags.items():
        connect().set_model_version_tag(version.name, str(version.version), key, str(value))


def point(alias: str, version: ModelVersion) -> None:
    connect().set_registered_model_alias(version.name, alias, str(version.version))


def aliases(name: str) -> dict[str, str]:
    registered = connect().search_registered_models(f"name = '{name}'")
    return {alias: str(version) for alias, version in registered[0].aliases.items()} if registered else {}


def history(name: str) -> History:
    registered = connect().search_registered_models(f"name = '{name}'")
    tags = {int(version.version): version.tags for version in versions(name)}
    return History.of(aliases(name).get(CHAMPION), registered[0].tags if registered else {}, tags)


def keep_history(name: str) -> None:
    """Write it on the registered model, where it outlives any version."""
    if champions := history(name).champions:
        connect().set_registered_model_tag(name, CHAMPIONS, json.dumps(champions))


def nominate(version: ModelVersion) -> None:
    """Make a version the challenger. An experiment never moves an alias."""
    if not dvc_experiment() and aliases(version.name).get(CHALLENGER) != str(version.version):
        point(CHALLENGER, version)
        notice(f"{version.name} version {version.version} is now @{CHALLENGER}")


def listing(name: str) -> Listing:
    """Read the registry, and remember it so that the next command can answer without MLflow."""
    connect()
    read_in = state()
    folders = {str(version.version): str(folder_of(version)) for version in versions(name)}
    found = Listing(aliases(name), folders, history(name))
    remember(name, found, read_in)
    return found


def remember_all() -> None:
    for name in MODEL_KINDS:
        listing(name)
