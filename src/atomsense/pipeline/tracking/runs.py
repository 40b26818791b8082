"""MLflow runs that say where they came from."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import mlflow
import polars as pl

from atomsense import __version__
from atomsense.formats.cells import as_cells
from atomsense.pipeline.tracking.store import connect, experiment_id

# Runs that are compared with each other share an experiment, and so a set of columns.
EVALUATION, TRAINING, SENSES, QUALITY = "semantic-groups", "semantic-groups-training", "word-senses", "data-quality"
SUGGESTING, STUDY_RUNS, REPORTING = "concept-suggestions", "studies", "release-reports"


def dvc_experiment() -> str | None:
    """The name of the `dvc exp run` that this process belongs to."""
    return os.environ.get("DVC_EXP_NAME", "experiment") if "DVC_EXP_BASELINE_REV" in os.environ else None


@dataclass(frozen=True)
class Run:
    id: str

    def metrics(self, values: Mapping[str, Any], step: int = 0) -> None:
        mlflow.log_metrics({key: float(value) for key, value in flat(values, "/").items()}, step, run_id=self.id)

    def params(self, values: Mapping[str, Any]) -> None:
        mlflow.log_params(flat(values, "."), run_id=self.id)

    def tag(self, **tags: Any) -> None:
        for key, value in tags.items():
            connect().set_tag(self.id, key, value)

    def describe(self, text: str) -> None:
        self.tag(**{"mlflow.note.content": text})

    def table(self, rows: pl.DataFrame, name: str) -> None:
        connect().log_text(self.id, as_cells(rows).write_csv(), name)

    def file(self, path: Path) -> None:
        connect().log_artifact(self.id, str(path))

    def files(self, folder: Path, under: str | None = None) -> None:
        connect().log_artifacts(self.id, str(folder), under)


@contextmanager
def tracked(experiment: str, name: str, params: Mapping[str, Any]) -> Iterator[Run]:
    """A run, nested in the current one if there is one."""
    client = connect()
    place = experiment_id(experiment)
    trial = dvc_experiment()
    name = f"[{trial}] {name}" if trial else name  # first, since the UI cuts long names off
    # DVC runs a stage once at a time, so a namesake that is still running was killed.
    for killed in client.search_runs([place], "attributes.status = 'RUNNING'"):
        if killed.info.run_name == name:
            client.set_terminated(killed.info.run_id, "KILLED")
    tags = {"atomsense": __version__, "dvc_experiment": trial, "mlflow.source.git.commit": _commit()}
    tags = flat(tags | {"mlflow.source.name": "dvc.yaml"}, ".")
    with mlflow.start_run(experiment_id=place, run_name=name, tags=tags, nested=True) as run:
        mlflow.log_params(flat(params, "."))
        yield Run(run.info.run_id)


def flat(values: Mapping[str, Any], separator: str) -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            leaves |= {f"{key}{separator}{inner}": leaf for inner, leaf in flat(value, separator).items()}
        elif value is not None:
            leaves[key] = value
    return leaves


def provenance() -> dict[str, str]:
    return {"date": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", "commit": _commit()}


def _commit() -> str:
    head = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
    return os.environ.get("DVC_EXP_BASELINE_REV") or subprocess.run(head, capture_output=True, text=True).stdout.strip()
