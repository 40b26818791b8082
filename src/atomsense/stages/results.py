"""Register each release's model, test it from the registry, and sum up."""

import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from atomsense import __version__
from atomsense.errors import InputError
from atomsense.groups.evaluation import judged
from atomsense.params import NO_RELEASE
from atomsense.progress import notice
from atomsense.report.figures import headline
from atomsense.report.tables import MICRO_AVERAGE, by_delta, by_step, write_tables
from atomsense.stages.project import REPORTS, Project
from atomsense.storage import digest, read_json, write_json
from atomsense.tracking import registry
from atomsense.tracking.registry import GROUPS_MODEL
from atomsense.tracking.runs import EVALUATION, TRAINING, Run, tracked
from atomsense.tracking.store import lock

REGISTERED = Path("models/registered")
PAIRS = REPORTS / "pairs"


def register(project: Project) -> None:
    study = project.study
    write_json(REGISTERED / f"{NO_RELEASE}.json", {})
    for name in study.releases:
        facts = study.facts(name)
        content = digest(facts, __version__)
        with lock("registry"):
            version = registry.find(GROUPS_MODEL, content) or _add_version(project, facts, content)
        # No version number is kept, since another registry numbers the same model differently.
        write_json(REGISTERED / f"{name}.json", {"content": content} | facts)
    registry.nominate(version)


def evaluate(project: Project, name: str) -> None:
    study, folder = project.study, PAIRS / name
    previous, atoms = study.previous(name), study.test_atoms(name)
    write_json(folder / "pair.json", {"previous": previous, "new_atoms_tested": len(atoms)})
    if previous is None or atoms.is_empty():
        return notice(f"{name} has no new atoms to test an earlier model on")

    from atomsense.api import locate
    from atomsense.groups.model import GroupModel
    from atomsense.quality.suites import prediction_suite
    from atomsense.stages.checks import check

    facts = read_json(REGISTERED / f"{previous}.json")
    version = registry.find(GROUPS_MODEL, facts["content"])
    if version is None:
        raise InputError(f"The model of {previous} is not in the registry. Run `dvc repro register`.")
    uri = f"models:/{GROUPS_MODEL}/{version.version}"
    model = GroupModel(locate(uri), study.embeddings(name))
    predictions = judged(model.panel.outcomes(atoms), model.calibration)
    suite = prediction_suite(predictions.filter(view="as given"), study.release(previous), project.params.quality)
    check("predictions", name, facts["content"], [suite], folder)
    predictions.write_parquet(folder / "predictions.parquet")

    facts["hashes"]["test_release"] = study.release(name).digest
    pair = f"{previous} -> {name}"
    with tracked(EVALUATION, pair, _as_params(facts) | {"test_release": name, "model": uri}) as run:
        _publish(project, {pair: predictions}, pair, folder, run)


def report(project: Project) -> None:
    study = project.study
    files = {f"{study.previous(name)} -> {name}": PAIRS / name / "predictions.parquet" for name in study.releases}
    pairs = {pair: pl.read_parquet(file) for pair, file in files.items() if file.exists()}
    validation = f"{study.newest} validation"
    overall = MICRO_AVERAGE if pairs else validation
    scored = pairs | ({overall: pl.concat(pairs.values())} if pairs else {})
    scored[validation] = pl.read_parquet(study.fitted(study.newest, "validation.parquet"))

    facts = read_json(REGISTERED / f"{study.newest}.json")
    with tracked(EVALUATION, f"{overall} to {study.newest}" if pairs else overall, _as_params(facts)) as run:
        _publish(project, scored, overall, REPORTS, run)
    for label, predictions in scored.items():
        figures = headline(predictions, project.params.slices)
        for method, values in figures.items():
            write_json(REPORTS / "metrics" / label.replace(" -> ", "_to_").replace(" ", "_") / f"{method}.json", values)
        notice(f"{label}: " + ", ".join(f"{method} {values['accuracy']:.2%}" for method, values in figures.items()))


def _add_version(project: Project, facts: dict[str, Any], content: str) -> registry.ModelVersion:
    from atomsense.groups.model import assemble
    from atomsense.tracking.packaging import log_group_model

    name = facts["release"]
    with (
        tracked(TRAINING, f"model {name}", _as_params(facts)) as run,
        tempfile.TemporaryDirectory(prefix=".partial-", dir="models") as scratch,
    ):
        assemble(project.study.parts(name), facts, Path(scratch, "model"))
        run.metrics({"validation": facts["validation"]})
        uri = log_group_model(Path(scratch, "model"), name)
        version = registry.add(GROUPS_MODEL, content, uri, run, {key: facts[key] for key in ("release", "sample")})
    notice(f"Registered the model of {name} as {GROUPS_MODEL} version {version.version}")
    return version


def _as_params(facts: dict[str, Any]) -> dict[str, Any]:
    plain = ("release", "sample", "seed", "encoders", "hashes", "calibrated_on")
    return {key: facts[key] for key in plain} | dict(facts["settings"])


def _publish(project: Project, scored: dict[str, pl.DataFrame], main: str, folder: Path, run: Run) -> None:
    """Write and log the tables of all of `scored`, and the plots and metrics of its entry `main`."""
    from atomsense.report.plots import write_plots

    slices, atoms = project.params.slices, scored[main].filter(view="as given")
    write_tables(scored, slices, folder / "tables")
    write_plots(atoms, main, folder / "plots")
    for part in ("tables", "plots"):
        run.files(folder / part, part)
    run.metrics({"atoms": len(atoms)})
    for method, figures in headline(scored[main], slices).items():
        run.metrics({figure: {method: value} for figure, value in figures.items()})
    for step, coverage, accuracy in by_step(atoms).select("step", "coverage", "accuracy").rows():
        run.metrics({"step_coverage": {step: coverage}, "step_accuracy": {step: accuracy}})
    for delta, coverage, accuracy in by_delta(atoms).select("delta", "coverage", "accuracy").rows():
        run.metrics({"delta": {"coverage": coverage, "accuracy": accuracy}}, step=delta)
