"""Time each part beside its baseline, with the same threads, and check that they agree. Run it after `dvc repro`.

python benchmarks/speed.py [PART...]
"""

import sys
import tempfile
from pathlib import Path

import baselines
import numpy as np
import polars as pl
import synthetic
from racing import alone, command, show

import atomsense
from atomsense.encoders.transformer import TransformerEncoder, save_encoder
from atomsense.formats.documents import read_documents
from atomsense.opendata.abstracts import OPEN_MEDLINE, corpus_path
from atomsense.release.ingest import Filters, ingest
from atomsense.release.tables import Release

MINILM, BERT = Path("models/encoder"), "google-bert/bert-base-uncased"
OLD, NEW, RRF = Path("data/releases/open2021"), Path("data/releases/open2024"), Path("data/open/open2024")


def ingestion(scratch):
    rrf = synthetic.generate(scratch / "rrf", 0.1)
    ours, theirs = alone(_ingest, rrf, scratch / "ours"), alone(baselines.pandas_ingest, rrf, scratch)
    found, expected = (pl.read_parquet(folder / "atoms.parquet") for folder in (scratch / "ours", scratch))
    assert found.select("aui", "name", "hierarchy").rows() == expected.select("AUI", "STR", "hierarchy").rows()
    show("`ingest`, a tenth of a generated UMLS", "pandas", ours, theirs)


def _ingest(rrf, out):
    return lambda: ingest(rrf, out, Filters(), 0).digest


def waterfall(scratch):
    from atomsense.learning.terms import tidy

    sets = Release(OLD).labelled(), Release(NEW).labelled_since(Release(OLD))
    sets = [tidy(atoms).select("name", "source", "source_concept", "group") for atoms in sets]
    ours, theirs = alone(_waterfall, *sets, scratch), alone(baselines.dict_waterfall, *(atoms.rows() for atoms in sets))
    assert ours.result.to_list() == theirs.result
    show(f"Waterfall, {len(sets[0]):,} atoms fitted and {len(sets[1]):,} predicted", "dicts and Counters", ours, theirs)


def _waterfall(atoms, terms, scratch):
    from atomsense.groups.paper.waterfall import Waterfall, WaterfallSettings, fit_waterfall

    def work(rows=None):
        fit_waterfall(atoms[:rows], WaterfallSettings(), scratch / "waterfall")
        return Waterfall(scratch / "waterfall").predict(terms[:rows])["group"]

    work(100)  # loads the compiled loops
    return work


def encoding(scratch):
    save_encoder(BERT, 25, scratch / "bert")
    distinct = Release(NEW).labelled()["name"].unique().sort()
    for label, folder, size in (("MiniLM", MINILM, 8000), ("BERT-base", scratch / "bert", 1500)):
        names, manifest = distinct.sample(size, seed=2, shuffle=True).to_list(), TransformerEncoder(folder).manifest
        ours = alone(_encode, folder, names)
        rivals = {
            "the model card's loop": baselines.padded_encoder,
            "sentence-transformers": baselines.sentence_encoder,
        }
        for name, rival in rivals.items():
            theirs = alone(rival, folder, names, manifest["max_tokens"], manifest["pooling"])
            least = (ours.result * theirs.result).sum(1).min()
            assert least >= 0.99
            show(f"Encoding {size:,} names with {label} (least cosine {least:.4f})", name, ours, theirs)


def _encode(folder, names):
    encoder = TransformerEncoder(folder)
    encoder.encode(["a name"])
    return lambda: encoder.encode(names)


def training(_):
    from atomsense.groups.study import Study
    from atomsense.params import read_params

    study = Study(Path(), {"open2020": Path("data/releases/open2020")}, read_params(Path("params.yaml")).sampling)
    examples, validation = study.tuning_data()
    inputs = examples.inputs.batch(np.arange(len(validation)), 0.3, np.random.default_rng(0)).half().cpu().numpy()
    data = inputs, examples.labels, validation.to_numpy()
    ours = alone(_train, *data)
    theirs = alone(baselines.paper_training, *data, ours.result)
    reached = "the paper's recipe: {:.1%} after {} epochs".format(*theirs.result)
    show(f"Training on {len(inputs):,} atoms to {ours.result:.1%}", reached, ours, theirs)


def _train(vectors, labels, validation):
    from atomsense.groups.paper import network
    from atomsense.groups.paper.settings import NetworkSettings

    inputs, settings = network.Inputs(*np.split(vectors, [200, 584, 784], 1)), NetworkSettings(context_dropout=0)

    def work():
        *_, (trained, _) = network.train(inputs, labels, np.flatnonzero(~validation), np.ones(15, "f4"), settings, 0)
        return (network.logits(trained, inputs, np.flatnonzero(validation)).argmax(1) == labels[validation]).mean()

    return work


def algorithm1(_):
    from atomsense.senses.paper import pagerank
    from atomsense.senses.requests import read_requests

    index = atomsense.load("word-senses").index
    questions = read_requests(pl.read_parquet("data/benchmarks.parquet").to_dicts(), index).questions
    owner, node = pagerank.seeds(questions, 2)
    cases = [(node[owner == row].tolist(), senses) for row, senses in enumerate(questions.asked["senses"].to_list())]
    ours = alone(_ranks, (owner, node), questions.options)
    for name, rival in (("networkx", baselines.networkx_ranks), ("igraph", baselines.igraph_ranks)):
        theirs = alone(rival, index.graph.matrix("PAR/CHD").copy(), cases)
        assert np.allclose(ours.result, theirs.result, atol=1e-3)
        show(f"Algorithm 1 on PAR/CHD, {len(cases):,} instances", name, ours, theirs)


def _ranks(initial, options):
    from atomsense.senses.graph import Graph
    from atomsense.senses.paper import pagerank

    graph, first = Graph(Path("models/senses/index/graph")), tuple(part[:1] for part in options)
    pagerank.algorithm1(graph, first, first, ["PAR/CHD"], 1)  # loads the compiled loops
    return lambda: pagerank.algorithm1(graph, initial, options, ["PAR/CHD"], 1)


def annotation(scratch):
    texts = [document.text for document in read_documents(corpus_path(OPEN_MEDLINE))][::3][:10_000]
    ours, theirs = alone(_annotate, texts), alone(baselines.mmlite_annotation, RRF, scratch / "mmlite", texts)
    show(f"`annotate`, {len(texts):,} abstracts", "mmlite, which settles no senses", ours, theirs)


def _annotate(texts):
    senses = atomsense.load("word-senses")
    senses.annotate(texts[:200])  # loads the encoder and the compiled loops
    return lambda: len(senses.annotate(texts))


def first_answer(_):
    def second_run(*words):
        return [command(*words) for _ in range(2)][-1]

    theirs = second_run(sys.executable, "-c", baselines.ONE_NAME, MINILM)
    commands = {
        "`predict`": ("predict", "tirzepatide"),
        "`annotate`": ("annotate", "MAP fell after nitroprusside in rats."),
        "`annotate` with a close call": ("annotate", "MS, CA, PD and AD."),
    }
    for label, words in commands.items():
        show(f"First answer of {label}", "transformers, one name", second_run("atomsense", *words), theirs)


if __name__ == "__main__":
    print("| Work | Baseline | atomsense | Baseline's | Ratio |\n|---|---|---|---|---|")
    for part in (ingestion, waterfall, encoding, training, algorithm1, annotation, first_answer):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))
