"""Optuna, on the earliest release, since every later one is a test set."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from atomsense.groups.tuning import SEARCHES
from atomsense.learning import tuning
from atomsense.pipeline.stages.groups import TUNED, described, inputs_of
from atomsense.pipeline.stages.plan import code_digest
from atomsense.pipeline.stages.project import Project
from atomsense.pipeline.tracking.runs import TRAINING, Run, tracked
from atomsense.runtime.locations import cache
from atomsense.runtime.progress import steps
from atomsense.runtime.storage import digest, read_json, write_json


def tune(project: Project) -> None:
    params, budget = project.params, project.params.tuning
    has_network = params.groups.baselines and params.network.recipe != "paper"
    trials = {"fused": budget.fused_trials, "suggest": budget.suggest_trials, "network": budget.trials * has_network}
    asked = {section: number for section, number in trials.items() if number}
    step = steps("Tuning", len(asked))
    tuned = {}
    for section, number in asked.items():
        step(section)
        tuned[section] = _tuned(project, section, number)
    write_json(TUNED, tuned)


def _tuned(project: Project, section: str, trials: int) -> tuning.Values:
    name = project.earliest
    settings = project.params.for_groups
    runs = {}
    search = SEARCHES[section](inputs_of(project, name), settings)
    start = asdict(getattr(settings, section))
    storage = cache() / "studies" / f"{digest(described(project, name), start, code_digest('groups.tuning'))}.log"
    # A later release reruns this stage, and must not add a run in which nothing was tried.
    if (result := storage.with_suffix(f".{trials}.json")).exists():
        return dict(read_json(result))

    @contextmanager
    def observe(number: int, values: tuning.Values) -> Iterator[Callable[[tuning.Figures, int], None]]:
        with tracked(TRAINING, f"{number + 1}: trial of {section}", {section: values}) as trial:
            runs[number] = trial.id
            yield trial.metrics

    fixed = {key: value for key, value in start.items() if key not in search.space}
    with tracked(TRAINING, f"tune {section} {name}", described(project, name) | {section: fixed}) as run:
        best = tuning.tune(search, trials, project.params.seed, storage, observe, project.params.cluster.address)
        run.metrics({search.metric: best.score, "trials": best.trials, "pruned": best.pruned})
        run.params({"best": {"trial": best.best + 1} | best.values})
        if best.best in runs:
            Run(runs[best.best]).tag(best="trial")
    write_json(result, best.values)
    return best.values
