"""A sense model of format 1 or 2, as one of format 3 that has learnt nothing about confidence."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from atomsense.encoders.names import NameEncoder
from atomsense.runtime.mapped import write_mapped
from atomsense.runtime.storage import MANIFEST, facts_of, read_json, stored, write_json
from atomsense.senses.confidence import acronyms
from atomsense.senses.confidence.trust import INDEXED, write_trust
from atomsense.senses.context.vocabulary import BEHAVIOURS
from atomsense.senses.index import with_numbered_sources

LACKS = (
    "This model was trained by an earlier atomsense. It has no codes, finds names only as they are spelt, and gives "
    "any name with one sense a confidence of 1. Train it again for those."
)
SURE = {"any": 40.0}  # log odds


def migrate(old: Path, scratch: Path) -> dict[str, Path]:
    """Writes the parts that differ, and returns the folders of all."""
    parts = {name: scratch / name for name in ("index", "learnt", "names")}
    _index(old / "index", parts["index"])
    _learnt(old / "learnt", parts["learnt"])
    NameEncoder.of(np.zeros((1, 1), np.int8)).save(parts["names"])
    return parts | {"encoder": old / "encoder"}


def _index(old: Path, out: Path) -> None:
    kind, facts = _facts(old)
    with stored(out, kind, **facts) as (folder, _):
        shutil.copytree(old / "graph", folder / "graph", copy_function=shutil.copyfile)
        concepts = _table(old / "concepts")
        write_mapped(concepts.drop("sources", "atoms"), folder / "concepts")
        codes = concepts.with_row_index("sense").select("sense", source="sources").explode("source")
        codes = with_numbered_sources(codes, facts["sources"]).with_columns(code=pl.lit(None, pl.String))
        write_mapped(codes, folder / "codes")

        lexicon, entries = folder / "lexicon", _table(old / "lexicon/entries")
        lexicon.mkdir()
        shutil.copyfile(old / "lexicon/edges.npy", lexicon / "edges.npy")
        write_mapped(_table(old / "lexicon/keys"), lexicon / "keys")
        write_mapped(
            entries.with_columns(code=codes["sense"].search_sorted(entries["sense"]), main=False), lexicon / "entries"
        )
        write_json(lexicon / "synonyms.json", {})
        np.save(lexicon / "bags.npy", np.zeros(0, np.uint64))
        np.save(lexicon / "bag_nodes.npy", np.zeros(0, np.int32))


def _learnt(old: Path, out: Path) -> None:
    kind, facts = _facts(old)
    with stored(out, kind, **facts | {"min_confidence": 0, "lacks": LACKS}) as (folder, _):
        for file in [*old.glob("*.npy"), old / "windows.parquet"]:
            shutil.copyfile(file, folder / file.name)
        unknown = dict.fromkeys(["capitals", *BEHAVIOURS], pl.lit(0, pl.Float32))
        write_mapped(_table(old / "words").with_columns(**unknown), folder / "words")
        write_trust(SURE, 1.0, pl.DataFrame(schema=INDEXED), folder)
        pl.DataFrame(schema=acronyms.SCHEMA).write_parquet(folder / "acronyms.parquet")
        acronyms.untrained_ranker(facts["acronym_trust"]).save(folder / "acronyms.safetensors")
        pl.DataFrame(schema={"document": pl.String}).write_parquet(folder / "documents.parquet")


def _facts(part: Path) -> tuple[str, dict[str, Any]]:
    manifest = read_json(part / MANIFEST)
    return manifest["kind"], facts_of(manifest)


def _table(stem: Path) -> pl.DataFrame:
    """Format 1 keeps Parquet where format 2 keeps Arrow."""
    parquet = stem.with_suffix(".parquet")
    return (
        pl.read_parquet(parquet, glob=False)
        if parquet.exists()
        else pl.read_ipc(stem.with_suffix(".arrow").read_bytes())
    )
