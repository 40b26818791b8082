"""Test each release's model from the registry, on the atoms that the next release added, and sum up."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.formats.results import write_results
from atomsense.groups.methods import DEFAULT_METHOD
from atomsense.groups.model import VALIDATION, GroupModel
from atomsense.pipeline.loading import locate
from atomsense.pipeline.report.figures import headline
from atomsense.pipeline.report.tables import MICRO_AVERAGE, by_answer, by_delta, has_baselines, write_tables
from atomsense.pipeline.stages.checks import check
from atomsense.pipeline.stages.project import PAIRS, REPORTS, SUGGESTIONS, Project
from atomsense.pipeline.stages.registration import as_params, receipt_of, registered
from atomsense.pipeline.tracking import registry
from atomsense.pipeline.tracking.runs import EVALUATION, SUGGESTING, Run, flat, tracked
from atomsense.runtime.kinds import GROUPS_MODEL
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import read_json, write_json


def evaluate(project: Project, name: str) -> None:
    previous = project.previous(name)
    atoms = project.test_atoms(name) if previous else pl.DataFrame()
    for folder in (PAIRS, SUGGESTIONS):
        write_json(folder / name / "pair.json", {"previous": previous, "new_atoms_tested": len(atoms)})
    if previous is None or atoms.is_empty():
        return notice(f"{name} has no new atoms to test an earlier model on")

    version = registered(GROUPS_MODEL, receipt_of(previous))
    model = GroupModel(locate(registry.uri_of(version)))
    _evaluate_groups(project, previous, name, atoms, model, version)
    _evaluate_suggest(project, previous, name, atoms, model, version)


def summarise(project: Project) -> dict[str, pl.DataFrame]:
    """Write the tables, plots and metrics of all pairs. Returns each pair's predictions, or else the validation's."""
    files = {name: PAIRS / name / "predictions.parquet" for name in project.names[1:]}
    tested = {name: pl.read_parquet(file) for name, file in files.items() if file.exists()}
    pairs = {f"{project.previous(name)} -> {name}": predictions for name, predictions in tested.items()}
    validation = {f"{project.newest} validation": pl.read_parquet(project.model(project.newest) / VALIDATION)}
    scored = pairs | ({MICRO_AVERAGE: pl.concat(pairs.values())} if pairs else {}) | validation
    scored = {label: predictions for label, predictions in scored.items() if len(predictions)}
    if not scored:
        return {}

    models = [str(project.previous(name)) for name in tested] or [project.newest]
    first, *others = (flat(as_params(read_json(receipt_of(name))), ".") for name in models)
    true_of_all = {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}
    overall = MICRO_AVERAGE if pairs else next(iter(validation))
    with tracked(EVALUATION, f"{overall} to {project.newest}" if pairs else overall, true_of_all) as run:
        run.describe(f"The new atoms of {', '.join(pairs)}, together." if pairs else "Atoms of withheld concepts.")
        _publish(project, scored, overall, REPORTS, run)
    for label, predictions in scored.items():
        figures = headline(predictions, project.params.slices)
        for method, values in figures.items():
            write_json(REPORTS / "metrics" / label.replace(" -> ", "_to_").replace(" ", "_") / f"{method}.json", values)
        notice(f"{label}: " + ", ".join(f"{method} {values['accuracy']:.2%}" for method, values in figures.items()))
    return pairs or validation


def _evaluate_groups(
    project: Project, previous: str, name: str, atoms: pl.DataFrame, model: GroupModel, version: registry.ModelVersion
) -> None:
    from atomsense.pipeline.checks.suites import prediction_suite

    facts = read_json(receipt_of(previous))
    pair = f"{previous} -> {name}"
    predictions = model.outcomes(atoms, project.embeddings(name))
    suite = prediction_suite(predictions.filter(view="as given"), project.params.quality)
    check("predictions", name, facts["content"], [suite])
    predictions.write_parquet(PAIRS / name / "predictions.parquet")

    tested_on = {"test_release": name, "hashes.test_release": project.release(name).digest}
    with tracked(EVALUATION, pair, as_params(facts) | tested_on | {"model": registry.uri_of(version)}) as run:
        run.describe(f"Version {version.version}, trained on {previous}, on {len(atoms):,} atoms that {name} added.")
        _publish(project, {pair: predictions}, pair, PAIRS / name, run)
        figures = headline(predictions, {})[DEFAULT_METHOD]
        registry.add_figures(version, run, f"{len(atoms):,} new atoms of {name}", figures, "groups")
    registry.tag(version, {"next_release_accuracy": figures["accuracy"]})


def _evaluate_suggest(
    project: Project, previous: str, name: str, atoms: pl.DataFrame, model: GroupModel, version: registry.ModelVersion
) -> None:
    from atomsense.concepts import evaluation
    from atomsense.learning.folds import with_earlier_concepts
    from atomsense.lexicon.caching import lexicon_of
    from atomsense.lexicon.vectors import forget_vectors

    earlier = project.release(previous)
    pair = f"{previous} -> {name}"
    found = evaluation.outcomes(model.concepts, with_earlier_concepts(atoms, project.release(name), earlier), earlier)
    found.write_parquet(SUGGESTIONS / name / "answers.parquet")
    forget_vectors(lexicon_of(earlier), model.names)  # they are large, and no later stage looks in that release
    figures = pl.DataFrame(evaluation.summarise(found))
    table = SUGGESTIONS / name / "methods.csv"
    write_results([figures.select(pl.lit(pair).alias("pair"), pl.all())], table, "csv")
    described = {"model": registry.uri_of(version), "test_release": name, **asdict(project.params.sampling)}
    with tracked(SUGGESTING, pair, described) as run:
        run.metrics(figures.rows_by_key("method", named=True, unique=True))
        run.file(table)
    shares = figures.select("method", "accuracy").rows()
    notice(f"{pair}: " + ", ".join(f"{method} {share:.2%}" for method, share in shares))


def _publish(project: Project, scored: dict[str, pl.DataFrame], main: str, folder: Path, run: Run) -> None:
    """Write and log the tables of all of `scored`, and the plots and metrics of its entry `main`."""
    from atomsense.pipeline.report.plots import named_steps, write_plots

    slices = project.params.slices
    atoms = scored[main].filter(view="as given")
    write_tables(scored, slices, folder / "tables")
    write_plots(atoms, main, folder / "plots")
    run.files(folder / "tables", "tables")
    run.files(folder / "plots")  # the UI shows only top-level files side by side
    metrics: dict[str, Any] = {"atoms": len(atoms)}
    answers = by_answer(atoms).drop("atoms").rows_by_key("answer", named=True, unique=True)
    for method, figures in [*answers.items(), *headline(scored[main], slices).items()]:
        metrics |= {f"{figure}/{method}": value for figure, value in figures.items()}
    if has_baselines(atoms):
        for step, coverage, accuracy in named_steps(atoms).select("step", "coverage", "accuracy").rows():
            metrics |= {f"step_coverage/{step}": coverage, f"step_accuracy/{step}": accuracy}
        for delta, coverage, accuracy in by_delta(atoms).select("delta", "coverage", "accuracy").rows():
            run.metrics({"delta": {"coverage": coverage, "accuracy": accuracy}}, step=delta)
    run.metrics(metrics)
