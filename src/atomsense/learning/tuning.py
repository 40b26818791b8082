"""An Optuna study that resumes after a kill to the result of an unbroken one, here or on a cluster."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import optuna
from filelock import FileLock
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from atomsense.runtime.cluster import spread, workers
from atomsense.runtime.progress import notice

RANDOM_TRIALS, UNPRUNED_TRIALS = 4, 2
FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)

Values = dict[str, Any]
Figures = dict[str, float]
Objective = Callable[[Values], Iterator[Figures]]  # the figures after each step of a trial
# Called with a trial's number and values. The function that it yields is given each step's figures.
Observer = Callable[[int, Values], AbstractContextManager[Callable[[Figures, int], None]]]


@dataclass(frozen=True)
class Search:
    """`prepare` loads the data. It is not called if the study has nothing left to do."""

    space: dict[str, BaseDistribution]
    start: Values  # the first trial is as near to these as the space allows
    prepare: Callable[[], Objective]
    metric: str = "log_loss"
    direction: Literal["minimize", "maximize"] = "minimize"
    steps: int = 1


@dataclass(frozen=True)
class Tuned:
    values: Values
    score: float
    best: int  # the trial's number, from 0
    trials: int
    pruned: int


def tune(search: Search, trials: int, seed: int, storage: Path, observe: Observer, cluster: str | None = None) -> Tuned:
    """Run trials until the study in `storage` has finished `trials` of them.

    On a cluster, each worker takes one trial of a round, and all report to the same study, which prunes them.
    """
    storage.parent.mkdir(parents=True, exist_ok=True)
    prepare = search.prepare if cluster else cache(search.prepare)
    with FileLock(storage.with_suffix(".lock")):
        study = _study(storage, search)
        for killed in study.get_trials(states=[TrialState.RUNNING]):
            study.tell(killed.number, state=TrialState.FAIL)
        for first in range(len(study.get_trials(states=FINISHED)), trials, at_once := workers(cluster)):
            asked = {number: _ask(study, number, search, seed) for number in range(trials)[first : first + at_once]}
            jobs = [trial.number for trial in asked.values()]
            results = spread(lambda: partial(_run, prepare(), search, storage), jobs, cluster)
            for number, trial in asked.items():
                with observe(number, trial.params) as log:
                    for step, figures in enumerate(results, 1):
                        log(figures, step)
                        if figures["pruned"] or step == search.steps:
                            break
                score = None if figures["pruned"] else figures[search.metric]
                study.tell(trial, score, TrialState.PRUNED if score is None else TrialState.COMPLETE)
                outcome = "pruned" if score is None else f"{search.metric.replace('_', ' ')} {score:.4f}"
                notice(f"Trial {number + 1} of {trials}: {outcome}")
            list(results)  # lets the last trial's progress bar and workers go
        finished = study.get_trials(states=FINISHED)[:trials]
    scores = {number: trial.values[0] for number, trial in enumerate(finished) if trial.state == TrialState.COMPLETE}
    best = (max if search.direction == "maximize" else min)(scores, key=scores.__getitem__)
    return Tuned(finished[best].params, scores[best], best, len(finished), len(finished) - len(scores))


def _study(storage: Path, search: Search) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna.create_study(
        storage=JournalStorage(JournalFileBackend(str(storage))),
        study_name="settings",
        direction=search.direction,
        pruner=optuna.pruners.MedianPruner(n_startup_trials=UNPRUNED_TRIALS),
        load_if_exists=True,
    )


def _ask(study: optuna.Study, number: int, search: Search, seed: int) -> optuna.Trial:
    # Seeding by position makes a resumed study go on just as an unbroken one would.
    study.sampler = optuna.samplers.TPESampler(seed=seed + number, n_startup_trials=RANDOM_TRIALS)
    if not number:
        study.enqueue_trial({name: _nearest(search.start[name], space) for name, space in search.space.items()})
    return study.ask(search.space)


def _nearest(value: float, space: Any) -> Any:
    if isinstance(space, CategoricalDistribution):
        return min(space.choices, key=lambda choice: abs(choice - value))  # type: ignore[operator]
    return min(max(value, space.low), space.high)


def _run(objective: Objective, search: Search, storage: Path, number: int) -> Iterator[Figures]:
    """The figures of each step, until the last or until the trial is pruned."""
    trial = optuna.Trial(_study(storage, search), number)  # the journal holds one study, so numbers are ids
    for step, figures in enumerate(objective(trial.params), 1):
        pruned = False
        if step < search.steps:
            trial.report(figures[search.metric], step)
            pruned = trial.should_prune()
        yield figures | {"pruned": pruned}
        if pruned:
            return
