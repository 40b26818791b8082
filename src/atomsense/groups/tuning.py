"""Tune the network with Optuna on an 80/20 split by concept."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import polars as pl
from filelock import FileLock
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from atomsense.groups.paper import network
from atomsense.groups.paper.classifier import Examples
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.runtime.cluster import spread, workers
from atomsense.runtime.progress import notice

SPACE: dict[str, BaseDistribution] = {
    "learning_rate": FloatDistribution(3e-4, 2e-2, log=True),
    "weight_decay": FloatDistribution(1e-3, 1.0, log=True),
    "batch_size": CategoricalDistribution([256, 512, 1024]),
}
RANDOM_TRIALS, UNPRUNED_TRIALS = 4, 2
FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)

Data = tuple[Examples, pl.Series]  # and which of them validate
# Called with a trial's number and values. The function that it yields is given each epoch's figures.
Observer = Callable[[int, dict[str, Any]], AbstractContextManager[Callable[[dict[str, float], int], None]]]


@dataclass(frozen=True)
class Tuned:
    values: dict[str, Any]
    accuracy: float
    trials: int
    pruned: int


def tune(
    data: Callable[[], Data],
    settings: NetworkSettings,
    trials: int,
    seed: int,
    storage: Path,
    observe: Observer,
    cluster: str | None = None,
) -> Tuned:
    """Run trials until the study in `storage` has finished `trials` of them. The first tries `settings`.

    On a cluster, each worker takes one trial of a round, and all report to the same study, which prunes them.
    """
    storage.parent.mkdir(parents=True, exist_ok=True)
    data = data if cluster else cache(data)
    with FileLock(storage.with_suffix(".lock")):
        study = _study(storage)
        for killed in study.get_trials(states=[TrialState.RUNNING]):
            study.tell(killed.number, state=TrialState.FAIL)
        for first in range(len(study.get_trials(states=FINISHED)), trials, at_once := workers(cluster)):
            asked = {number: _ask(study, number, settings, seed) for number in range(trials)[first : first + at_once]}
            jobs = [(trial._trial_id, replace(settings, **trial.params)) for trial in asked.values()]
            results = spread(lambda: partial(_run, data(), storage, seed), jobs, cluster)
            for number, trial in asked.items():
                with observe(number, trial.params) as log:
                    for epoch, figures in enumerate(results, 1):
                        log(figures, epoch)
                        if figures["pruned"] or epoch == settings.epochs:
                            break
                accuracy = None if figures["pruned"] else figures["validation_accuracy"]
                study.tell(trial, accuracy, TrialState.PRUNED if accuracy is None else TrialState.COMPLETE)
                notice(f"Trial {number + 1} of {trials}: {'pruned' if accuracy is None else f'{accuracy:.2%}'}")
            list(results)  # lets the last trial's progress bar and workers go
        finished = study.get_trials(states=FINISHED)[:trials]
    complete = [trial for trial in finished if trial.state == TrialState.COMPLETE]
    best = max(complete, key=lambda trial: trial.values[0])
    return Tuned(best.params, best.values[0], len(finished), len(finished) - len(complete))


def _study(storage: Path) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna.create_study(
        storage=JournalStorage(JournalFileBackend(str(storage))),
        study_name="network",
        direction="maximize",
        pruner=optuna.pruners.MedianPruner(n_startup_trials=UNPRUNED_TRIALS),
        load_if_exists=True,
    )


def _ask(study: optuna.Study, number: int, settings: NetworkSettings, seed: int) -> optuna.Trial:
    # Seeding by position makes a resumed study go on just as an unbroken one would.
    study.sampler = optuna.samplers.TPESampler(seed=seed + number, n_startup_trials=RANDOM_TRIALS)
    if not number:
        study.enqueue_trial(_nearest_in_space(settings))
    return study.ask(SPACE)


def _nearest_in_space(settings: NetworkSettings) -> dict[str, Any]:
    def nearest(value: float, space: Any) -> Any:
        if isinstance(space, CategoricalDistribution):
            return min(space.choices, key=lambda choice: abs(choice - value))  # type: ignore[operator]
        return min(max(value, space.low), space.high)

    return {name: nearest(getattr(settings, name), space) for name, space in SPACE.items()}


def _run(data: Data, storage: Path, seed: int, job: tuple[int, NetworkSettings]) -> Iterator[dict[str, float]]:
    """The figures of each epoch, until the last or until the trial is pruned."""
    (examples, in_validation), (trial_id, settings) = data, job
    trial = optuna.Trial(_study(storage), trial_id)
    training, validation = (np.flatnonzero(mask.to_numpy()) for mask in (~in_validation, in_validation))
    weights = 1 / examples.atoms["rate"].to_numpy()[validation]
    for epoch, (trained, loss) in enumerate(examples.train(training, settings, seed), 1):
        # With all of its context, nearly every atom is right, and trials could not be told apart.
        scores = network.logits(trained, examples.inputs, validation, settings.context_dropout)
        accuracy = float(np.average(scores.argmax(1) == examples.labels[validation], weights=weights))
        pruned = False
        if epoch < settings.epochs:
            trial.report(accuracy, epoch)
            pruned = trial.should_prune()
        yield {"loss": loss, "validation_accuracy": accuracy, "pruned": pruned}
        if pruned:
            return
