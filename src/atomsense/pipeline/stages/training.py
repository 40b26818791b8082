"""Tuning, and the parts of each release's model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from atomsense.pipeline.stages.project import Project
from atomsense.runtime.locations import cache
from atomsense.runtime.storage import digest, digest_of, read_json, write_json

TUNED = Path("models/tuned.json")


def tune(project: Project) -> None:
    from atomsense.groups import tuning
    from atomsense.pipeline.tracking.runs import TRAINING, tracked

    params, study, name = project.params, project.study, project.study.earliest
    if params.network.recipe == "paper" or not params.tuning.trials:
        return write_json(TUNED, {})
    described = _described(project, name) | {"network": asdict(params.network)}

    @contextmanager
    def observe(number: int, values: dict[str, Any]) -> Iterator[Callable[[dict[str, float], int], None]]:
        with tracked(TRAINING, f"trial {number + 1}", {"network": values}) as trial:
            yield trial.metrics

    with tracked(TRAINING, f"tune {name}", described) as run:
        storage = cache() / "studies" / f"{digest(described)}.log"
        best = tuning.tune(
            study.tuning_data, params.network, params.tuning.trials, params.seed, storage, observe, study.cluster
        )
        run.metrics({"validation_accuracy": best.accuracy, "trials": best.trials, "pruned": best.pruned})
        run.metrics({"best": best.values})
    write_json(TUNED, best.values)


def waterfall(project: Project, name: str) -> None:
    project.study.fit_waterfall(name, project.params.waterfall)


def network(project: Project, name: str) -> None:
    from atomsense.pipeline.tracking.runs import TRAINING, tracked

    settings = replace(project.params.network, **read_json(TUNED)).resolved()
    with tracked(TRAINING, f"network {name}", _described(project, name) | {"network": asdict(settings)}) as run:
        project.study.fit_network(name, settings, run.metrics)


def calibrate(project: Project, name: str) -> None:
    project.study.calibrate(name, project.params.calibration)


def fuse(project: Project, name: str) -> None:
    from atomsense.pipeline.tracking.runs import TRAINING, tracked

    study = project.study
    with tracked(TRAINING, f"fuse {name}", _described(project, name)) as run:
        study.fuse(name)
        outcomes = study.held_out(name).filter(view="as given")
        run.metrics({"held_out": {"atoms": len(outcomes), "type_accuracy": outcomes["type right"].mean()}})
        run.metrics({"held_out": {"accuracy": (outcomes["fused"] == outcomes["group"]).mean()}})


def _described(project: Project, name: str) -> dict[str, Any]:
    study = project.study
    hashes = {"release": study.release(name).digest, "embeddings": digest_of(study.embeddings(name))}
    return {"release": name, **asdict(study.sampling), "hashes": hashes}
