"""Expectations, as the pipeline runs them: tracked, with Data Docs."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from atomsense.errors import InputError
from atomsense.pipeline.checks.data_docs import Checked, write_index, write_page
from atomsense.pipeline.checks.findings import BLOCKING, FAILED, WARNING, Finding
from atomsense.pipeline.report import pages
from atomsense.pipeline.stages.project import PAIRS, REPORTS, Project, findings_of
from atomsense.pipeline.tracking.runs import QUALITY, provenance, tracked
from atomsense.runtime.storage import read_json, write_json

if TYPE_CHECKING:
    from atomsense.pipeline.checks.expectations import Suite

INDEX = REPORTS / "data_docs/index.html"
TITLES = {
    "releases": "Release {}",
    "embeddings": "Embeddings of {}",
    "predictions": "Predictions on {}",
    "senses": "Concept graph and sense {}",
}


def validate(project: Project, name: str) -> None:
    from atomsense.pipeline.checks.suites import release_suites

    release = project.release(name)
    check("releases", name, release.digest, release_suites(release, project.predecessor(name), project.params.quality))


def check(subject: str, name: str, digest: str, suites: list["Suite"]) -> None:
    """The findings are written and logged also when a failure stops the run."""
    from atomsense.pipeline.checks.running import enforce, run_suites

    (findings_file, data_docs), title = _places(subject, name), TITLES[subject].format(name)
    with tracked(QUALITY, f"{name} {subject}", {"release": name, "hash": digest}) as run:
        findings = run_suites(suites)
        write_json(findings_file, [asdict(finding) for finding in findings])
        write_page(title, findings, data_docs, Path(os.path.relpath(INDEX, data_docs)).as_posix())
        write_index(all_checked(sorted(path.stem for path in REPORTS.glob("checks/releases/*.json"))), INDEX)
        counts = Counter(finding.status for finding in findings)
        run.metrics({"expectations": len(findings), "failures": counts[FAILED], "warnings": counts[WARNING]})
        run.metrics({"blocking": counts[BLOCKING]})
        run.files(data_docs, "data_docs")
        if counts[FAILED]:  # the last run's page must not go on saying "ready to promote"
            pages.write(REPORTS / "release.html", "stopped.html", checked=Checked(title, "", findings), **provenance())
        enforce(findings, data_docs / "index.html")


def read_findings(subject: str, name: str) -> list[Finding]:
    findings_file, _ = _places(subject, name)
    return [Finding(**finding) for finding in read_json(findings_file)] if findings_file.exists() else []


def required_findings(subject: str, name: str) -> list[Finding]:
    """For an evaluation record, in which checks that are missing would pass for checks that found nothing."""
    findings_file, _ = _places(subject, name)
    if not findings_file.exists():
        raise InputError(f"{findings_file}: is missing, so the model cannot be judged. Run `dvc repro`.")
    return read_findings(subject, name)


def all_checked(releases: Sequence[str], senses: bool = True) -> list[Checked]:
    """What has been checked so far, the last of the releases first."""
    things = [(subject, name) for name in reversed(releases) for subject in ("releases", "embeddings", "predictions")]
    found = []
    if senses:
        things.append(("senses", "benchmarks"))
    for subject, name in things:
        if findings := read_findings(subject, name):
            page = _places(subject, name)[1].relative_to(REPORTS) / "index.html"
            found.append(Checked(TITLES[subject].format(name), page.as_posix(), findings))
    return found


def _places(subject: str, name: str) -> tuple[Path, Path]:
    """The file of the findings, and the folder of their page."""
    if subject == "predictions":
        return PAIRS / name / "checks.json", PAIRS / name / "data_docs"
    return findings_of(subject, name), REPORTS / "data_docs" / subject / name
