"""The evaluation records that atomsense 0.1 and 0.2 stored beside a version, under the name of dossier."""

import shutil
from pathlib import Path

import polars as pl

from atomsense.runtime.locations import cache
from atomsense.runtime.staging import staged
from atomsense.runtime.storage import digest, read_json, write_json

OLD_TAG = "dossier"


def current_record(old: Path) -> Path:
    """A copy in today's form, made once. A group model was trained on its own cases, so it keeps none."""
    out = cache() / "records" / digest(str(old))
    if not out.exists():
        facts = read_json(old / "record.json")
        cases = pl.read_parquet(old / "cases.parquet", glob=False)
        kept = {"senses": cases.rename({"id": "document", "truth": "gold"})} if "text" in cases.columns else {}
        with staged(out) as folder:
            test_sets = dict.fromkeys(kept, facts["cases_name"])
            today = {"checks": facts["checks"], "test_sets": test_sets, "files": {}, "cases": list(kept)}
            write_json(folder / "record.json", today)
            for name in ("trained_on.parquet", "probe.parquet"):
                shutil.copyfile(old / name, folder / name)
            for name, table in kept.items():
                table.write_parquet(folder / f"{name}.parquet")
    return out
