"""Move `@champion`. The alias moves last and in one step, so a kill leaves it on the old version or the new."""

import json
from dataclasses import asdict
from datetime import UTC, datetime

from atomsense.errors import InputError
from atomsense.pipeline.promotion.gates import judge
from atomsense.pipeline.promotion.record import Version
from atomsense.pipeline.promotion.settings import Gates
from atomsense.pipeline.promotion.verdict import ARTIFACT, Verdict
from atomsense.pipeline.tracking import registry
from atomsense.pipeline.tracking.places import CHALLENGER, CHAMPION
from atomsense.pipeline.tracking.store import lock

HISTORY = "earlier_champions"


def assess(name: str, number: int | None, limits: Gates) -> tuple[Verdict, Version, Version | None]:
    """The verdict on a version, by default the challenger, with that version and the champion that it met."""
    known = registry.aliases(name)
    if number is None and CHALLENGER not in known:
        raise InputError(f"{name} has no @{CHALLENGER}. Run `dvc repro`, or give --version.")
    candidate = Version(registry.version(name, known[CHALLENGER] if number is None else number))
    champion = Version(registry.version(name, known[CHAMPION])) if CHAMPION in known else None
    return judge(candidate, champion, limits), candidate, champion


def promote(verdict: Verdict, candidate: Version, champion: Version | None, forced_because: str | None) -> bool:
    """Record the verdict, and move the alias if it allows. No reason can force a model that does not load."""
    works = all(gate.name != ARTIFACT for gate in verdict.refusals)
    outcome = "passed" if verdict.passed else "forced" if forced_because and works else "refused"
    name, before = candidate.name, champion and str(champion.number)
    with lock("promotion"):
        if registry.aliases(name).get(CHAMPION) != before:
            raise InputError(f"The champion of {name} changed while the gates ran. Run `promote` again.")
        tags = {
            "verdict": outcome,
            "verdict_time": datetime.now(UTC).isoformat(timespec="seconds"),
            "verdict_compared": verdict.compared,
            "verdict_gates": json.dumps([asdict(gate) for gate in verdict.gates]),
        }
        registry.tag(candidate.registered, tags | ({"force_reason": forced_because} if forced_because else {}))
        if outcome != "refused" and before != str(candidate.number):
            _crown(candidate.registered, [*_history(champion.registered), champion.number] if champion else [])
    registry.remember_all()
    return outcome != "refused"


def rollback(name: str) -> tuple[Version, Version]:
    """Restore the previous champion. Returns it, and the version that it replaces."""
    with lock("promotion"):
        if CHAMPION not in (known := registry.aliases(name)):
            raise InputError(f"{name} has no champion to roll back.")
        current = registry.version(name, known[CHAMPION])
        present = {int(version.version) for version in registry.versions(name)}
        if not (earlier := [number for number in _history(current) if number in present]):
            raise InputError(f"{name} has no champion before version {current.version}.")
        restored = registry.version(name, earlier.pop())
        _crown(restored, earlier)
        registry.tag(current, {"rolled_back": datetime.now(UTC).isoformat(timespec="seconds")})
    registry.remember_all()
    return Version(restored), Version(current)


def _history(version: registry.ModelVersion) -> list[int]:
    return list(json.loads(version.tags.get(HISTORY, "[]")))


def _crown(version: registry.ModelVersion, history: list[int]) -> None:
    registry.tag(version, {HISTORY: json.dumps(history)})
    registry.point(CHAMPION, version)
