"""The studies that run only when `studies` in params.yaml asks for them."""

from pathlib import Path

import polars as pl

from atomsense.formats.results import write_results
from atomsense.groups.audit import audited_atoms, second_opinions, suspects
from atomsense.groups.audit_drill import drill, plant
from atomsense.groups.fused.ablation import ablate
from atomsense.groups.methods import AUDIT_CONFIDENCE
from atomsense.learning.terms import viewed
from atomsense.pipeline.stages.project import STUDIES, Project
from atomsense.pipeline.tracking.runs import STUDY_RUNS, tracked

FEWEST_IN_SLICE = 1_000  # concepts; fewer get too few planted errors to count


def study(project: Project, name: str) -> None:
    release, figures = {"ablation": _ablation, "audit": _audit}[name](project, STUDIES / name)
    write_results([figures.select(pl.lit(release).alias("release"), pl.all())], STUDIES / name / "figures.csv", "csv")
    with tracked(STUDY_RUNS, f"{name} {release}", {"release": release, "sample": project.params.sample}) as run:
        run.metrics(figures.rows_by_key(figures.columns[0], named=True, unique=True))
        run.files(STUDIES / name)


def _ablation(project: Project, _: Path) -> tuple[str, pl.DataFrame]:
    """On the release before the newest, since choices made here must not see the last test set."""
    study = project.study
    name = study.previous(study.newest) or study.newest
    return name, ablate(study.fusion_training(name).lessons[0], study.sampling)


def _audit(project: Project, folder: Path) -> tuple[str, pl.DataFrame]:
    name, seed = project.study.newest, project.params.seed
    atoms = audited_atoms(project.study.release(name))
    opinions = second_opinions(atoms, seed)
    write_results([suspects(atoms, opinions, AUDIT_CONFIDENCE)], folder / "suspects.xlsx", "xlsx")
    sets = {"all": atoms}
    for source in sorted({definition.source.upper() for definition in project.params.slices.values()}):
        if (own := atoms.filter(source=source))["concept"].n_unique() >= FEWEST_IN_SLICE:
            sets[f"{source} without hierarchy"] = viewed(own, "no hierarchy")
    planted = plant(opinions, seed)
    return name, pl.DataFrame([{"concepts": label} | drill(rows, planted, seed) for label, rows in sets.items()])
