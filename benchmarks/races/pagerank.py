"""Algorithm 1 of El-Rab et al. on the parent-child graph, for the instances of the acronym benchmark."""

from functools import partial

import numpy as np
import polars as pl

import atomsense
from atomsense.senses.paper import pagerank
from atomsense.senses.requests import read_requests
from races.timing import alone, show

SUBSET, WARM_UP = "PAR/CHD", 20


def algorithm1(rules):
    index, instances = atomsense.load("word-senses").index, pl.read_parquet("data/benchmarks.parquet")
    questions = read_requests(instances.head(rules.scaled(len(instances))).to_dicts(), index).questions
    initial, options = pagerank.seeds(questions, 2), questions.options
    cases = [[node[owner == row].tolist() for owner, node in (initial, options)] for row in range(len(questions))]
    rounds = [range(WARM_UP), *[range(len(cases))] * rules.runs]
    ours = alone(partial(_ours, initial, options), rounds)
    for baseline, contender in (("networkx", _networkx), ("igraph", _igraph)):
        theirs = alone(partial(contender, index.graph.matrix(SUBSET).copy(), cases), rounds)
        assert np.allclose(ours.result, theirs.result, atol=1e-3)
        show(f"Algorithm 1 on {SUBSET}, {len(cases):,} instances", ours, baseline, theirs)


def _ours(initial, options):
    graph = atomsense.load("word-senses").index.graph

    def ranks(rows):
        chosen = [(owner[owner < len(rows)], node[owner < len(rows)]) for owner, node in (initial, options)]
        return pagerank.algorithm1(graph, *chosen, [SUBSET], 1)

    return ranks


def _networkx(matrix, cases):
    import networkx as nx

    graph = nx.from_scipy_sparse_array(matrix)

    def ranks(initial, candidates):
        found = nx.pagerank(graph.subgraph({*initial, *(other for node in initial for other in graph[node])}).copy())
        return [found[candidate] for candidate in candidates]

    return lambda rows: [rank for case in cases[: len(rows)] for rank in ranks(*case)]


def _igraph(matrix, cases):
    import igraph

    pairs = zip(*(ends.tolist() for ends in matrix.nonzero()), strict=True)
    graph = igraph.Graph(matrix.shape[0], [(one, other) for one, other in pairs if one < other])

    def ranks(initial, candidates):
        nodes = sorted({node for around in graph.neighborhood(initial) for node in around})
        found = dict(zip(nodes, graph.induced_subgraph(nodes).pagerank(), strict=True))
        return [found[candidate] for candidate in candidates]

    return lambda rows: [rank for case in cases[: len(rows)] for rank in ranks(*case)]
