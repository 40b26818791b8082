"""Run every stage, and `promote`, on two generated releases of the UMLS's size or a share of it: time, memory and disk.

python benchmarks/scale.py FOLDER [--share 0.1] [--sample 0.05]

Random vectors stand in for the transformer's pass over the releases. There is no tuning, and the network has one epoch.
"""

import argparse
import shutil
import sys
from pathlib import Path

import polars as pl
import synthetic
from races.answering import ONE_NAME
from races.timing import command
from ruamel.yaml import YAML

from atomsense.pipeline.scaffold import create_project

RELEASES = {"old": {"source": "rrf/old", "previous": "none"}, "new": {"source": "rrf/new", "previous": "old"}}
WITH_RANDOM_VECTORS = """import numpy as np
from atomsense.cli import main
from atomsense.encoders.transformer import TransformerEncoder

def encode(self, texts, rng=np.random.default_rng(0)):
    vectors = rng.standard_normal((len(texts), self.width), np.float32)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)

TransformerEncoder.encode = encode
main()"""


def prepare(folder, share, sample):
    """A project with its releases, a corpus and a table of terms. Returns a text to annotate."""
    create_project(folder)
    synthetic.predecessor(synthetic.generate(folder / "rrf/new", share), folder / "rrf/old")
    names = pl.scan_csv(folder / "rrf/new/MRCONSO.RRF", separator="|", has_header=False, infer_schema=False)
    names = names.select(name=pl.nth(14), source=pl.nth(11), source_concept=pl.nth(9)).head(1_000_000).collect()
    names.with_columns(pl.col("name") + " x", pl.col("source_concept") + "x").head(1000).write_csv(folder / "terms.csv")
    texts = names.group_by(pl.int_range(pl.len()) % (len(names) // 50), maintain_order=True)
    texts = texts.agg(pl.col("name").head(15).str.join(" and "))["name"]
    (folder / "corpus.txt").write_text("\n".join(texts))
    params = YAML(typ="safe").load(folder / "params.yaml")
    params |= {"releases": RELEASES, "sample": sample, "tuning": dict.fromkeys(params["tuning"], 0)}
    params["network"]["epochs"], params["senses"]["corpus"], params["encoders"]["words"] = 1, "corpus.txt", "corpus.txt"
    YAML(typ="safe").dump(params, folder / "params.yaml")
    return texts[0]


def stages(folder):
    """The words of each stage's command after `atomsense`, in the order of dvc.yaml."""
    for stage in YAML(typ="safe").load(folder / "dvc.yaml")["stages"].values():
        for release in RELEASES if "do" in stage else [""]:
            yield stage.get("do", stage)["cmd"].replace("${key}", release).split()[1:]


def gigabytes(*folders):
    """Hard links count once."""
    files = [file.stat() for folder in folders for file in folder.rglob("*")]
    return sum({file.st_ino: file.st_size for file in files}.values()) / 1e9


def main(folder, share, sample):
    def measure(label, *words):
        run = command(*words, cwd=folder)
        print(f"| {label} | {run} | {run.result:.0f} s of processor time |", flush=True)

    text = prepare(folder, share, sample)
    print(f"| disk, RRF | {gigabytes(folder / 'rrf'):.1f} GB |")
    for words in stages(folder):
        program = (sys.executable, "-c", WITH_RANDOM_VECTORS) if "embed" in words else ("atomsense",)
        measure(" ".join(words[1:]), *program, *words)
        if words[1:] == ["ingest", "new"]:
            shutil.rmtree(folder / "rrf")
    newest = ("--release", "data/releases/new")
    for name in ("semantic-groups", "word-senses"):
        measure(f"`promote {name} --dry-run`", "atomsense", "promote", name, "--dry-run")
    measure("transformers, one name", sys.executable, "-c", ONE_NAME, "models/encoder")
    for when in ("filling its caches", "again"):
        measure(f"first answer of `predict`, {when}", "atomsense", "predict", "tirzepatide")
        measure(f"first answer of `suggest`, {when}", "atomsense", "suggest", "tirzepatide", *newest)
        measure(f"first answer of `annotate`, {when}", "atomsense", "annotate", text)
    measure("`suggest`, 1,000 terms", "atomsense", "suggest", "--input", "terms.csv", *newest)
    measure("`audit`", "atomsense", "audit", "data/releases/new")
    for part in ("data", "models", "mlruns", ".cache"):
        print(f"| disk, {part} | {gigabytes(folder / part):.1f} GB |")
    print(f"| disk, in all | {gigabytes(folder):.1f} GB |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a new folder for the project")
    parser.add_argument("--share", type=float, default=1.0, help="of the UMLS's 17M atoms")
    parser.add_argument("--sample", type=float, default=0.05, help="as in params.yaml")
    arguments = parser.parse_args()
    main(arguments.folder.resolve(), arguments.share, arguments.sample)
