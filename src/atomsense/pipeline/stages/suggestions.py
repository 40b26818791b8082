"""Teach each release's concept scorer, and test its predecessor's from the registry."""

from dataclasses import asdict

import polars as pl

from atomsense.formats.results import write_results
from atomsense.pipeline.stages.project import PAIRS, REGISTERED, SUGGESTIONS, Project
from atomsense.runtime.kinds import GROUPS_MODEL
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import read_json, write_json


def scorer(project: Project, name: str) -> None:
    from atomsense.concepts.training import fit_scorer

    fit_scorer(project.study, name)


def evaluate_suggest(project: Project, name: str) -> None:
    study, folder, predictions = project.study, SUGGESTIONS / name, PAIRS / name / "predictions.parquet"
    write_json(folder / "pair.json", {"previous": (previous := study.previous(name))})
    if previous is None or not predictions.exists():
        return

    from atomsense.api import locate
    from atomsense.concepts.evaluation import summarise
    from atomsense.concepts.model import EditorModel
    from atomsense.pipeline.stages.registration import registered_version
    from atomsense.pipeline.tracking import registry
    from atomsense.pipeline.tracking.runs import SUGGESTING, tracked

    uri = registry.uri_of(registered_version(GROUPS_MODEL, read_json(REGISTERED / f"{previous}.json")))
    model = EditorModel(locate(uri), study.embeddings(name))
    chances = pl.read_parquet(predictions).filter(view="as given").select("aui", "chances")
    atoms = study.test_atoms(name).join(chances, on="aui", maintain_order="left")
    found = model.concept_outcomes(atoms, study.release(name), study.release(previous))
    found.write_parquet(folder / "answers.parquet")

    pair, figures = f"{previous} -> {name}", pl.DataFrame(summarise(found))
    write_results([figures.select(pl.lit(pair).alias("pair"), pl.all())], folder / "methods.csv", "csv")
    described = {"model": uri, "test_release": name, "by_transformer": model.scorer.by_transformer}
    with tracked(SUGGESTING, pair, described | asdict(study.sampling)) as run:
        run.metrics(figures.rows_by_key("method", named=True, unique=True))
        run.file(folder / "methods.csv")
    notice(
        f"{pair}: " + ", ".join(f"{name} {share:.2%}" for name, share in figures.select("method", "accuracy").rows())
    )
