"""Figures on real UMLS labels: train on release A and test on B, and give B's bare names to the default model.

python benchmarks/medmentions.py FOLDER [trained] [default]    (with the RRF releases A and B)

`default` needs a finished `dvc repro`. benchmarks/concepts.py has the figures of `suggest`.
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

import atomsense
from atomsense.groups.evaluation import summarise
from atomsense.learning.metrics import calibration_error, per_class
from atomsense.learning.splits import new_atoms
from atomsense.pipeline.report.tables import by_answer
from atomsense.release.ingest import Filters, ingest

COMMON_GROUPS = ["ANAT", "CHEM", "DISO", "GEOG", "LIVB", "PROC"]


def trained(old, new, scratch):
    model = atomsense.train(old.folder, scratch / "model")
    outcomes = model.outcomes(new_atoms(new, old)).filter(view="as given")
    print("A -> B", by_answer(outcomes), summarise(outcomes), sep="\n")
    print("With a name that A has:", by_answer(outcomes.filter(step=3)), sep="\n")


def default(old, new, _):
    """A informed some choices and is part of B, so the concepts that only B has are also scored apart."""
    model, everything = atomsense.load("semantic-groups"), new.labelled()
    unseen = everything.join(old.labelled(), on="concept", how="anti")
    for label, atoms in (("all of B", everything), ("the concepts that only B has", unseen)):
        for method in ("atom-hybrid", "fused"):
            answers = model.predict(atoms.select("name"), method)
            right, sure = answers["predicted_group"] == atoms["group"], ~answers["needs_review"]
            common = per_class(atoms["group"], answers["predicted_group"]).filter(pl.col("label").is_in(COMMON_GROUPS))
            print(f"The default model's {method} on {label}: mean recall {common['recall'].mean():.1%}", end=" ")
            print(dict(common.select("label", pl.col("recall").round(2)).rows()))
            print(f"  calibration error {calibration_error(answers['confidence'], right):.3f};", end=" ")
            print(f"{sure.mean():.1%} need no review, and {right.filter(sure).mean() or 0:.1%} of those are right")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, pl.Config(tbl_cols=-1, tbl_width_chars=160, float_precision=4):
        releases = [ingest(Path(sys.argv[1], name), Path(scratch, name), Filters(), 0) for name in "AB"]
        for part in sys.argv[2:] or ["trained", "default"]:
            {"trained": trained, "default": default}[part](*releases, Path(scratch))
