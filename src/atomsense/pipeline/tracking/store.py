"""The MLflow store: SQLite in the project's folder, or whatever `MLFLOW_TRACKING_URI` names."""

import logging
import os
import sqlite3
import warnings
from contextlib import closing
from functools import cache
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from atomsense.errors import InputError
from atomsense.pipeline.tracking.places import ARTIFACTS, SQLITE, VARIABLE, project_store
from atomsense.runtime import locations
from atomsense.runtime.storage import staged

# Where MLflow keeps the absolute paths of artifacts.
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)


def connect() -> MlflowClient:
    """Point MLflow at the store, and return a client of it."""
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
        client = MlflowClient(uri)
        client.search_experiments(max_results=1)
    except MlflowException as error:
        raise InputError(f"The MLflow store cannot be reached; check {VARIABLE}. {error.message[:300]}") from error
    return client


@cache
def _local_store(database: Path) -> str:
    with lock("store"):
        if not database.exists():
            _create(database)
        _follow_move(database)
    return f"{SQLITE}{database}"


def lock(name: str) -> FileLock:
    """Keeps this machine's processes, such as queued experiments, from racing each other."""
    return FileLock(locations.cache() / f"{name}.lock")


def experiment_id(name: str) -> str:
    client = connect()
    with lock("store"):
        if experiment := client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":
                client.restore_experiment(experiment.experiment_id)
            return str(experiment.experiment_id)
        location = None if os.environ.get(VARIABLE) else (project_store().parent / ARTIFACTS / name).as_uri()
        return client.create_experiment(name, location, {"mlflow.experimentKind": "custom_model_development"})


def _create(database: Path) -> None:
    """A kill between two of MLflow's migrations would leave a database that it cannot open."""
    with staged(database) as draft:
        MlflowClient(f"{SQLITE}{draft}").search_experiments()


def _follow_move(database: Path) -> None:
    """Point the stored paths at this folder, if the project was renamed or copied.

    MLflow stores absolute paths and has no call that changes one, yet its UI and its server read them.
    """
    here = (database.parent / ARTIFACTS).as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as db, db:
        stored = db.execute("SELECT artifact_location FROM experiments WHERE artifact_location LIKE 'file:%'")
        for old in {location.rpartition("/")[0] for (location,) in stored} - {here}:
            for table, column in PATH_COLUMNS if old.endswith(f"/{ARTIFACTS}") else ():
                db.execute(
                    f"UPDATE {table} SET {column} = :here || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column}, :old || '/') = 1",
                    {"here": here, "old": old},
                )
