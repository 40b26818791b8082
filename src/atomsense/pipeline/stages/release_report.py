"""The tables, plots and metrics of the whole run, and the page that a lead decides from."""

from pathlib import Path
from typing import Any

import polars as pl

from atomsense.learning.splits import new_atoms
from atomsense.pipeline.checks.data_docs import write_index
from atomsense.pipeline.promotion.champion import assess
from atomsense.pipeline.report import pages
from atomsense.pipeline.report.plots import write_empty_plots
from atomsense.pipeline.report.release import Judged, group_results
from atomsense.pipeline.report.standing import PAGE
from atomsense.pipeline.stages.checks import INDEX, all_checked
from atomsense.pipeline.stages.project import REPORTS, STUDIES, SUGGESTIONS, Project
from atomsense.pipeline.stages.registration import SENSES_RECEIPT, receipt_of, registered
from atomsense.pipeline.stages.results import summarise
from atomsense.pipeline.tracking import registry
from atomsense.pipeline.tracking.runs import REPORTING, provenance, tracked
from atomsense.runtime.kinds import GROUPS_MODEL, SENSES_MODEL


def report(project: Project) -> None:
    params = project.params
    name = project.newest
    release = project.release(project.newest)
    for folder in ("tables", "metrics"):
        (REPORTS / folder).mkdir(parents=True, exist_ok=True)
    write_empty_plots(REPORTS / "plots")
    scored = summarise(project) if params.groups.enabled else {}
    receipts = {GROUPS_MODEL: receipt_of(name)} if params.groups.enabled else {}
    receipts |= {SENSES_MODEL: SENSES_RECEIPT} if params.senses.enabled else {}
    judged = {model: _judged(project, model, receipt) for model, receipt in receipts.items()}
    checked = all_checked(project.names, params.senses.enabled)
    write_index(checked, INDEX)
    pages.write(
        Path(PAGE),
        "release.html",
        **provenance(),
        release=name,
        params=params,
        rule_made_labels=release.manifest.get("rule_made_labels", False),
        source_names=dict(release.atoms().select("source", "source_name").unique("source").collect().rows()),
        judged=judged,
        groups=group_results(scored, params.slices, _population(project, list(scored)[-1])) if scored else None,
        suggestions=[row for pair in reversed(project.names) for row in _rows(SUGGESTIONS / pair / "methods.csv")],
        senses=_sense_methods() if params.senses.enabled else [],
        concept_names=_concept_names(project, judged),
        studies={asked: _rows(STUDIES / asked / "figures.csv") for asked in params.studies},
        mixes=_mixes(project),
        checked=checked,
    )
    versions = {model: found.standing["number"] for model, found in judged.items()}
    with tracked(REPORTING, f"report {name}", {"release": name, "versions": versions}) as run:
        run.metrics({"ready": {model: found.verdict.passed for model, found in judged.items()}})
        run.file(Path(PAGE))
    registry.remember_all()


def _judged(project: Project, model: str, receipt: Path) -> Judged:
    verdict, version, _ = assess(model, int(registered(model, receipt).version), project.params.gates)
    return Judged.of(version, verdict)


def _population(project: Project, pair: str) -> int | None:
    """The number of new atoms that a pair's were sampled from. Validation atoms come from no pair."""
    previous, _, name = pair.partition(" -> ")
    return len(new_atoms(project.release(name), project.release(previous))) if name else None


def _rows(table: Path) -> list[dict[str, Any]]:
    return pl.read_csv(table, raise_if_empty=False).to_dicts() if table.exists() else []


def _sense_methods() -> list[dict[str, Any]]:
    rows = (row for row in _rows(REPORTS / "senses/tables/by_method.csv") if row["part"] == "reporting")
    return sorted(rows, key=lambda row: (row["benchmark"], -row["accuracy"], row["method"]))


def _concept_names(project: Project, judged: dict[str, Judged]) -> dict[str, str]:
    """For the concepts in the page's examples."""
    examples = [row for found in judged.values() for part in found.weakest for row in part["examples"]]
    wanted = [concept for row in examples for concept in (row["answer"], *row["truth"]) if concept]
    atoms = project.release(project.newest).atoms().filter(pl.col("concept").is_in(wanted))
    return dict(atoms.sort("preferred", "aui").select("concept", "name").collect().rows())


def _mixes(project: Project) -> dict[str, dict[str, float]]:
    """The share of each group in the last two releases, and in what the newest added."""
    if (earlier := project.predecessor(project.newest)) is None:
        return {}
    sets = {name: project.release(name).atoms() for name in project.names[-2:]}
    sets[f"new in {project.newest}"] = project.release(project.newest).new_since(earlier)
    groups = {label: atoms.select("group").drop_nulls().collect().to_series() for label, atoms in sets.items()}
    return {label: dict(own.value_counts(normalize=True).rows()) for label, own in groups.items() if len(own)}
