"""Move `@champion`. The alias moves in one step, so a kill leaves it on the old version or the new."""

import json
from dataclasses import asdict
from datetime import UTC, datetime

from atomsense.errors import InputError
from atomsense.pipeline.promotion.artifact import restorable
from atomsense.pipeline.promotion.gates import judge, run_gate
from atomsense.pipeline.promotion.record import Version
from atomsense.pipeline.promotion.settings import Gates
from atomsense.pipeline.promotion.verdict import ARTIFACT, Verdict
from atomsense.pipeline.tracking import registry
from atomsense.pipeline.tracking.history import EARLIER, History
from atomsense.pipeline.tracking.places import CHALLENGER, CHAMPION
from atomsense.pipeline.tracking.store import lock


def assess(name: str, number: int | None, limits: Gates) -> tuple[Verdict, Version, Version | None]:
    """The verdict on a version, by default the challenger, with that version and the champion that it met.

    If the champion was deleted, the one before stands in, or deleting a champion would waive the comparison.
    """
    known = registry.aliases(name)
    if number is None and CHALLENGER not in known:
        raise InputError(f"{name} has no @{CHALLENGER}. Run `dvc repro`, or give --version.")
    candidate = Version(registry.version(name, known[CHALLENGER] if number is None else number))
    latest = registry.history(name).latest
    champion = None if latest is None else Version(registry.version(name, latest))
    return judge(candidate, champion, limits), candidate, champion


def promote(verdict: Verdict, candidate: Version, champion: Version | None, forced_because: str | None) -> bool:
    """Record the verdict, and move the alias if it allows. No reason can force a model that does not load."""
    works = all(gate.name != ARTIFACT for gate in verdict.refusals)
    outcome = "passed" if verdict.passed else "forced" if forced_because and works else "refused"
    with lock("promotion"):
        history = registry.history(candidate.name)
        if history.latest != (champion.number if champion else None):
            raise InputError(f"The champion of {candidate.name} changed while the gates ran. Run `promote` again.")
        tags = {
            "verdict": outcome,
            "verdict_time": _now(),
            "verdict_compared": verdict.compared,
            "verdict_gates": json.dumps([asdict(gate) for gate in verdict.gates]),
        }
        registry.tag(candidate.registered, tags | ({"force_reason": forced_because} if forced_because else {}))
        if outcome != "refused":
            _crown(candidate, history.surviving[:-1] if history.latest == candidate.number else history.surviving)
    registry.remember_all()
    return outcome != "refused"


def rollback(name: str) -> tuple[Version, Version | None]:
    """Restore the previous champion. Returns it, and the version that it replaces, unless that was deleted."""
    with lock("promotion"):
        history = registry.history(name)
        earlier = history.surviving
        if CHAMPION in registry.aliases(name):
            current = Version(registry.version(name, earlier.pop()))
            earlier = _without_last(earlier, current.number)
        else:
            current = None
        if not earlier:
            raise InputError(_nothing_to_restore(name, history, current))
        restored = Version(registry.version(name, earlier.pop()))
        _require_restorable(restored)
        _crown(restored, earlier)
        if current:
            registry.tag(current.registered, {"rolled_back": _now()})
    registry.remember_all()
    return restored, current


def _without_last(numbers: list[int], unwanted: int) -> list[int]:
    """A version may have been the champion twice, with only deleted ones in between."""
    while numbers[-1:] == [unwanted]:
        numbers = numbers[:-1]
    return numbers


def _nothing_to_restore(name: str, history: History, current: Version | None) -> str:
    if current:
        deleted = "".join(f" Version {number} was deleted in MLflow." for number in history.deleted)
        return f"{name} has no champion before version {current.number}.{deleted}"
    return history.why_no_champion(name) if history.champions else f"{name} has no champion to roll back."


def _require_restorable(version: Version) -> None:
    advice = "Repair it from a backup of the store, or delete it in MLflow's UI, and `rollback` goes further back."
    gate = run_gate(ARTIFACT, lambda _: restorable(version), advice)
    if gate.refuses:
        raise InputError(
            f"{version.name} {version} is not restored, as it fails on {ARTIFACT}: {gate.figure}\n{advice}"
        )


def _crown(version: Version, earlier: list[int]) -> None:
    registry.tag(version.registered, {EARLIER: json.dumps(earlier)})
    registry.point(CHAMPION, version.registered)
    registry.keep_history(version.name)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
