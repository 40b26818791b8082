"""What the gates found."""

from dataclasses import dataclass, field
from typing import Any

ARTIFACT = "artifact"
PASSED, FAILED, NOT_MEASURED = "passed", "failed", "not measured"


@dataclass(frozen=True)
class Gate:
    name: str
    status: str
    figure: str
    needed: str = ""
    advice: str = ""  # the likely cause of a refusal, and the next step
    refuses: bool = False

    @classmethod
    def measured(cls, name: str, passed: bool, figure: str, needed: str, advice: str) -> "Gate":
        return cls(name, PASSED, figure, needed) if passed else cls(name, FAILED, figure, needed, advice, True)

    @classmethod
    def not_measured(cls, name: str, why: str, advice: str = "") -> "Gate":
        """With `advice`, no promotion can do without this gate."""
        return cls(name, NOT_MEASURED, why, "", advice, bool(advice))


@dataclass(frozen=True)
class Changes:
    """The answers of one kind that differ from the champion's."""

    kind: str
    cases: int
    changed: int
    better: int
    worse: int
    examples: list[dict[str, Any]]  # shown, truth, before, answer, right
    names: dict[str, str]  # of the concepts in the examples

    def __str__(self) -> str:
        counts = f": {self.better:,} become right and {self.worse:,} wrong" if self.changed else ""
        return f"{self.changed:,} of {self.cases:,} {self.kind} would change ({self.changed / self.cases:.1%}){counts}."


@dataclass(frozen=True)
class Verdict:
    model: str
    candidate: str
    gates: list[Gate]
    compared: str
    changes: list[Changes] = field(default_factory=list)

    @property
    def refusals(self) -> list[Gate]:
        return [gate for gate in self.gates if gate.refuses]

    @property
    def passed(self) -> bool:
        return not self.refusals

    @property
    def advice(self) -> list[str]:
        return list(dict.fromkeys(gate.advice for gate in self.refusals))
