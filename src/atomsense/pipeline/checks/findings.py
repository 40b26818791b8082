"""What a check found. Reports and gates read these without importing Great Expectations."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

PASSED, WARNING, BLOCKING, FAILED = "passed", "warning", "blocks promotion", "failed"
WORST_FIRST = (FAILED, BLOCKING, WARNING, PASSED)


@dataclass(frozen=True)
class Finding:
    suite: str
    expectation: str
    description: str
    passed: bool
    hard: bool  # if it is not met, the work stops
    observed: str
    rows: list[dict[str, Any]]
    blocking: bool = False  # if it is not met, models are trained, but not promoted
    limit: str = ""

    @property
    def status(self) -> str:
        return PASSED if self.passed else FAILED if self.hard else BLOCKING if self.blocking else WARNING

    @property
    def examples(self) -> list[str]:
        return [", ".join(f"{key}={value!r:.100}" for key, value in row.items()) for row in self.rows]

    def __str__(self) -> str:
        found = f"{self.suite}: {self.description} ({self.expectation}); found {self.observed}, limit {self.limit}"
        return "\n    ".join([found, *self.examples])


def worst_status(findings: Iterable[Finding]) -> str:
    return min((finding.status for finding in findings), key=WORST_FIRST.index, default=PASSED)


def tally(findings: Iterable[Finding]) -> str:
    """For example, `1 warning, 9 passed`."""
    counts = Counter(finding.status for finding in findings)
    plural = {WARNING: "warnings", BLOCKING: "block promotion"}
    return ", ".join(
        f"{counts[status]} {plural.get(status, status) if counts[status] > 1 else status}"
        for status in WORST_FIRST
        if counts[status]
    )
