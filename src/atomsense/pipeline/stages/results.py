"""Register each release's model, test it from the registry, and sum up."""

from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.groups.methods import DEFAULT_METHOD
from atomsense.groups.study import Study
from atomsense.params import NO_RELEASE
from atomsense.pipeline.report.figures import headline
from atomsense.pipeline.report.tables import MICRO_AVERAGE, by_answer, by_delta, by_step, write_tables
from atomsense.pipeline.stages.dossiers import group_dossier
from atomsense.pipeline.stages.project import PAIRS, REGISTERED, REPORTS, Project
from atomsense.pipeline.stages.registration import record_figures, register_model, registered_version
from atomsense.pipeline.tracking import registry
from atomsense.pipeline.tracking.runs import EVALUATION, Run, tracked
from atomsense.runtime.kinds import GROUPS_MODEL
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import read_json, write_json


def register(project: Project) -> None:
    study = project.study
    write_json(REGISTERED / f"{NO_RELEASE}.json", {})
    stand_in = None
    for name in study.releases:
        facts, dossier = study.facts(name), partial(group_dossier, study, name, stand_in)
        receipt = REGISTERED / f"{name}.json"
        version = register_model(GROUPS_MODEL, study.parts(name), facts, _as_params(facts), dossier, receipt)
        stand_in = version.tags["content"]
    registry.nominate(version)


def evaluate(project: Project, name: str) -> None:
    study, folder = project.study, PAIRS / name
    previous, atoms = study.previous(name), study.test_atoms(name)
    write_json(folder / "pair.json", {"previous": previous, "new_atoms_tested": len(atoms)})
    if previous is None or atoms.is_empty():
        return notice(f"{name} has no new atoms to test an earlier model on")

    from atomsense.api import locate
    from atomsense.groups.model import GroupModel
    from atomsense.pipeline.checks.suites import prediction_suite
    from atomsense.pipeline.stages.checks import check

    facts = read_json(REGISTERED / f"{previous}.json")
    version = registered_version(GROUPS_MODEL, facts)
    uri = registry.uri_of(version)
    model = GroupModel(locate(uri), study.embeddings(name))
    predictions = model.outcomes(atoms)
    suite = prediction_suite(predictions.filter(view="as given"), project.params.quality)
    check("predictions", name, facts["content"], [suite])
    predictions.write_parquet(folder / "predictions.parquet")

    facts["hashes"]["test_release"] = study.release(name).digest
    pair = f"{previous} -> {name}"
    with tracked(EVALUATION, pair, _as_params(facts) | {"test_release": name, "model": uri}) as run:
        _publish(project, {pair: predictions}, pair, folder, run)
    record_figures(version, headline(predictions, {})[DEFAULT_METHOD])


def report(project: Project) -> None:
    study = project.study
    pairs, validation = pair_predictions(study), validation_predictions(study)
    overall = MICRO_AVERAGE if pairs else next(iter(validation))
    scored = pairs | ({overall: pl.concat(pairs.values())} if pairs else {}) | validation

    facts = read_json(REGISTERED / f"{study.newest}.json")
    with tracked(EVALUATION, f"{overall} to {study.newest}" if pairs else overall, _as_params(facts)) as run:
        _publish(project, scored, overall, REPORTS, run)
    for label, predictions in scored.items():
        figures = headline(predictions, project.params.slices)
        for method, values in figures.items():
            write_json(REPORTS / "metrics" / label.replace(" -> ", "_to_").replace(" ", "_") / f"{method}.json", values)
        notice(f"{label}: " + ", ".join(f"{method} {values['accuracy']:.2%}" for method, values in figures.items()))


def pair_predictions(study: Study) -> dict[str, pl.DataFrame]:
    files = {f"{study.previous(name)} -> {name}": PAIRS / name / "predictions.parquet" for name in study.releases}
    return {pair: pl.read_parquet(file) for pair, file in files.items() if file.exists()}


def validation_predictions(study: Study) -> dict[str, pl.DataFrame]:
    return {f"{study.newest} validation": study.validation(study.newest)}


def _as_params(facts: dict[str, Any]) -> dict[str, Any]:
    plain = ("release", "sample", "seed", "encoders", "hashes", "calibrated_on")
    return {key: facts[key] for key in plain} | dict(facts["settings"])


def _publish(project: Project, scored: dict[str, pl.DataFrame], main: str, folder: Path, run: Run) -> None:
    """Write and log the tables of all of `scored`, and the plots and metrics of its entry `main`."""
    from atomsense.pipeline.report.plots import write_plots

    slices, atoms = project.params.slices, scored[main].filter(view="as given")
    write_tables(scored, slices, folder / "tables")
    write_plots(atoms, main, folder / "plots")
    run.files(folder / "tables", "tables")
    run.files(folder / "plots")  # the UI shows only top-level files side by side
    run.metrics({"atoms": len(atoms)})
    for method, figures in headline(scored[main], slices).items():
        run.metrics({figure: {method: value} for figure, value in figures.items()})
    for answer, figures in by_answer(atoms).rows_by_key("answer", named=True, unique=True).items():
        run.metrics({figure: {answer: value} for figure, value in figures.items() if figure != "atoms"})
    for step, coverage, accuracy in by_step(atoms).select("step", "coverage", "accuracy").rows():
        run.metrics({"step_coverage": {step: coverage}, "step_accuracy": {step: accuracy}})
    for delta, coverage, accuracy in by_delta(atoms).select("delta", "coverage", "accuracy").rows():
        run.metrics({"delta": {"coverage": coverage, "accuracy": accuracy}}, step=delta)
