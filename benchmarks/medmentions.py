"""Figures on real UMLS labels: train on release A and test on B, and give B's bare names to the default model.

python benchmarks/medmentions.py FOLDER    (with the RRF releases A and B; after `dvc repro`)
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

import atomsense
from atomsense.concepts.evaluation import summarise
from atomsense.learning.metrics import calibration_error, macro_f1, per_class
from atomsense.learning.terms import tidy
from atomsense.pipeline.report.tables import by_answer
from atomsense.release.ingest import Filters, ingest

COMMON_GROUPS = ["ANAT", "CHEM", "DISO", "GEOG", "LIVB", "PROC"]


def main(folder, scratch):
    old, new = (ingest(folder / name, scratch / name, Filters(), 0) for name in "AB")
    model = atomsense.train(old.folder, scratch / "model")
    atoms = tidy(new.labelled_since(old))
    outcomes = model.outcomes(atoms)
    for view in ("as given", "name only"):
        seen = outcomes.filter(view=view)
        print(f"A -> B, {view}", by_answer(seen), sep="\n")
        print(
            "Macro-F1:",
            {method: round(macro_f1(seen["group"], seen[method]), 3) for method in ("atom-hybrid", "fused")},
        )
        print("With a name that A has:", by_answer(seen.filter(step=3)), sep="\n")
    chances = outcomes.filter(view="as given").select("aui", "chances")
    print("suggest", pl.DataFrame(summarise(model.concept_outcomes(atoms.join(chances, on="aui"), new, old))), sep="\n")

    everything, default = new.labelled(), atomsense.load("semantic-groups")
    for method in ("atom-hybrid", "fused"):
        answers = default.predict(everything.select("name"), method)
        recall = per_class(everything["group"], answers["predicted_group"]).filter(pl.col("label").is_in(COMMON_GROUPS))
        error = calibration_error(answers["confidence"], answers["predicted_group"] == everything["group"])
        print(f"The default model's {method} on all of B: mean recall {recall['recall'].mean():.1%}", end=" ")
        print(dict(recall.select("label", pl.col("recall").round(2)).rows()), f"calibration error {error:.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, pl.Config(tbl_cols=-1, tbl_width_chars=160, float_precision=4):
        main(Path(sys.argv[1]), Path(scratch))
