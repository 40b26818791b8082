"""The studies that run only when `studies` in params.yaml asks for them."""

from pathlib import Path

import polars as pl

from atomsense.formats.results import write_results
from atomsense.groups.methods import AUDIT_CONFIDENCE
from atomsense.learning.splits import training_atoms
from atomsense.learning.terms import viewed
from atomsense.pipeline.stages.project import STUDIES, Project, leave_empty

FEWEST_IN_SLICE = 1_000  # concepts; fewer get too few planted errors to count


def studies(project: Project) -> None:
    if not project.params.studies:
        return leave_empty(STUDIES)
    from atomsense.pipeline.tracking.runs import STUDY_RUNS, tracked

    for name in project.params.studies:
        release, figures = {"ablation": _ablation, "audit": _audit}[name](project, STUDIES / name)
        table = figures.select(pl.lit(release).alias("release"), pl.all())
        write_results([table], STUDIES / name / "figures.csv", "csv")
        with tracked(STUDY_RUNS, f"{name} {release}", {"release": release, "sample": project.params.sample}) as run:
            run.metrics(figures.rows_by_key(figures.columns[0], named=True, unique=True))
            run.files(STUDIES / name)


def _ablation(project: Project, _: Path) -> tuple[str, pl.DataFrame]:
    """On the earliest release, since choices made here must not see a test set."""
    from atomsense.groups.fused.ablation import ablate
    from atomsense.groups.fused.fit import held_out_examples, prepared
    from atomsense.pipeline.stages.groups import inputs_of

    inputs = inputs_of(project, project.earliest)
    settings = project.params.for_groups
    atoms = training_atoms(inputs.release)
    sampling = settings.sampling
    fold = inputs.first_fold(atoms, settings)
    holdout = fold.hidden, inputs.fused_encoders(fold.names, settings)
    examples = held_out_examples(prepared(atoms, sampling)[0], holdout, settings.fused, sampling)
    return inputs.name, ablate(examples, settings.fused.ranker, sampling)


def _audit(project: Project, folder: Path) -> tuple[str, pl.DataFrame]:
    from atomsense.groups.audit import audited_atoms, proposals_for, suspects
    from atomsense.groups.label_noise import label_noise_test, plant

    name, seed = project.newest, project.params.seed
    atoms = audited_atoms(project.release(name))
    proposals = proposals_for(atoms, seed)
    write_results([suspects(atoms, proposals, AUDIT_CONFIDENCE)], folder / "suspects.xlsx", "xlsx")
    sets = {"all": atoms}
    bare = viewed(atoms, "no hierarchy").with_columns(view=pl.lit("no hierarchy"))
    for label, definition in project.params.slices.items():
        if (own := definition.of(bare))["concept"].n_unique() >= FEWEST_IN_SLICE:
            sets[f"{label} without hierarchy"] = own
    planted = plant(proposals, seed)
    rows = [{"concepts": label} | label_noise_test(own, planted, seed) for label, own in sets.items()]
    return name, pl.DataFrame(rows)
