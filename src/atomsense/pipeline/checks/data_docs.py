"""Data Docs: a page for each thing that was checked, and one index.

Great Expectations' own pages call a warning "Failed" and load scripts from the web, so these show its results instead.
"""

from dataclasses import dataclass
from pathlib import Path

from atomsense.pipeline.checks.findings import WORST_FIRST, Finding, tally, worst_status
from atomsense.pipeline.report import pages
from atomsense.runtime.staging import staged


@dataclass(frozen=True)
class Checked:
    """One thing that was checked. `page` is relative to the folder of the reports."""

    title: str
    page: str
    findings: list[Finding]

    @property
    def status(self) -> str:
        return worst_status(self.findings)

    @property
    def tally(self) -> str:
        return tally(self.findings)


def write_page(title: str, findings: list[Finding], folder: Path, index: str | None = None) -> None:
    """`index` is the address of the index, as seen from `folder`."""
    ordered = sorted(findings, key=lambda finding: WORST_FIRST.index(finding.status))
    with staged(folder) as draft:
        draft.mkdir()
        pages.write(draft / "index.html", "checks.html", checked=Checked(title, "", ordered), index=index)


def write_index(checked: list[Checked], page: Path) -> None:
    pages.write(page, "checks_index.html", all_checked=checked)
