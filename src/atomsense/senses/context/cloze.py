"""Guess a hidden concept from the words around it.

A context and a concept are each the sum of their features' vectors, and their dot product is the score. A concept's
features are itself, its ancestors and relations, its types and the words of its names, so one that the corpus never
mentions still has a vector. The model learns from unambiguous mentions, with the mention hidden.
"""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from atomsense.release.semantic_types import GROUP_OF_TYPE, GROUPS
from atomsense.runtime.arrays import map_array
from atomsense.runtime.lookup import Indices, places_of
from atomsense.runtime.progress import progress
from atomsense.senses.context.bags import Bags
from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.graph import Graph
from atomsense.senses.index import Index
from atomsense.senses.settings import ContextSettings
from atomsense.senses.sparse import used_columns

TEXTS_IN_BATCH = 48
COMMON = 300  # texts; mentions of a commoner concept are thinned to this
FIRST_SQUARES = 0.01
GENERATIONS = 8
FADING = 0.8
KINDS = {kind: number for number, kind in enumerate(sorted([*GROUPS, *GROUP_OF_TYPE]))}
VECTORS_KEPT = 1 << 17

Vectors = NDArray[np.float32]


def concept_features(index: Index, vocabulary: Vocabulary, senses: Indices) -> csr_array:
    graph = index.graph
    columns: list[int] = []
    weights = []
    pointers = [0]
    types, groups = (index.concepts[name].gather(senses).to_list() for name in ("types", "group"))
    for node, own_types, group in zip(index.nodes[senses].tolist(), types, groups, strict=True):
        kinds = {graph.size + KINDS[kind]: 1.0 for kind in [*(own_types or ()), group] if kind in KINDS}
        for part, length in (*_place_in_graph(graph, node), (kinds, 1)):
            scale = length / (math.hypot(*part.values()) or 1)
            columns += part
            weights += [weight * scale for weight in part.values()]
        pointers.append(len(columns))
    nodes = csr_array((weights, columns, pointers), (len(senses), graph.size + len(KINDS)), np.float32)
    return hstack([nodes, vocabulary.weights(index.all_names(senses))], "csr", np.float32)


def _place_in_graph(graph: Graph, node: int) -> list[tuple[dict[int, float], float]]:
    """A concept itself, its ancestors and its other relations, each with the length that they get together."""
    if node < 0:  # of a release that the model has not seen
        return []
    generations = enumerate(graph.generations(node, GENERATIONS))
    ancestors = {above: FADING**distance for distance, nodes in generations for above in nodes}
    return [({node: 1.0}, 1), (ancestors, 1), (dict.fromkeys(graph.row("RO", node), 1.0), 0.5)]


def train_cloze(
    index: Index,
    vocabulary: Vocabulary,
    bags: Bags,
    senses: Indices,
    settings: ContextSettings,
    seed: int,
    folder: Path,
) -> None:
    """Each mention's rivals are the other concepts of its batch."""
    from atomsense.encoders.embedder import Embedder, one_each  # which starts numba, and answering does without it

    rng = np.random.default_rng(seed)
    texts = bags.texts.shape[0]
    distinct, labels, frequency = np.unique(senses, return_inverse=True, return_counts=True)
    columns, features = used_columns(concept_features(index, vocabulary, distinct))
    local = hstack([-bags.own, bags.near], "csr", np.float32)
    starts = (0.01 * rng.standard_normal((rows, settings.width), np.float32) for rows in (local.shape[1], len(columns)))
    words, concepts = (Embedder.of(table, settings.learning_rate, FIRST_SQUARES) for table in starts)
    whole = csr_array((bags.texts.data, bags.texts.indices, bags.texts.indptr), (texts, local.shape[1]), np.float32)
    first_question = np.searchsorted(bags.text, np.arange(texts + 1))

    # With frequency, and the chance of being in a batch, taken out, the score measures the context alone.
    kept = np.minimum(frequency, COMMON)
    offsets = np.log(kept / -np.expm1(-TEXTS_IN_BATCH * kept / max(texts, 1))).astype(np.float32)
    chance = kept / frequency

    def step(batch: Indices) -> None:
        rows = np.concatenate([np.arange(first_question[text], first_question[text + 1]) for text in batch])
        text = np.repeat(np.arange(len(batch)), first_question[batch + 1] - first_question[batch])
        chosen = rng.random(len(rows)) < chance[labels[rows]]
        if not chosen.any():
            return
        rows, text = rows[chosen], text[chosen]
        rivals, right = np.unique(labels[rows], return_inverse=True)
        word_rows, contexts = used_columns(vstack([whole[batch], local[rows]], "csr"))
        concept_rows, described = used_columns(features[rivals])
        sums = contexts @ words.table[word_rows]
        candidates = described @ concepts.table[concept_rows]
        hidden = sums[len(batch) :] + sums[text]
        every = np.arange(len(rows))

        # The text's other concepts are no wrong answers: one of them may be hidden again in the same place.
        in_text = np.zeros((len(batch), len(rivals)), bool)
        in_text[text, right] = True
        excused = in_text[text]
        excused[every, right] = False
        error = hidden @ candidates.T + offsets[rivals]
        error[excused] = -np.inf
        np.exp(error - error.max(1, keepdims=True), out=error)
        error /= error.sum(1, keepdims=True)
        error[every, right] -= 1
        by_question = error @ candidates
        by_text = csr_array((np.ones(len(rows), np.float32), (text, every)), (len(batch), len(rows))) @ by_question
        concepts.descend(one_each(concept_rows), described.T @ (error.T @ hidden))
        words.descend(one_each(word_rows), contexts.T @ np.vstack([by_text, by_question]))

    with progress("Learning contexts", settings.epochs * texts) as advance:
        for _ in range(settings.epochs if texts else 0):
            for batch in np.array_split(rng.permutation(texts), texts // TEXTS_IN_BATCH + 1):
                step(batch)
                advance(len(batch))
    np.save(folder / "cloze.words.npy", words.table.astype(np.float16))
    np.save(folder / "cloze.concepts.npy", concepts.table.astype(np.float16))
    np.save(folder / "cloze.features.npy", columns)


class Cloze:
    def __init__(self, folder: Path, index: Index, vocabulary: Vocabulary) -> None:
        self._index = index
        self._vocabulary = vocabulary
        self.words, self._concepts, self._features = (
            map_array(folder / f"cloze.{name}.npy") for name in ("words", "concepts", "features")
        )
        self._known: dict[int, Vectors] = {}

    def concept_vectors(self, senses: Indices) -> Vectors:
        if len(self._known) > VECTORS_KEPT:
            self._known.clear()
        if new := sorted({sense for sense in senses.tolist() if sense not in self._known}):
            columns, features = used_columns(concept_features(self._index, self._vocabulary, np.array(new)))
            rows = places_of(self._features, columns)
            vectors = np.zeros((len(columns), self.words.shape[1]), np.float32)
            vectors[rows >= 0] = self._concepts[rows[rows >= 0]]
            self._known.update(zip(new, features @ vectors, strict=True))
        return np.array([self._known[sense] for sense in senses.tolist()]).reshape(len(senses), self.words.shape[1])

    def scores(self, bags: Bags, question: Indices, sense: Indices) -> NDArray[np.float64]:
        rows, contexts = used_columns(hstack([bags.whole, bags.near], "csr"))
        hidden = contexts @ self.words[rows].astype(np.float32)
        return np.asarray((hidden[question] * self.concept_vectors(sense)).sum(1), float)
