"""What a competent user would write or install instead. Each prepares, and returns the work to time."""

import csv
import re
from collections import Counter, defaultdict

from atomsense.formats.rrf import COLUMNS
from atomsense.release.semantic_types import GROUP_OF_TYPE


def pandas_ingest(folder, out):
    import pandas as pd

    def read(table, columns):
        options = {"sep": "|", "quoting": csv.QUOTE_NONE, "dtype": str, "na_filter": False, "index_col": False}
        return pd.read_csv(folder / f"{table}.RRF", names=COLUMNS[table], usecols=columns.split(), **options)

    def work():
        """It checks nothing, and takes a concept's first group."""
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
        relations = read("MRREL", "CUI1 REL CUI2 SAB SUPPRESS").query("SUPPRESS == 'N' and CUI1 != CUI2")
        relations.drop(columns="SUPPRESS").to_parquet(out / "relations.parquet")
        read("MRDEF", "CUI SAB DEF SUPPRESS").query("SUPPRESS == 'N'").to_parquet(out / "definitions.parquet")

    return work


def dict_waterfall(training, terms):
    """Rows of name, source, source concept and group. It gives no evidence."""
    support = {"source": 20, "source_concept": 1, "name": 1, "trigram": 3, "parenthesis": 5}

    def keys_of(name, source, source_concept):
        words = name.lower().split(" ")
        keys = {"source": [source], "source_concept": [(source, source_concept)], "name": [name], "word": set(words)}
        keys["bigram"] = {" ".join(words[start : start + 2]) for start in range(len(words) - 1)}
        keys["trigram"] = {" ".join(words[start : start + 3]) for start in range(len(words) - 2)}
        keys["parenthesis"] = {f"{source} {found}" for found in re.findall(r"\([^()]+\)", name.lower())}
        return keys, len(words)

    def predict(tables, keys, length):
        known = {
            feature: {key: tables[feature][key] for key in keys[feature] if key in tables[feature]} for feature in keys
        }
        for feature, fewest in support.items():
            tops = ((counts.most_common(1)[0], counts.total(), key) for key, counts in known[feature].items())
            sure = [(n / total, total, key, group) for (group, n), total, key in tops if total >= fewest]
            if sure and max(sure)[0] >= 0.95:
                return max(sure)[-1]
        for feature in ["trigram", "word", "source"] * (length >= 3) + ["bigram", "word", "source"]:
            scores = Counter()
            for counts in [*known[feature].values(), *known["source"].values()] if known[feature] else ():
                scores.update({group: n / counts.total() for group, n in counts.items()})
            best = [*scores.most_common(2), (None, 0), (None, 0)]
            if round(best[0][1], 9) > round(best[1][1], 9):
                return best[0][0]
        return "DISO"

    def work():
        tables = defaultdict(lambda: defaultdict(Counter))
        for *term, group in training:
            for feature, keys in keys_of(*term)[0].items():
                for key in keys:
                    tables[feature][key][group] += 1
        return [predict(tables, *keys_of(*term)) for *term, _ in terms]

    return work


def padded_encoder(folder, names, max_tokens, pooling):
    """The loop on the model's card: fp32, in the order given, padded to the longest of each batch."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)

    @torch.inference_mode()
    def work():
        vectors = []
        for start in range(0, len(names), 128):
            options = {"padding": True, "truncation": True, "max_length": max_tokens, "return_tensors": "pt"}
            batch = tokenizer(names[start : start + 128], **options)
            states = model(**batch).last_hidden_state
            vectors.append((states * batch["attention_mask"][..., None]).sum(1) if pooling == "mean" else states[:, 0])
        return torch.nn.functional.normalize(torch.cat(vectors)).numpy()

    return work


def sentence_encoder(folder, names, max_tokens, pooling):
    """sentence-transformers' defaults, but for the same cut and pooling."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder))
    model.max_seq_length, model[1].pooling_mode = max_tokens, pooling
    return lambda: model.encode(names, normalize_embeddings=True)


def paper_training(inputs, labels, validation, wanted):
    """The paper's recipe in plain fp32 PyTorch, until it is as accurate as wanted or its 100 epochs are over."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    inputs, labels, validation = torch.tensor(inputs).float(), torch.tensor(labels), torch.tensor(validation)
    layers = nn.Linear(inputs.shape[1], 2048), nn.BatchNorm1d(2048), nn.ReLU(), nn.Dropout(0.2), nn.Linear(2048, 15)
    network, rows = nn.Sequential(*layers), (~validation).nonzero()[:, 0]
    optimizer = torch.optim.Adam(network.parameters(), 2e-5)

    def work():
        for epoch in range(1, 101):
            network.train()
            for batch in rows[torch.randperm(len(rows))].split(512):
                optimizer.zero_grad()
                nn.functional.cross_entropy(network(inputs[batch]), labels[batch]).backward()
                optimizer.step()
            with torch.no_grad():
                accuracy = (network.eval()(inputs[validation]).argmax(1) == labels[validation]).float().mean().item()
            if accuracy >= wanted or epoch == 100:
                return accuracy, epoch

    return work


def networkx_ranks(matrix, cases):
    import networkx as nx

    graph = nx.from_scipy_sparse_array(matrix)

    def ranks(initial, candidates):
        found = nx.pagerank(graph.subgraph({*initial, *(other for node in initial for other in graph[node])}).copy())
        return [found[candidate] for candidate in candidates]

    return lambda: [rank for case in cases for rank in ranks(*case)]


def igraph_ranks(matrix, cases):
    import igraph

    pairs = zip(*(ends.tolist() for ends in matrix.nonzero()), strict=True)
    graph = igraph.Graph(matrix.shape[0], [(one, other) for one, other in pairs if one < other])

    def ranks(initial, candidates):
        nodes = sorted({node for around in graph.neighborhood(initial) for node in around})
        found = dict(zip(nodes, graph.induced_subgraph(nodes).pagerank(), strict=True))
        return [found[candidate] for candidate in candidates]

    return lambda: [rank for case in cases for rank in ranks(*case)]


def mmlite_annotator(rrf, folder, sources=None):
    """mmlite without part-of-speech tagging or negation, on the same release."""
    from mmlite import MetaMapLite
    from mmlite.config import Settings
    from mmlite.index.build import build_index

    build_index(rrf / "MRCONSO.RRF", rrf / "MRSTY.RRF", folder, sources=sources)
    return MetaMapLite(Settings(index_directory=folder, enable_postagging=False, detect_negations=False))


def mmlite_annotation(rrf, folder, texts):
    mmlite = mmlite_annotator(rrf, folder)
    return lambda: sum(len(mmlite.process_text(text)) for text in texts)


ONE_NAME = """import sys, transformers as t
tokenizer, model = t.AutoTokenizer.from_pretrained(sys.argv[1]), t.AutoModel.from_pretrained(sys.argv[1])
model(**tokenizer(["aspirin"], return_tensors="pt"))"""
