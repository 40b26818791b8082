"""The page that a lead decides from."""

import polars as pl

from atomsense.pipeline.promotion.champion import assess
from atomsense.pipeline.report.release import Contents, render
from atomsense.pipeline.stages import results, senses
from atomsense.pipeline.stages.project import PAIRS, REGISTERED, REPORTS, STUDIES, SUGGESTIONS, Project, findings_of
from atomsense.pipeline.stages.registration import registered_version
from atomsense.pipeline.tracking.runs import REPORTING, tracked
from atomsense.runtime.kinds import GROUPS_MODEL, SENSES_MODEL
from atomsense.runtime.storage import read_json, staged

PAGE = REPORTS / "release.html"


def release_report(project: Project) -> None:
    study, name = project.study, project.study.newest
    receipts = {GROUPS_MODEL: read_json(REGISTERED / f"{name}.json"), SENSES_MODEL: read_json(senses.RECEIPT)}
    numbers = {model: int(registered_version(model, receipt).version) for model, receipt in receipts.items()}
    verdicts = [assess(model, number, project.params.gates)[0] for model, number in numbers.items()]

    files = {
        f"{label} {release}": findings_of(subject, release)
        for release in study.releases
        for subject, label in (("releases", "release"), ("embeddings", "embeddings of"))
    }
    files |= {f"predictions on {release}": PAIRS / release / "checks.json" for release in study.releases}
    files["graph and benchmarks"] = findings_of("senses", "benchmarks")
    mixes = {release: study.release(release).atoms() for release in list(study.releases)[-2:]}
    if earlier := project.predecessor(name):
        mixes[f"new in {name}"] = study.release(name).new_since(earlier)
    methods = pl.read_csv(senses.RESULTS / "tables/by_method.csv", raise_if_empty=False)
    suggested = [SUGGESTIONS / release / "methods.csv" for release in study.releases]
    contents = Contents(
        release=name,
        sample=project.params.sample,
        encoders=receipts[GROUPS_MODEL]["encoders"],
        verdicts=verdicts,
        scored=results.pair_predictions(study) or results.validation_predictions(study),
        slices=project.params.slices,
        suggestions=next((pl.read_csv(file).to_dicts() for file in reversed(suggested) if file.exists()), []),
        studies={asked: pl.read_csv(STUDIES / asked / "figures.csv") for asked in project.params.studies},
        senses=methods.filter(part="reporting").sort("benchmark", -pl.col("accuracy"), "method")
        if len(methods)
        else methods,
        findings={label: read_json(file) for label, file in files.items() if file.exists()},
        mixes={label: atoms.select("group").drop_nulls().collect().to_series() for label, atoms in mixes.items()},
    )
    with staged(PAGE) as draft:
        draft.write_text(render(contents), "utf-8")
    with tracked(REPORTING, f"report {name}", {"release": name, "versions": numbers}) as run:
        run.metrics({"ready": {verdict.model: verdict.passed for verdict in verdicts}})
        run.file(PAGE)
