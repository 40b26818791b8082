"""Time each part beside its baseline, in one process with the same threads. Run it after `dvc repro`."""

import tempfile
import time
from pathlib import Path

import baselines
import networkx as nx
import numpy as np
import polars as pl

import atomsense
from atomsense.embeddings.transformer import TransformerEncoder
from atomsense.formats.documents import read_documents
from atomsense.groups.terms import tidy
from atomsense.groups.waterfall import WaterfallSettings, fit_waterfall
from atomsense.opendata.abstracts import OPEN_MEDLINE, corpus_path
from atomsense.release.ingest import Filters, ingest
from atomsense.release.tables import Release
from atomsense.senses import pagerank
from atomsense.senses.requests import read_requests

RRF, RELEASE, ENCODER = Path("data/open/open2024"), Path("data/releases/open2024"), Path("models/encoder")


def race(work, ours, theirs):
    seconds, results = [], []
    for contender in (ours, theirs):
        start = time.perf_counter()
        results.append(contender())
        seconds.append(time.perf_counter() - start)
    print(f"| {work} | {seconds[0]:.2f} s | {seconds[1]:.2f} s | {seconds[1] / seconds[0]:.1f}x |", flush=True)
    return results


def ingestion(scratch):
    ours, theirs = race(
        "`ingest`, 1.5M atoms; pandas",
        lambda: ingest(RRF, scratch / "release", Filters(), 0),
        lambda: baselines.pandas_ingest(RRF, scratch),
    )
    assert ours.atoms().collect()["aui"].to_list() == theirs.AUI.tolist()


def waterfall(scratch):
    atoms = tidy(Release(RELEASE).labelled())
    rows = atoms.select("name", "source", "source_concept", "group").rows()
    _, tables = race(
        "Waterfall tables, 1.5M atoms; dicts and Counters",
        lambda: fit_waterfall(atoms, WaterfallSettings(), scratch / "waterfall"),
        lambda: baselines.count_with_dicts(rows),
    )
    assert pl.read_parquet(scratch / "waterfall/trigram.parquet")["key"].n_unique() == len(tables["trigram"])


def encoding(_):
    names = Release(RELEASE).labelled()["name"].unique().sort().sample(8000, seed=1, shuffle=True).to_list()
    encoder = TransformerEncoder(ENCODER)
    padded = baselines.padded_encoder(ENCODER, encoder.max_tokens)
    encoder.encode(names[:9])
    ours, theirs = race(
        "Encoding 8,000 names; the model card's loop", lambda: encoder.encode(names), lambda: padded(names)
    )
    assert (ours * theirs).sum(1).min() > 0.99


def algorithm1(_):
    index = atomsense.load("word-senses").index
    questions = read_requests(pl.read_parquet("data/benchmarks.parquet").to_dicts(), index).questions
    (owner, node), options = pagerank.seeds(questions, 2), questions.options
    graph = nx.from_scipy_sparse_array(index.graph.matrix("PAR/CHD"))
    cases = [(node[owner == row].tolist(), senses) for row, senses in enumerate(questions.asked["senses"].to_list())]
    ours, theirs = race(
        f"Algorithm 1 on PAR/CHD, {len(cases):,} instances; networkx",
        lambda: pagerank.algorithm1(index.graph, (owner, node), options, ["PAR/CHD"], 1),
        lambda: [rank for case in cases for rank in baselines.networkx_ranks(graph, *case)],
    )
    assert np.allclose(ours, theirs, atol=1e-3)


def annotation(scratch):
    texts = [document.text for document in read_documents(corpus_path(OPEN_MEDLINE))][::16][:2000]
    senses, mmlite = atomsense.load("word-senses"), baselines.mmlite_annotator(RRF, scratch / "mmlite")
    senses.annotate(texts[:20])
    race(
        "`annotate`, 2,000 abstracts; mmlite, which settles no senses",
        lambda: senses.annotate(texts),
        lambda: [mmlite.process_text(text) for text in texts],
    )


if __name__ == "__main__":
    print("| Work; baseline | atomsense | Baseline | Ratio |\n|---|---|---|---|")
    for part in (ingestion, waterfall, encoding, algorithm1, annotation):
        with tempfile.TemporaryDirectory() as folder:
            part(Path(folder))
