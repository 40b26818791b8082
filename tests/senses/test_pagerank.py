"""networkx is the oracle."""

import random
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from atomsense.runtime.lookup import positions
from atomsense.senses import choices
from atomsense.senses.paper import pagerank
from atomsense.senses.questions import Questions
from atomsense.text.reading import Batch

NODES = 30
INVERSE = {"PAR": "CHD", "RB": "RN", "RO": "RO", "SIB": "SIB"}
SUBSET = {"PAR": "PAR/CHD", "RB": "RB/RN", "RO": "RO", "SIB": "SIB"}


def word(node):
    return f"node{node:02}"


def random_release(index_of, seed):
    """Odd seeds have SIB rows, and even ones must derive them."""
    rng, graphs, rows = random.Random(seed), {name: nx.empty_graph(NODES) for name in SUBSET.values()}, []
    for relation in ["PAR", "PAR", "RB", "RO", "SIB"][: 4 + seed % 2] * 10:
        one, other = rng.sample(range(NODES), 2)
        graphs[SUBSET[relation]].add_edge(one, other)
        rows += [(one, relation, other), (other, INVERSE[relation], one)]
    for parent in range(NODES) if seed % 2 == 0 else ():
        children = {child for child, relation, other in rows if (relation, other) == ("PAR", parent)}
        graphs["SIB"].add_edges_from(combinations(children, 2))
    concepts = {word(node): ("T047", word(node)) for node in range(NODES)}
    return index_of(concepts, [(word(one), relation, word(other)) for one, relation, other in rows]), graphs, rng


def ask(index, rng):
    cases = [(rng.sample(range(NODES), 7), sorted(rng.sample(range(NODES), 3))) for _ in range(5)]
    texts, spans = [], []
    for context, _ in cases:
        before = " and ".join(map(word, context[:3])) + " "
        spans.append((len(texts), len(before), len(before) + 2))
        texts.append(f"{before}XX {' or '.join(map(word, context[3:]))}")
    candidates = [positions(index.concepts["concept"], [*map(word, senses)]).tolist() for _, senses in cases]
    return cases, Questions.at(index.tagger.tag(Batch(texts)), spans, candidates)


@pytest.mark.parametrize("seed", range(8))
def test_algorithm_1_matches_networkx(index_of, seed, monkeypatch):
    monkeypatch.setattr(pagerank, "GRAPHS_AT_ONCE", 2)
    index, graphs, rng = random_release(index_of, seed)
    cases, questions = ask(index, rng)
    for subsets in [*zip(graphs), ("PAR/CHD", "SIB"), tuple(graphs)]:
        whole, window, depth = nx.compose_all(graphs[name] for name in subsets), rng.randint(1, 3), rng.randint(0, 2)
        expected = []
        for context, senses in cases:
            initial = {*senses, *context[3 - window : 3 + window]}
            nodes = {node for start in initial for node in nx.ego_graph(whole, start, depth)}
            ranks = nx.pagerank(whole.subgraph(nodes), 0.85, tol=1e-13, max_iter=1000)
            expected += [ranks[sense] for sense in senses]
        found = pagerank.algorithm1(index.graph, pagerank.seeds(questions, window), questions.options, subsets, depth)
        np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_personalised_pagerank_matches_networkx(index_of, seed):
    index, graphs, rng = random_release(index_of, seed)
    cases, questions = ask(index, rng)
    whole = nx.compose_all(graph for name, graph in graphs.items() if name != "SIB")
    for (context, senses), found in zip(
        cases, pagerank.personalised(index.graph, questions).reshape(-1, 3), strict=True
    ):
        ranks = nx.pagerank(whole, 0.85, dict.fromkeys(context, 1), tol=1e-12, max_iter=1000)
        # A walk that starts on a node with no edge ends there, where networkx starts it again.
        kept = 1 - 0.85 * np.mean([whole.degree[node] == 0 for node in context])
        np.testing.assert_allclose(found, [kept * ranks[sense] for sense in senses], atol=3e-4)


def test_a_tie_of_k_scores_one_kth_and_goes_to_the_first():
    question, sense = np.array([0, 0, 0, 1, 1, 2]), np.array([5, 6, 7, 5, 6, 9])
    scores = np.array([1, 2, 2 + 1e-12, 3, 1, 0])
    assert choices.credit(question, sense, scores, np.array([7, 6, 9])).tolist() == [0.5, 0, 1]
    assert [rows.tolist() for rows in choices.ranking(question, scores)] == [[1, 3, 5], [2, 4, 5]]


def test_fitted_weights_recover_the_true_ones():
    rng = np.random.default_rng(0)
    signals, question = rng.normal(size=(30_000, 2)), np.repeat(np.arange(10_000), 3)
    utility = (signals @ [2, 0.5] + rng.gumbel(size=30_000)).reshape(-1, 3)
    is_right = (utility == utility.max(1, keepdims=True)).ravel()
    np.testing.assert_allclose(choices.fit_weights(question, signals, is_right, np.ones(2)), [2, 0.5], atol=0.08)
