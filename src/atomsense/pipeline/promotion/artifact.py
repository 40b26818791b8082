"""The gates on stored files: they are the ones that were judged, and they answer in a new process."""

import os
import subprocess
import sys
from pathlib import Path

import polars as pl

from atomsense.migrations.records import OLD_TAG
from atomsense.pipeline.loading import locate
from atomsense.pipeline.promotion.record import Version, file_digests, inputs, package_digests, probe_answers
from atomsense.pipeline.promotion.verdict import ARTIFACT, Gate
from atomsense.pipeline.tracking import artifacts, replay
from atomsense.runtime.locations import cache

# Another processor rounds differently, which can move an answer that lies on the edge of a bin.
MIN_REPRODUCED, CONFIDENCE_TOLERANCE = 0.95, 0.02
UNCHANGED = "no file changed"
NEEDED = f"{UNCHANGED}; at least {MIN_REPRODUCED:.0%} reproduced"
SHOWN_FILES = 3


def artifact_gate(version: Version) -> Gate:
    folder = artifacts.fetch(version.uri, afresh=True)
    if damage := _damage(version, folder):
        return Gate.measured(ARTIFACT, False, damage, NEEDED, f"The stored model is damaged. {repair(version)}")
    done = subprocess.run(
        [sys.executable, "-P", "-B", replay.__file__, str(folder)],
        input=inputs(version.table("probe")).write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue(),
        env=os.environ | {"NUMBA_CACHE_DIR": str(cache() / "compiled")},  # as with -B, nothing is left in the store
        capture_output=True,
        check=False,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        return Gate.measured(ARTIFACT, False, f"does not load: {cause}", NEEDED, _code_advice(version))
    return _reproduced(version, pl.read_ipc(done.stdout), "loads in a new process")


def restorable(version: Version) -> Gate:
    """The artifact gate, for a rollback.

    The commands answer with a version of atomsense 0.1 or 0.2 by converting it, and so can do without its code.
    """
    if OLD_TAG in version.registered.tags and not (artifacts.fetch(version.uri) / "code").exists():
        return _reproduced(version, probe_answers(locate(version.uri), inputs(version.table("probe"))), "converted")
    return artifact_gate(version)


def champion_gate(champion: Version, name: str) -> Gate:
    """A damaged champion would make any candidate look good."""
    if damage := _damage(champion, artifacts.fetch(champion.uri, afresh=True)):
        return Gate.measured(name, False, f"{champion}: {damage}", UNCHANGED, without_champion(champion))
    return Gate.measured(name, True, f"{champion} and its record can be read", UNCHANGED, "")


def repair(version: Version) -> str:
    return (
        f"Repair version {version.number} from a backup of the store, or delete it in MLflow's UI and run `dvc repro` "
        "to register it again."
    )


def without_champion(champion: Version) -> str:
    return (
        f"Nothing can be compared with the champion, {champion}. Repair it from a backup of the store, restore the one "
        "before with `atomsense rollback`, or use --force with a --reason."
    )


def _damage(version: Version, folder: Path) -> str:
    """`folder` holds the version as MLflow stores it. Older records lack the digests of the package, or of both."""
    version.read_whole()
    faults = []
    for part, present in (("package", package_digests(folder)), ("files", file_digests(locate(folder)))):
        if expected := version.facts.get(part):
            faults += [f"{name} is missing" for name in expected if name not in present]
            faults += [f"{name} was added" for name in present if name not in expected]
            faults += [f"{name} has changed" for name in present if expected.get(name, present[name]) != present[name]]
    if len(faults) > SHOWN_FILES:
        faults[SHOWN_FILES:] = [f"and {len(faults) - SHOWN_FILES} more"]
    return ", ".join(faults)


def _reproduced(version: Version, answers: pl.DataFrame, how: str) -> Gate:
    probe = version.table("probe")
    close = (answers["confidence"].fill_null(0) - probe["confidence"]).abs() <= CONFIDENCE_TOLERANCE
    same = int((answers.to_series().eq_missing(probe["answer"]) & close).sum())
    figure = f"{how}; {same} of {len(probe)} stored answers reproduced"
    return Gate.measured(ARTIFACT, same >= MIN_REPRODUCED * len(probe), figure, NEEDED, _code_advice(version))


def _code_advice(version: Version) -> str:
    return f"Its stored code is damaged, or needs other libraries than are installed. {repair(version)}"
