"""What a user of pandas would write instead of `ingest`. It checks nothing, and takes a concept's first group.

python pandas_ingest.py RRF OUT ENGINE
"""

import csv
import sys
from pathlib import Path

import pandas as pd

from atomsense.formats.rrf import COLUMNS
from atomsense.release.semantic_types import GROUP_OF_TYPE

# RRF has no quoting. The pyarrow engine cannot be told so, but can be given a quote that never occurs.
OPTIONS = {"c": {"quoting": csv.QUOTE_NONE, "na_filter": False}, "pyarrow": {"quotechar": "\x01"}}


def main(folder, out, engine):
    def read(table, columns):
        wanted = sorted(columns.split(), key=COLUMNS[table].index)
        places = [COLUMNS[table].index(column) for column in wanted]
        options = {"sep": "|", "header": None, "dtype": str, "keep_default_na": False, **OPTIONS[engine]}
        return pd.read_csv(folder / f"{table}.RRF", engine=engine, names=wanted, usecols=places, **options)

    everything = read("MRCONSO", "CUI LAT TS STT ISPREF AUI SCUI SDUI SAB TTY CODE STR SUPPRESS")
    everything[["AUI", "CUI"]].to_parquet(out / "all_auis.parquet")
    types = read("MRSTY", "CUI TUI").assign(group=lambda rows: rows.TUI.map(GROUP_OF_TYPE)).drop_duplicates("CUI")
    paths = read("MRHIER", "AUI PTR").query("PTR != ''")
    paths["node"] = paths.PTR.str.split(".", n=2).str[1].fillna(paths.AUI)
    paths = paths.groupby(["AUI", "node"]).size().rename("paths").reset_index()
    paths["hierarchy"] = paths.node.map(everything.set_index("AUI").STR)
    contexts = paths.merge(everything[["AUI", "SAB", "SCUI", "SDUI"]])
    atoms = everything.query("LAT == 'ENG' and SUPPRESS == 'N'").merge(types, how="left").assign(hierarchy=None)
    for key in (["AUI"], ["SAB", "SCUI"], ["SAB", "SDUI"]):
        totals = contexts[contexts[key[-1]] != ""].groupby([*key, "hierarchy"]).paths.sum().reset_index()
        best = totals.sort_values("paths", ascending=False, kind="stable").drop_duplicates(key)
        atoms["hierarchy"] = atoms.hierarchy.fillna(atoms[key].merge(best, how="left").hierarchy)
    atoms.to_parquet(out / "atoms.parquet")
    if (folder / "MRREL.RRF").exists():
        relations = read("MRREL", "CUI1 REL CUI2 SAB SUPPRESS").query("SUPPRESS == 'N' and CUI1 != CUI2")
        relations.drop(columns="SUPPRESS").to_parquet(out / "relations.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
