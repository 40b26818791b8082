"""The gates. Each looks at the very weights that would serve, on cases that they never saw."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import polars as pl

from atomsense.errors import InputError
from atomsense.pipeline.checks.findings import BLOCKING, FAILED, Finding, tally
from atomsense.pipeline.promotion.artifact import artifact_gate, champion_gate, repair, without_champion
from atomsense.pipeline.promotion.comparison import Comparison
from atomsense.pipeline.promotion.figures import calibration_noise, figures, weakest
from atomsense.pipeline.promotion.floors import floor_gate
from atomsense.pipeline.promotion.losses import losses_gate
from atomsense.pipeline.promotion.record import Version
from atomsense.pipeline.promotion.scoring import FLAGS, GROUPS, KINDS, SENSES
from atomsense.pipeline.promotion.settings import Gates
from atomsense.pipeline.promotion.verdict import ARTIFACT, Gate, Verdict

NO_CASES = "it has no labelled cases that it was not trained on"
GETTING_CASES = {
    GROUPS: "The release is too small to withhold a concept, or an older atomsense trained this version on all of it. "
    "Run `dvc repro` to train it anew, or use --force with a --reason.",
    SENSES: "The corpus defines no ambiguous acronym. Give `senses` a larger corpus or a benchmark in params.yaml, "
    "or use --force with a --reason.",
}

Test = Callable[[str], Gate]  # takes the gate's name


def judge(candidate: Version, champion: Version | None, limits: Gates) -> Verdict:
    rival = champion if champion and champion.number != candidate.number else None
    own = partial(run_gate, advice=f"It cannot be judged. {repair(candidate)}")
    with ThreadPoolExecutor(1) as beside:  # the new process takes as long as all the other gates
        stored = beside.submit(own, ARTIFACT, lambda _: artifact_gate(candidate))
        gates = [own("data", partial(_data, candidate))]
        comparison = None
        compared = "It is the champion." if champion else "There is no champion to compare with."
        if rival:
            gates.append(run_gate("champion", partial(champion_gate, rival), without_champion(rival)))
            if gates[-1].refuses:
                champion = None
                compared = "The champion is damaged."
            else:
                comparison = Comparison(candidate, rival, limits)
                compared = f"It was compared with the champion, {rival}."
        gates.append(own("lost atoms", partial(losses_gate, candidate, champion, limits)))
        for kind in KINDS[candidate.name]:
            prefix = "" if kind in GETTING_CASES else f"{kind}: "
            gates += [own(prefix + name, test) for name, test in _tests_alone(candidate, kind, limits).items()]
            gates.append(_against_champion(f"{prefix}against champion", kind, comparison, compared))
        gates.append(stored.result())
    return Verdict(candidate.name, str(candidate), gates, compared, comparison.changes if comparison else [])


def run_gate(name: str, test: Test, advice: str) -> Gate:
    """A gate that cannot finish refuses. A damaged file can make a library raise anything, and polars panic."""
    try:
        return test(name)
    except InputError as error:
        return Gate.not_measured(name, str(error), advice)
    except (Exception, pl.exceptions.PanicException) as error:
        return Gate.not_measured(name, f"{type(error).__name__}: {error}"[:300], advice)


def _tests_alone(candidate: Version, kind: str, limits: Gates) -> dict[str, Test]:
    """The gates on one kind of answer that need no champion."""
    tests: dict[str, Test] = {"accuracy": partial(_accuracy, candidate, kind, limits)}
    if kind == GROUPS:
        tests["accuracy on new atoms"] = partial(_accuracy_on_new_atoms, candidate, limits)
    if kind != FLAGS:
        tests["calibration"] = partial(_calibration, candidate, kind, limits)
    return tests


def _against_champion(name: str, kind: str, comparison: Comparison | None, why_not: str) -> Gate:
    if comparison is None:
        return Gate.not_measured(name, why_not.lower().rstrip("."))
    return run_gate(name, partial(comparison.gate, kind=kind), without_champion(comparison.champion))


def _data(candidate: Version, name: str) -> Gate:
    findings = [Finding(**finding) for finding in candidate.facts["checks"]]
    unmet = [finding for finding in findings if finding.status in (FAILED, BLOCKING)]
    causes = "; ".join(f"“{finding.description}”, but found {finding.observed}" for finding in unmet)
    advice = (
        f"The release's data look damaged. Expected: {causes}. Check that its MRSTY and MRHIER are whole and of this "
        "release, and run `dvc repro` again. If the change is meant, use --force with a --reason."
    )
    if not findings:
        return Gate.not_measured(name, "its data were never checked", "Run `dvc repro`, which checks them.")
    figure = f"{len(findings)} expectations: {tally(findings)}"
    return Gate.measured(name, not unmet, figure, "none that fails or blocks promotion", advice)


def _accuracy(candidate: Version, kind: str, limits: Gates, name: str) -> Gate:
    answers = candidate.answers.filter(kind=kind)
    if kind not in GETTING_CASES:
        return floor_gate(answers, kind, limits, name)
    if answers.is_empty():
        return Gate.not_measured(name, NO_CASES, GETTING_CASES[kind])
    return _on_target(name, answers, limits.min_group_accuracy if kind == GROUPS else limits.min_sense_accuracy)


def _accuracy_on_new_atoms(candidate: Version, limits: Gates, name: str) -> Gate:
    answers = candidate.answers.filter("new", kind=GROUPS)
    if len(answers) < limits.min_group_size:
        why = f"{len(answers)} withheld atoms are new since an earlier release, and {limits.min_group_size} are needed"
        return Gate.not_measured(name, why)
    return _on_target(name, answers, limits.min_group_accuracy)


def _on_target(name: str, answers: pl.DataFrame, target: float) -> Gate:
    accuracy = figures(answers)["accuracy"]
    parts = weakest(answers, "source", fewest=1)
    where = "{label} has {errors:,} of the {all_errors:,} errors.".format(**parts[0]) if parts else ""
    if answers["kind"][0] == GROUPS:
        step = "Its labels may be wrong, which `atomsense audit` shows. If they are right, raise `sample` or `tuning`."
    else:
        step = "A larger `senses.corpus`, from the field of your texts, helps most."
    figure = f"{accuracy:.2%} of {len(answers):,}"
    needed = f"at least {100 * target:g}%"
    return Gate.measured(name, accuracy >= target, figure, needed, f"It is wrong too often. {where} {step}")


def _calibration(candidate: Version, kind: str, limits: Gates, name: str) -> Gate:
    cases = candidate.answers.filter(kind=kind)
    if (answers := cases.drop_nulls("confidence")).is_empty():
        why = f"it gave no answer to any of {len(cases):,} cases" if len(cases) else NO_CASES
        return Gate.not_measured(name, why, GETTING_CASES.get(kind, ""))
    error = figures(answers)["calibration_error"]
    limit = limits.max_calibration_error
    confidence, accuracy = answers.select(pl.mean("confidence", "right")).row(0)
    figure = f"error {error:.4f}; {confidence:.1%} sure and {accuracy:.1%} right, of {len(answers):,}"
    needed = f"at most {limit:g}"
    if kind not in GETTING_CASES and len(answers) < limits.min_group_size:
        return Gate.not_measured(name, f"{figure}: too few to tell, as {limits.min_group_size} are needed")
    if kind not in GETTING_CASES and limit < error <= (noise := calibration_noise(answers["confidence"])):
        return Gate.not_measured(name, f"{figure}: too few to tell, as chance alone gives up to {noise:.3f}")
    advice = (
        f"Its confidence in {kind} is too {'high' if confidence > accuracy else 'low'}, so the cases that it was "
        "calibrated on are too few, or unlike these. Give it more data, or look for what changed in the release."
    )
    return Gate.measured(name, error <= limit, figure, needed, advice)
