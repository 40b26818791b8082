"""Tuning, and the parts of each release's model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from atomsense.embeddings.encoders import Encoders
from atomsense.errors import InputError
from atomsense.locations import cache
from atomsense.stages.project import Project
from atomsense.storage import digest, digest_of, read_json, write_json

TUNED = Path("models/tuned.json")


def tune(project: Project) -> None:
    """On the earliest release, since every later one is a test set."""
    from atomsense.groups import tuning
    from atomsense.groups.classifier import Examples
    from atomsense.tracking.runs import TRAINING, tracked

    params, study, name = project.params, project.study, project.study.earliest
    if params.network.recipe == "paper" or not params.tuning.trials:
        return write_json(TUNED, {})
    atoms = study.sampling.for_training(study.atoms(name))
    in_validation = study.sampling.in_validation(atoms)
    if not 0 < in_validation.sum() < len(atoms) - 1:
        raise InputError(f"{name}: has too few concepts for an 80/20 split. Set tuning.trials to 0.")
    examples = Examples.of(atoms, Encoders.open(study.encoders, study.embeddings(name)))
    described = _described(project, name) | {"network": asdict(params.network)}

    @contextmanager
    def observe(number: int, values: dict[str, Any]) -> Iterator[Callable[[dict[str, float], int], None]]:
        with tracked(TRAINING, f"trial {number + 1}", {"network": values}) as trial:
            yield trial.metrics

    with tracked(TRAINING, f"tune {name}", described) as run:
        storage = cache() / "studies" / f"{digest(described)}.log"
        best = tuning.tune(examples, in_validation, params.network, params.tuning.trials, params.seed, storage, observe)
        run.metrics({"validation_accuracy": best.accuracy, "trials": best.trials, "pruned": best.pruned})
        run.metrics({"best": best.values})
    write_json(TUNED, best.values)


def waterfall(project: Project, name: str) -> None:
    project.study.fit_waterfall(name, project.params.waterfall)


def network(project: Project, name: str) -> None:
    from atomsense.tracking.runs import TRAINING, tracked

    settings = replace(project.params.network, **read_json(TUNED)).resolved()
    with tracked(TRAINING, f"network {name}", _described(project, name) | {"network": asdict(settings)}) as run:
        project.study.fit_network(name, settings, run.metrics)


def calibrate(project: Project, name: str) -> None:
    project.study.calibrate(name, project.params.calibration)


def _described(project: Project, name: str) -> dict[str, Any]:
    study = project.study
    hashes = {"release": study.release(name).digest, "embeddings": digest_of(study.embeddings(name))}
    return {"release": name, **asdict(study.sampling), "hashes": hashes}
