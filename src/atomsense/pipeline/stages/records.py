"""Gather each model's evaluation record from the pipeline's outputs."""

from pathlib import Path

import polars as pl

from atomsense.formats.headers import FIELDS
from atomsense.pipeline.checks.findings import Finding
from atomsense.pipeline.promotion.inventory import Earlier, inventory_of, losses, sizes
from atomsense.pipeline.promotion.record import Record
from atomsense.pipeline.promotion.scoring import CONCEPTS, FLAGS, GROUPS, MENTIONS, SENSES, TYPES
from atomsense.pipeline.stages.project import Project
from atomsense.text.draws import draw

MOST_ATOMS = 20_000


def group_record(project: Project, name: str, checks: list[Finding]) -> Record:
    from atomsense.concepts.evaluation import withheld_cases
    from atomsense.learning.splits import training_atoms, withheld

    release = project.release(name)
    earlier = project.predecessor(name)
    atoms = training_atoms(release)
    is_withheld = withheld(atoms["concept"])
    cases = atoms.filter(is_withheld)
    # Whole concepts, and for a larger release a subset of those that a smaller one gives.
    cases = cases.filter(draw(cases["concept"], 0, "gates") * len(cases) < MOST_ATOMS)
    known = earlier.all_auis().join(cases.lazy(), on="aui", how="semi").collect() if earlier else cases
    cases = cases.select("aui", *FIELDS, "concept", "group", "types", new=~pl.col("aui").is_in(known["aui"].implode()))
    terms, vocabulary = withheld_cases(release)
    held = inventory_of(release)
    of_release = f"atoms of the concepts withheld from {name}"
    return Record(
        checks=checks,
        trained_on=atoms["aui"].filter(~is_withheld),
        cases={"atoms": cases, "terms": terms, "vocabulary": vocabulary},
        test_sets={GROUPS: of_release, TYPES: of_release, CONCEPTS: f"bare names of the concepts withheld from {name}"},
        examples=atoms,
        inventory=held,
        earlier=_earlier(project, name, held),
    )


def sense_record(project: Project, folder: Path, instances: Path, mentions: Path, checks: list[Finding]) -> Record:
    from atomsense.assertions.checks import check_cases
    from atomsense.senses.evaluation import answerable
    from atomsense.senses.model import SenseModel

    model = SenseModel(folder)
    concepts = model.index.concepts
    senses = answerable(pl.read_parquet(instances).filter(part="reporting"), model.index)
    senses = senses.join(concepts.select("group", gold="concept"), on="gold", maintain_order="left")
    names = concepts.select(text="name", start=0, end=pl.col("name").str.len_chars())
    held = inventory_of(project.release(project.newest))
    return Record(
        checks=checks,
        trained_on=model.learnt_from(),
        cases={SENSES: senses, MENTIONS: pl.read_parquet(mentions), FLAGS: check_cases()},
        test_sets={
            SENSES: "reporting instances of the sense benchmarks",
            MENTIONS: "acronyms in withheld documents, without their definitions",
            FLAGS: "spans in model-written, model-labelled sentences",
        },
        examples=senses if len(senses) else names,
        inventory=held,
        earlier=_earlier(project, project.newest, held),
    )


def releases_before(project: Project, name: str) -> list[str]:
    return project.names[: project.names.index(name)]


def _earlier(project: Project, name: str, held: pl.DataFrame) -> list[Earlier]:
    found = []
    for release in releases_before(project, name):
        before = inventory_of(project.release(release))
        found.append(Earlier(release, sizes(before), losses(before, held)))
    return found
