"""What a competent user would write or install instead."""

import csv
from collections import Counter, defaultdict

import networkx as nx
import pandas as pd
import torch
from mmlite import MetaMapLite
from mmlite.config import Settings
from mmlite.index.build import build_index
from transformers import AutoModel, AutoTokenizer

from atomsense.formats.rrf import COLUMNS
from atomsense.release.semantic_types import GROUP_OF_TYPE


def pandas_ingest(folder, out):
    """Atoms with a group and a second-top node, and relations. It checks nothing, and picks the first of each."""

    def read(table, columns):
        options = {"sep": "|", "quoting": csv.QUOTE_NONE, "dtype": str, "na_filter": False, "index_col": False}
        return pd.read_csv(folder / f"{table}.RRF", names=COLUMNS[table], usecols=columns.split(), **options)

    everything = read("MRCONSO", "CUI LAT AUI SCUI SAB CODE STR SUPPRESS")
    types = read("MRSTY", "CUI TUI").assign(group=lambda rows: rows.TUI.map(GROUP_OF_TYPE)).drop_duplicates("CUI")
    paths = read("MRHIER", "AUI PTR").query("PTR != ''")
    paths["node"] = paths.PTR.str.split(".", n=2).str[1].fillna(paths.AUI)
    paths["hierarchy"] = paths.node.map(everything.set_index("AUI").STR)
    contexts = paths.merge(everything[["AUI", "SAB", "SCUI"]])[["SAB", "SCUI", "hierarchy"]]
    atoms = everything.query("LAT == 'ENG' and SUPPRESS == 'N'").merge(types, how="left")
    atoms = atoms.merge(contexts.drop_duplicates(["SAB", "SCUI"]), how="left")
    atoms.to_parquet(out / "atoms.parquet")
    read("MRREL", "CUI1 REL CUI2 SAB SUPPRESS").query("SUPPRESS == 'N'").to_parquet(out / "relations.parquet")
    return atoms


def count_with_dicts(atoms):
    """The waterfall's tables, less that of parentheses."""
    tables = defaultdict(lambda: defaultdict(Counter))
    for name, source, source_concept, group in atoms:
        tables["source"][source][group] += 1
        tables["source_concept"][source, source_concept][group] += 1
        tables["name"][name][group] += 1
        words = name.lower().split(" ")
        for length, feature in enumerate(("word", "bigram", "trigram"), 1):
            for key in {" ".join(words[start : start + length]) for start in range(len(words) - length + 1)}:
                tables[feature][key][group] += 1
    return tables


def padded_encoder(folder, max_tokens):
    """The loop on the model's card: fp32, in the order given, padded to the longest of each batch."""
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)

    @torch.inference_mode()
    def encode(names):
        vectors = []
        for start in range(0, len(names), 128):
            options = {"padding": True, "truncation": True, "max_length": max_tokens, "return_tensors": "pt"}
            batch = tokenizer(names[start : start + 128], **options)
            vectors.append((model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1))
        return torch.nn.functional.normalize(torch.cat(vectors)).numpy()

    return encode


def networkx_ranks(graph, initial, candidates):
    ranks = nx.pagerank(graph.subgraph({*initial, *(other for node in initial for other in graph[node])}).copy())
    return [ranks[candidate] for candidate in candidates]


def mmlite_annotator(rrf, folder, sources=None):
    """mmlite without part-of-speech tagging or negation, on the same release."""
    build_index(rrf / "MRCONSO.RRF", rrf / "MRSTY.RRF", folder, sources=sources)
    return MetaMapLite(Settings(index_directory=folder, enable_postagging=False, detect_negations=False))
