"""Group models of formats 1 to 3.

Format 1 has only the paper's methods, and keeps the waterfall's keys as text. Format 2 adds a fused model that reads
names as they are written, through the word vectors and the transformer, and finds neighbours with FAISS.
Format 3 differs from today's only in how it spells words and in the features of `suggest`.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from atomsense.encoders.index import VectorIndex
from atomsense.errors import InputError
from atomsense.groups.counts import LABEL_BITS, Table
from atomsense.groups.fused import model as fused
from atomsense.groups.fused.evidence import OF_TERM
from atomsense.groups.fused.lexical import BY_GROUP
from atomsense.groups.fused.spelling import Spelling
from atomsense.groups.gibberish import letter_gains
from atomsense.groups.model import GroupModel
from atomsense.groups.paper import waterfall
from atomsense.learning.ranker import Ranker
from atomsense.migrations.concepts import from_format_2, from_format_3
from atomsense.migrations.parts import converted, current, with_features
from atomsense.release.semantic_types import TYPES, group_numbers
from atomsense.runtime.forks import fork_proof
from atomsense.runtime.kinds import GROUPS_MODEL, MODEL_KINDS
from atomsense.runtime.storage import link_or_copy, read_json, read_manifest, stored, write_json
from atomsense.text.hashing import hashes

# In a process of its own, since FAISS and torch each bring an OpenMP runtime.
READ_FAISS = """
import sys, faiss, numpy
index = faiss.read_index(sys.argv[1])
if ivf := faiss.try_extract_index_ivf(index):
    ivf.make_direct_map()
vectors = numpy.lib.format.open_memmap(sys.argv[2], "w+", "f2", (index.ntotal, index.d))
for start in range(0, index.ntotal, 50_000):
    vectors[start : start + 50_000] = index.reconstruct_n(start, min(50_000, index.ntotal - start))
vectors.flush()
"""
NEIGHBOURS = 20
TERM_FEATURES = 3


def open_groups(folder: Path, masked: bool = False) -> GroupModel:
    return fork_proof(partial(_opened, masked=masked), folder)


def _opened(folder: Path, masked: bool) -> GroupModel:
    return GroupModel(current(folder, MODEL_KINDS[GROUPS_MODEL], _migrate), masked)


def _migrate(old: Path, version: int, out: Path) -> None:
    if version == 1:
        _hash_keys(old / "waterfall", out / "waterfall")
    elif version == 2:
        _fused(old, out / "fusion")
        from_format_2(out)
    else:
        with converted(old / "fusion", out / "fusion", "**/*", spelling=Spelling.UNSPLIT):
            pass  # only its manifest changes
        from_format_3(old, out)


def _hash_keys(old: Path, out: Path) -> None:
    with stored(out, waterfall.KIND, settings=read_manifest(old, waterfall.KIND)["settings"]) as (folder, _):
        for feature in waterfall.COUNTED:
            rows = pl.read_parquet(old / f"{feature}.parquet", glob=False)
            entries = hashes(rows["key"]) & ~LABEL_BITS | group_numbers(rows["group"])
            order = entries.argsort()
            Table(entries[order], rows["atoms"].to_numpy()[order]).save(folder, f"{feature}.")
        link_or_copy(old / "parenthesis.parquet", folder / "parenthesis.parquet")
        np.save(folder / "letters.npy", letter_gains(pl.read_parquet(old / "word.parquet", glob=False)["key"]))


def _fused(model: Path, out: Path) -> None:
    old, tables = model / "fusion", model / "waterfall"
    with stored(out, fused.KIND, spelling=Spelling.AS_WRITTEN) as (folder, _):
        shared = (tables / f"{feature}.{part}.npy" for feature in BY_GROUP for part in ("entries", "atoms"))
        for file in (*old.glob("*.npy"), old / "network.safetensors", tables / "letters.npy", *shared):
            link_or_copy(file, folder / file.name)
        for name in ("groups", "types"):
            ranker = Ranker.open(old / f"{name}.safetensors")
            width = len(ranker.weights["centre"])
            widened = with_features(ranker, range(width), range(width + len(OF_TERM) - TERM_FEATURES))
            widened.save(folder / f"{name}.safetensors")
        np.save(folder / "type_ceilings.npy", np.ones(len(TYPES)))
        lists = {"encoders": ["words", "bulk_transformer"], "indexes": ["bulk_transformer"], "neighbours": NEIGHBOURS}
        write_json(folder / "embedded.json", lists | {"sources": read_json(old / "sources.json")})

        command = [sys.executable, "-P", "-c", READ_FAISS, str(old / "neighbours.faiss"), str(folder / "vectors.npy")]
        if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
            raise InputError(f"{old / 'neighbours.faiss'}: cannot be read. {done.stderr.strip().splitlines()[-1:]}")
        vectors = np.load(folder / "vectors.npy", mmap_mode="r")
        VectorIndex.build(vectors.__getitem__, len(vectors)).save(folder / "index_bulk_transformer")
        (folder / "vectors.npy").unlink()
