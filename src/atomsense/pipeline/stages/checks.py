"""Expectations, as the pipeline runs them: tracked, with Data Docs."""

from dataclasses import asdict
from pathlib import Path

from atomsense.pipeline.checks.running import enforce, run_suites
from atomsense.pipeline.checks.suites import Suite, release_suites
from atomsense.pipeline.stages.project import REPORTS, Project, findings_of
from atomsense.pipeline.tracking.runs import QUALITY, tracked
from atomsense.runtime.storage import write_json


def validate(project: Project, name: str) -> None:
    release = project.study.release(name)
    check("releases", name, release.digest, release_suites(release, project.predecessor(name), project.params.quality))


def check(subject: str, name: str, digest: str, suites: list[Suite], folder: Path | None = None) -> None:
    """Findings and Data Docs go to `folder` if there is one. They are logged also when a failure stops the run."""
    findings_file = folder / "checks.json" if folder else findings_of(subject, name)
    data_docs = folder / "data_docs" if folder else REPORTS / "data_docs" / subject / name
    with tracked(QUALITY, f"{subject} {name}", {"release": name, "hash": digest}) as run:
        findings = run_suites(suites, data_docs)
        unmet = [finding.hard for finding in findings if not finding.passed]
        run.metrics({"expectations": len(findings), "failures": unmet.count(True), "warnings": unmet.count(False)})
        run.files(data_docs, "data_docs")
        enforce(findings, data_docs / "index.html")
    write_json(findings_file, [asdict(finding) for finding in findings])
