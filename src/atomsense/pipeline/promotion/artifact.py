"""The gate on the stored files: they are the ones that were judged, and they answer in a new process."""

import os
import subprocess
import sys
from pathlib import Path

import polars as pl

from atomsense.pipeline.loading import locate
from atomsense.pipeline.promotion.record import Version, file_digests, inputs
from atomsense.pipeline.promotion.verdict import ARTIFACT, Gate
from atomsense.pipeline.tracking import replay
from atomsense.runtime.locations import cache

# Another processor rounds differently, which can move an answer that lies on the edge of a bin.
MIN_REPRODUCED, CONFIDENCE_TOLERANCE = 0.95, 0.02
NEEDED = f"no file changed; at least {MIN_REPRODUCED:.0%} reproduced"


def artifact_gate(version: Version, folder: Path) -> Gate:
    """`folder` holds the version as MLflow stores it."""
    again = f"Delete version {version.number} in MLflow's UI, and run `dvc repro` to register it again."
    present = file_digests(locate(folder))
    if changed := [name for name, expected in version.facts["files"].items() if present.get(name) != expected]:
        figure = f"changed or missing since it was registered: {', '.join(changed[:3])}"
        return Gate.measured(ARTIFACT, False, figure, NEEDED, f"The stored model is damaged. {again}")

    probe = version.table("probe")
    done = subprocess.run(
        [sys.executable, "-P", "-B", replay.__file__, str(folder)],
        input=inputs(probe).write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue(),
        env=os.environ | {"NUMBA_CACHE_DIR": str(cache() / "compiled")},  # as with -B, nothing is left in the store
        capture_output=True,
        check=False,
    )
    advice = f"Its stored code is damaged, or needs other libraries than are installed. {again}"
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        return Gate.measured(ARTIFACT, False, f"does not load: {cause}", NEEDED, advice)
    answers = pl.read_ipc(done.stdout)
    close = (answers["confidence"].fill_null(0) - probe["confidence"]).abs() <= CONFIDENCE_TOLERANCE
    same = int((answers.to_series().eq_missing(probe["answer"]) & close).sum())
    figure = f"loads in a new process; {same} of {len(probe)} stored answers reproduced"
    return Gate.measured(ARTIFACT, same >= MIN_REPRODUCED * len(probe), figure, NEEDED, advice)
