"""Group models of formats 1 and 2.

Format 1 has only the paper's methods, and keeps the waterfall's keys as text. Format 2 adds a fused model that reads
names as they are written, through the word vectors and the transformer, and finds neighbours with FAISS.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.encoders.index import VectorIndex
from atomsense.encoders.transformer import TransformerEncoder
from atomsense.encoders.words import WordEncoder
from atomsense.errors import InputError
from atomsense.groups.counts import LABEL_BITS, Table
from atomsense.groups.fused import model as fused
from atomsense.groups.fused.embedded import Encode
from atomsense.groups.fused.evidence import OF_TERM, Scores
from atomsense.groups.fused.lexical import BY_GROUP
from atomsense.groups.fused.spelling import QUALIFIER
from atomsense.groups.gibberish import letter_gains
from atomsense.groups.model import GroupModel
from atomsense.groups.paper import waterfall
from atomsense.learning.ranker import Ranker
from atomsense.migrations import concepts
from atomsense.release.semantic_types import TYPES, group_numbers
from atomsense.runtime.storage import MANIFEST, link_or_copy, read_json, read_manifest, stored, write_json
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
NEIGHBOURS, TERM_FEATURES = 20, 3


def migrate(old: Path, out: Path) -> dict[str, Path]:
    """Write the parts that differ into `out`, and return all parts."""
    parts = {part.name: part for part in old.iterdir() if (part / MANIFEST).is_file()}
    if "fusion" not in parts:
        _hash_keys(old / "waterfall", out / "waterfall")
        return parts | {"waterfall": out / "waterfall"}
    _fused(old, out / "fusion")
    concepts.migrate(old, out / "scorer")
    return parts | {"fusion": out / "fusion", "scorer": out / "scorer"}


def open_migrated(folder: Path) -> GroupModel:
    model = GroupModel(folder)
    if (folder / "fusion").exists():
        words, transformer = WordEncoder(folder / "words"), TransformerEncoder(folder / "encoder", in_bulk=True)
        encoders: dict[str, Encode] = {"words": words.encode, "transformer": transformer.encode}
        parts = model.baselines.parts

        class Fused(fused.FusedModel):
            def plausibility(self, terms: pl.DataFrame, scores: Scores) -> NDArray[np.float64]:
                """The waterfall says which names may be random keystrokes."""
                return parts.answers(terms, ask_network=False)["plausibility"].to_numpy()

        model.fused = Fused.open(folder / "fusion", encoders, spell=_as_written, texts=_ngram_texts)
        model.concepts = concepts.open_concepts(folder)
    return model


def _as_written(terms: pl.DataFrame) -> pl.DataFrame:
    head = pl.col("words").str.replace(QUALIFIER.pattern, "").str.split(" ").list.last().str.strip_suffix("s")
    # The encoders read `folded`, and were given the name in its own case.
    return waterfall.as_written(terms).with_columns(head=head, folded="name")


def _ngram_texts(terms: pl.DataFrame) -> tuple[pl.Series, pl.Series, pl.Series]:
    return terms["words"], terms["words"].str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars(), terms["name"]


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
    with stored(out, fused.KIND) as (folder, _):
        shared = (tables / f"{feature}.{part}.npy" for feature in BY_GROUP for part in ("entries", "atoms"))
        for file in (*old.glob("*.npy"), old / "network.safetensors", tables / "letters.npy", *shared):
            link_or_copy(file, folder / file.name)
        for name in ("groups", "types"):
            _widened(Ranker.open(old / f"{name}.safetensors")).save(folder / f"{name}.safetensors")
        np.save(folder / "type_ceilings.npy", np.ones(len(TYPES)))
        lists = {"encoders": ["words", "transformer"], "indexes": ["transformer"], "neighbours": NEIGHBOURS}
        write_json(folder / "embedded.json", lists | {"sources": read_json(old / "sources.json")})

        command = [sys.executable, "-P", "-c", READ_FAISS, str(old / "neighbours.faiss"), str(folder / "vectors.npy")]
        if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
            raise InputError(f"{old / 'neighbours.faiss'}: cannot be read. {done.stderr.strip().splitlines()[-1:]}")
        vectors = np.load(folder / "vectors.npy", mmap_mode="r")
        VectorIndex.build(vectors.__getitem__, len(vectors)).save(folder / "index_transformer")
        (folder / "vectors.npy").unlink()


def _widened(ranker: Ranker) -> Ranker:
    """The features that it was never trained on get no weight."""
    weights, added = dict(ranker.weights), len(OF_TERM) - TERM_FEATURES
    for name, filling in (("centre", 0), ("scale", 1), ("own.weight", 0), ("direct.weight", 0)):
        padding = np.full((*weights[name].shape[:-1], added), filling)
        weights[name] = np.concatenate([weights[name], padding], -1)
    return Ranker(weights)
