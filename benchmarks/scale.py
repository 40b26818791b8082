"""Run every stage once on a generated release of the UMLS's size, or a share of it, for time, memory and disk.

python benchmarks/scale.py FOLDER [SHARE [SAMPLE]]

Random vectors stand in for the transformer's pass over the release, and the network has one epoch and one trial.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
import synthetic
from races.answering import ONE_NAME
from races.timing import command
from ruamel.yaml import YAML

from atomsense.encoders.transformer import TransformerEncoder
from atomsense.pipeline.scaffold import create_project

STAGES = (
    "start, ingest r, validate r, endpoints, words, encoder, embed r, tune, waterfall r, network r, calibrate r, "
    "fuse r, scorer r, register, report, concepts, benchmarks, learn-senses, register-senses, evaluate-senses, "
    "release-report"
)


def prepare(folder, share, sample):
    create_project(folder)
    synthetic.generate(folder / "rrf", share)
    names = pl.scan_csv(folder / "rrf/MRCONSO.RRF", separator="|", has_header=False, infer_schema=False)
    names = names.select(name=pl.nth(14), source=pl.nth(11), source_concept=pl.nth(9)).head(1_000_000).collect()
    names.with_columns(pl.col("name") + " x", pl.col("source_concept") + "x").head(1000).write_csv(folder / "terms.csv")
    texts = names.group_by(pl.int_range(pl.len()) % 20_000).agg(pl.col("name").head(15).str.join(" and "))
    (folder / "corpus.txt").write_text("\n".join(texts["name"]))
    params = YAML(typ="safe").load(folder / "params.yaml")
    params |= {"releases": {"r": {"source": "rrf", "previous": "none"}}, "sample": sample, "tuning": {"trials": 1}}
    params["network"]["epochs"], params["senses"]["corpus"], params["encoders"]["words"] = 1, "corpus.txt", "corpus.txt"
    YAML(typ="safe").dump(params, folder / "params.yaml")
    return texts["name"][0]


def stage_with_random_vectors(*stage):
    from atomsense.pipeline import stages

    def encode(self, texts):
        vectors = rng.standard_normal((len(texts), self.width), np.float32)
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)

    rng, TransformerEncoder.encode = np.random.default_rng(0), encode
    stages.run(*stage)


def main(folder, share=1.0, sample=0.05):
    def measure(label, *words):
        run = command(*words, cwd=folder)
        print(f"| {label} | {run} | {run.result:.0f} s of processor time |", flush=True)

    folder = Path(folder).resolve()
    text = prepare(folder, float(share), float(sample))
    for stage in STAGES.split(", "):
        stand_in = (sys.executable, Path(__file__).resolve(), "stage")
        measure(stage, *(stand_in if stage == "embed r" else ("atomsense", "stage")), *stage.split())
        if stage == "ingest r":
            print(f"| disk, RRF | {size(folder / 'rrf'):.1f} GB |")
            shutil.rmtree(folder / "rrf")
    measure("transformers, one name", sys.executable, "-c", ONE_NAME, "models/encoder")
    measure("first answer of `predict`", "atomsense", "predict", "tirzepatide")
    measure("first answer of `annotate`", "atomsense", "annotate", text)
    measure("`suggest`, 1,000 terms", "atomsense", "suggest", "--input", "terms.csv", "--release", "data/releases/r")
    measure("`audit`", "atomsense", "audit", "data/releases/r")
    for part in ("data", "models", "mlruns", ".cache"):
        print(f"| disk, {part} | {size(folder / part):.1f} GB |")


def size(folder):
    return sum(file.stat().st_size for file in folder.rglob("*")) / 1e9


if __name__ == "__main__":
    stage_with_random_vectors(*sys.argv[2:]) if sys.argv[1] == "stage" else main(*sys.argv[1:])
