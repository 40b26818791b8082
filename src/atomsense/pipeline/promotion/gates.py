"""The gates, and the verdict that they add up to."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from atomsense.errors import InputError
from atomsense.learning.metrics import calibration_error
from atomsense.pipeline.promotion.comparison import compare
from atomsense.pipeline.promotion.dossier import Entry, inputs
from atomsense.pipeline.promotion.settings import Gates
from atomsense.pipeline.tracking import replay
from atomsense.pipeline.tracking.store import tracking_uri
from atomsense.runtime.kinds import GROUPS_MODEL

ARTIFACT = "artifact"
# Another processor rounds differently, which can move an answer that lies on the edge of a bin.
MIN_REPRODUCED, CONFIDENCE_TOLERANCE = 0.95, 0.02

Outcome = tuple[bool, str, str]  # passed, the figure, and what is needed


@dataclass(frozen=True)
class Gate:
    name: str
    passed: bool
    figure: str
    needed: str


@dataclass(frozen=True)
class Verdict:
    model: str
    candidate: str
    gates: list[Gate]
    compared: str

    @property
    def passed(self) -> bool:
        return all(gate.passed for gate in self.gates)


def judge(candidate: Entry, champion: Entry | None, limits: Gates) -> Verdict:
    trial = _Trial(candidate, champion, limits)
    tests: dict[str, Callable[[], Outcome]] = {"data": trial.data, "accuracy": trial.accuracy}
    if candidate.version.name == GROUPS_MODEL:
        tests["own validation"] = trial.validation
    tests |= {"calibration": trial.calibration, "against champion": trial.comparison, ARTIFACT: trial.artifact}
    gates = []
    for name, test in tests.items():
        try:
            gates.append(Gate(name, *test()))
        except (InputError, OSError) as error:
            gates.append(Gate(name, False, f"cannot be measured: {error}", ""))
    return Verdict(candidate.version.name, str(candidate), gates, " ".join(trial.notes))


class _Trial:
    def __init__(self, candidate: Entry, champion: Entry | None, limits: Gates) -> None:
        self.candidate, self.champion, self.limits = candidate, champion, limits
        is_groups = candidate.version.name == GROUPS_MODEL
        self.target = limits.min_group_accuracy if is_groups else limits.min_sense_accuracy
        self.notes: list[str] = []
        self._scores: dict[tuple[int, int], pl.DataFrame] = {}

    def data(self) -> Outcome:
        checks = self.candidate.record["checks"]
        unmet = [check["hard"] for check in checks if not check["passed"]]
        figure = f"{len(checks)} expectations: {unmet.count(True)} failed, {unmet.count(False)} warned"
        return bool(checks) and not any(unmet), figure, "none failed"

    def accuracy(self) -> Outcome:
        return self._on_target(self._tested)

    def validation(self) -> Outcome:
        """The recipe on this release's own held-out atoms, and the refitted model itself on some of them."""
        passed, figure, needed = self._on_target(self._validated(self.candidate))
        refit = self.candidate.table("probe")["right"].to_numpy().mean()
        return passed and bool(refit >= self.target), f"{figure}; the refit itself {refit:.1%}", needed

    def calibration(self) -> Outcome:
        error = calibration_error(self._tested["confidence"], self._tested["right"])
        limit = self.limits.max_calibration_error
        return error <= limit, f"error {error:.4f}", f"at most {limit:g}"

    def comparison(self) -> Outcome:
        if self.champion is None:
            self.notes.append("There is no champion to compare with.")
            return True, "no champion", ""
        if self.champion.number == self.candidate.number:
            self.notes.append("It is the champion.")
            return True, "it is the champion", ""
        table = compare(*self._side_by_side(self.champion), self.limits)
        if table.is_empty():
            raise InputError("there is no case that neither model was trained on")
        line = pl.format(
            "{} {}% against {}% (p {})",
            "group",
            *((100 * pl.col(side)).round(2) for side in ("candidate", "champion")),
            pl.col("p").round_sig_figs(2),
        )
        shown = table.filter(pl.col("worse") | (pl.int_range(pl.len()) == 0)).select(line.str.join("; ")).item()
        figure = f"{shown}; {table['cases'][0]:,} cases, {len(table) - 1} groups tested"
        return (
            not table["worse"].any(),
            figure,
            f"no drop of {self.limits.min_drop:.1%} at p < {self.limits.significance:g}",
        )

    def artifact(self) -> Outcome:
        probe = self.candidate.table("probe")
        with tempfile.TemporaryDirectory() as folder:
            rows = Path(folder, "rows.parquet")
            inputs(probe).write_parquet(rows)
            command = [sys.executable, "-P", replay.__file__, tracking_uri(), self.candidate.uri, str(rows)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                return False, f"does not load: {done.stderr.strip().rpartition(chr(10))[2][:200]}", "loads"
            answers = pl.read_parquet(rows)
        close = (answers["confidence"].fill_null(0) - probe["confidence"]).abs() <= CONFIDENCE_TOLERANCE
        same = int((answers.to_series().eq_missing(probe["answer"]) & close).sum())
        figure = f"loads in a new process; {same} of {len(probe)} stored answers reproduced"
        return same >= MIN_REPRODUCED * len(probe), figure, f"at least {MIN_REPRODUCED:.0%}"

    def _on_target(self, scores: pl.DataFrame) -> Outcome:
        accuracy = float(scores["right"].to_numpy().mean())
        return accuracy >= self.target, f"{accuracy:.2%} of {len(scores):,}", f"at least {100 * self.target:g}%"

    @cached_property
    def _tested(self) -> pl.DataFrame:
        candidate = self.candidate
        judged = candidate.judged_through(candidate.table("cases"))
        if judged is None:
            scores = self._validated(candidate)
            self.notes.append("With no earlier release to test on, it was judged on its own validation split.")
            return scores
        through = "" if judged is candidate else f" through its recipe's {judged}"
        self.notes.append(f"It was judged{through} on {candidate.record['cases_name']}.")
        return self._score(judged, candidate)

    def _side_by_side(self, champion: Entry) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Both models' answers to the newest test set that both, or their stand-ins, can be judged on."""
        for owner in (self.candidate, champion):
            ours, theirs = (side.judged_through(owner.table("cases")) for side in (self.candidate, champion))
            if ours and theirs:
                compared = (
                    f"{ours} was compared with {theirs} on those of {owner.record['cases_name']} "
                    "that neither was trained on"
                )
                unchanged = f"both are judged through {ours}, so the recipe is unchanged"
                self.notes.append(
                    f"The champion is {champion}; {unchanged if ours.number == theirs.number else compared}."
                )
                return self._score(ours, owner), self._score(theirs, owner)
        self.notes.append(f"It was compared with the champion, {champion}, on the atoms that both recipes held out.")
        ours_held, theirs_held = (self._validated(side).with_columns(case="id") for side in (self.candidate, champion))
        return ours_held, theirs_held

    def _score(self, model: Entry, owner: Entry) -> pl.DataFrame:
        if (key := (model.number, owner.number)) not in self._scores:
            self._scores[key] = model.score(owner)
        return self._scores[key]

    @staticmethod
    def _validated(entry: Entry) -> pl.DataFrame:
        if (validation := entry.table("validation")).is_empty():
            raise InputError(f"{entry} has no labelled cases that it was not trained on")
        return validation
