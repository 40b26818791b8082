"""`ingest` as a whole command, on a generated UMLS, against a pandas script."""

import sys
from pathlib import Path

import polars as pl
import synthetic

from races.timing import commands, show

SCRIPT = Path(__file__).with_name("pandas_ingest.py")
ENGINES = {"c": "pandas, which checks nothing", "pyarrow": "pandas with its pyarrow engine"}


def ingest(rules):
    _race(rules, 5_000_000, ("MRCONSO", "MRSTY", "MRHIER"))


def relations(rules):
    _race(rules, 1_700_000, ("MRCONSO", "MRSTY", "MRHIER", "MRREL"))


def _race(rules, atoms, tables):
    """Each side warms up on a small release. The large one is in the page cache, as it has just been written."""
    atoms, scratch = rules.scaled(atoms), rules.scratch
    small, large = (synthetic.generate(scratch / str(size), size / synthetic.ATOMS, tables) for size in (10_000, atoms))
    sources = [small, *[large] * rules.runs]
    ours = commands(*(("atomsense", "ingest", rrf, "--out", scratch / f"run{n}") for n, rrf in enumerate(sources)))
    found = pl.read_parquet(scratch / "run1/atoms.parquet", columns=["aui", "name", "hierarchy"])
    for engine, baseline in ENGINES.items():
        theirs = commands(*((sys.executable, "-P", SCRIPT, rrf, scratch, engine) for rrf in sources))
        expected = pl.read_parquet(scratch / "atoms.parquet", columns=["AUI", "STR", "hierarchy"])
        assert all(one.equals(other) for one, other in zip(found, expected, strict=True))
        show(f"`ingest` of {', '.join(tables)}, {atoms:,} atoms", ours, baseline, theirs)
