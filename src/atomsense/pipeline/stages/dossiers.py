"""Gather each model's dossier from the pipeline's outputs."""

from pathlib import Path

import polars as pl

from atomsense.formats.documents import read_documents
from atomsense.formats.headers import FIELDS
from atomsense.groups.evaluation import is_right
from atomsense.groups.methods import DEFAULT_METHOD
from atomsense.groups.paper.calibration import KNOWN_SOURCE
from atomsense.groups.study import Study
from atomsense.pipeline.promotion.dossier import Dossier
from atomsense.pipeline.stages.project import findings_of
from atomsense.runtime.storage import read_json
from atomsense.senses.evaluation import answerable
from atomsense.senses.index import Index


def group_dossier(study: Study, name: str, stand_in: str | None) -> Dossier:
    def cases(atoms: pl.DataFrame, *more: str) -> pl.DataFrame:
        return atoms.select(*FIELDS, "concept", "group", *more, id="aui", truth="group")

    atoms, outcomes = study.atoms(name), study.validation(name)
    # Which sources are held out whole is a matter of luck, and says nothing of how the refit went.
    held_out = outcomes.filter(pl.col("context") >= KNOWN_SOURCE, view="as given").select(
        "aui", right=is_right(DEFAULT_METHOD), confidence=f"{DEFAULT_METHOD} confidence"
    )
    validation = cases(atoms.join(held_out, on="aui", maintain_order="left"), "right", "confidence")
    return Dossier(
        checks=read_json(findings_of("releases", name)) + read_json(findings_of("embeddings", name)),
        trained_on=atoms["aui"],
        cases=cases(study.test_atoms(name)),
        cases_name=f"the new atoms of {name}",
        examples=validation if len(validation) else cases(atoms),
        stand_in=stand_in,
        validation=validation,
    )


def sense_dossier(release: str, index: Index, instances: pl.DataFrame, corpus: Path) -> Dossier:
    learnt_from = {document.id for document in read_documents(corpus, by_line=True)} - set(instances["document"])
    cases = answerable(instances.filter(part="reporting"), index).select(
        "text", "start", "end", "candidates", id="document", truth="gold", concept="gold"
    )
    names = index.concepts.select(text="name", start=0, end=pl.col("name").str.len_chars(), truth="concept")
    return Dossier(
        checks=read_json(findings_of("releases", release)) + read_json(findings_of("senses", "benchmarks")),
        trained_on=pl.Series(sorted(learnt_from), dtype=pl.String),
        cases=cases.join(index.concepts.select("concept", "group"), on="concept", maintain_order="left"),
        cases_name="the reporting instances of the sense benchmarks",
        examples=cases if len(cases) else names,
    )
