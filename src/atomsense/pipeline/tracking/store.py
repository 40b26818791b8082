"""The MLflow store: SQLite in the project's folder, or whatever `MLFLOW_TRACKING_URI` names."""

import logging
import os
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import product
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from atomsense.errors import InputError
from atomsense.pipeline.tracking.places import ARTIFACTS, SQLITE, VARIABLE, project_store
from atomsense.runtime import locations
from atomsense.runtime.staging import staged

# Where MLflow keeps the absolute paths of artifacts.
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)


def connect() -> MlflowClient:
    """Point MLflow at the store, and return a client of it."""
    _refuse_databricks()
    logging.getLogger("mlflow").setLevel(logging.ERROR)
    named = os.environ.get(VARIABLE)
    mlflow.set_tracking_uri(uri := named or _local_store(project_store()))
    if not named:
        os.environ.pop(VARIABLE, None)  # MLflow has just set it, and child processes would take it for the user's
    return _client(uri)


@cache
def _client(uri: str) -> MlflowClient:
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")  # the default waits minutes for a wrong address
    warnings.filterwarnings("ignore", ".*An input example was not provided")  # it would only infer a signature
    try:
        with needing_its_driver(VARIABLE):
            client = MlflowClient(uri)
            client.search_experiments(max_results=1)
    except MlflowException as error:
        raise InputError(f"The MLflow store cannot be reached; check {VARIABLE}. {error.message[:300]}") from error
    return client


@cache
def _local_store(database: Path) -> str:
    if not _is_read_only(database):
        with lock("store"):
            if not database.exists():
                _create(database)
            _follow_move(database)
    elif not database.exists():
        raise InputError(f"This read-only project has no registry. Set {VARIABLE}, or name a model folder.")
    return f"{SQLITE}{database}"


def lock(name: str) -> FileLock:
    """Keeps this machine's processes, such as queued experiments, from racing each other as they write."""
    if not os.environ.get(VARIABLE) and _is_read_only(project_store()):
        raise InputError(f"{project_store()}: is read-only, so the registry cannot be changed from here.")
    return FileLock(locations.cache() / f"{name}.lock")


def experiment_id(name: str) -> str:
    client = connect()
    with lock("store"):
        if not (experiment := client.get_experiment_by_name(name)):
            location = None if os.environ.get(VARIABLE) else (project_store().parent / ARTIFACTS / name).as_uri()
            kind = {"mlflow.experimentKind": "custom_model_development"}
            experiment = client.get_experiment(client.create_experiment(name, location, kind))
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
    # Otherwise a bucket would be tried first when the run's work is done.
    with needing_its_driver(experiment.artifact_location), suppress(MlflowException):
        mlflow.artifacts.list_artifacts(f"{experiment.artifact_location}/none")
    return str(experiment.experiment_id)


@contextmanager
def needing_its_driver(place: str) -> Iterator[None]:
    """MLflow imports the package for a bucket or a database, such as boto3, only when it gets there."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{place}: MLflow needs the package {error.name} to reach it. Install that.") from error


def relocated(location: str) -> str:
    """Where a stored path points today. A read-only store cannot follow its project, as into a container."""
    if os.environ.get(VARIABLE):
        return location
    database = project_store()
    for old in _former_roots(database):
        if location.startswith(f"{old}/"):
            return _artifact_root(database) + location.removeprefix(old)
    return location


def _refuse_databricks() -> None:
    for variable in (VARIABLE, "MLFLOW_REGISTRY_URI"):
        scheme = os.environ.get(variable, "").partition(":")[0]
        if scheme in ("databricks", "databricks-uc", "uc"):
            raise InputError(
                f"{variable} selects Databricks or Unity Catalog, which cannot be atomsense's registry: Unity Catalog "
                "cannot search versions by their tags, and the workspace's registry has no aliases. Set it to an "
                "MLflow server or a database, such as sqlite:////shared/mlflow.db, or unset it to use the project's "
                "own. A model that is kept there answers once you download it and name its folder with --model."
            )


def _is_read_only(database: Path) -> bool:
    """SQLite writes a journal beside the file."""
    return not locations.is_writable(database.parent) or (database.exists() and not os.access(database, os.W_OK))


def _create(database: Path) -> None:
    """A kill between two of MLflow's migrations would leave a database that it cannot open."""
    with staged(database) as draft:
        MlflowClient(f"{SQLITE}{draft}").search_experiments()


def _follow_move(database: Path) -> None:
    """Point the stored paths at this folder, if the project was renamed or copied.

    MLflow stores absolute paths and has no call that changes one, yet its UI and its server read them.
    """
    with closing(sqlite3.connect(database, timeout=60)) as db, db:
        for old, (table, column) in product(_former_roots(database), PATH_COLUMNS):
            db.execute(
                f"UPDATE {table} SET {column} = :here || substr({column}, length(:old) + 1) "
                f"WHERE instr({column}, :old || '/') = 1",
                {"here": _artifact_root(database), "old": old},
            )


def _former_roots(database: Path) -> set[str]:
    with closing(sqlite3.connect(database, timeout=60)) as db:
        stored = db.execute("SELECT artifact_location FROM experiments WHERE artifact_location LIKE 'file:%'")
        roots = {location.rpartition("/")[0] for (location,) in stored}
    return {root for root in roots if root.endswith(f"/{ARTIFACTS}")} - {_artifact_root(database)}


def _artifact_root(database: Path) -> str:
    return (database.parent / ARTIFACTS).as_uri()
