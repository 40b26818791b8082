"""Guess a hidden concept from the words around it.

A context and a concept are each the sum of their features' vectors, and their dot product is the score. A concept's
features are itself, its ancestors and relations, its types and the words of its names, so one that the corpus never
mentions still has a vector. The model learns from unambiguous mentions, with the mention hidden.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from atomsense.release.semantic_types import GROUP_OF_TYPE, GROUPS
from atomsense.runtime.arrays import map_array
from atomsense.runtime.progress import progress
from atomsense.senses.concepts import Indices, all_names
from atomsense.senses.context.bags import Bags
from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.index import Index
from atomsense.senses.settings import ContextSettings
from atomsense.senses.sparse import places_of, used_columns

TEXTS_IN_BATCH = 48
COMMON = 300  # texts; mentions of a commoner concept are thinned to this
GENERATIONS, FADING = 8, 0.8
KINDS = {kind: number for number, kind in enumerate(sorted([*GROUPS, *GROUP_OF_TYPE]))}
VECTORS_KEPT = 1 << 17

Vectors = NDArray[np.float32]


def concept_features(index: Index, vocabulary: Vocabulary, senses: Indices) -> csr_array:
    columns: list[int] = []
    graph, weights, pointers = index.graph, [], [0]
    types, groups = (index.concepts[name].gather(senses).to_list() for name in ("types", "group"))
    for sense, own_types, group in zip(senses.tolist(), types, groups, strict=True):
        generations = enumerate(graph.generations(sense, GENERATIONS))
        ancestors = {node: FADING**distance for distance, nodes in generations for node in nodes}
        related = dict.fromkeys(graph.row("RO", sense), 1.0)
        kinds = {graph.size + KINDS[kind]: 1.0 for kind in [*(own_types or ()), group] if kind in KINDS}
        for part, length in (({sense: 1.0}, 1), (ancestors, 1), (related, 0.5), (kinds, 1)):
            scale = length / (math.hypot(*part.values()) or 1)
            columns += part
            weights += [weight * scale for weight in part.values()]
        pointers.append(len(columns))
    nodes = csr_array((weights, columns, pointers), (len(senses), graph.size + len(KINDS)), np.float32)
    return hstack([nodes, vocabulary.weights(all_names(index.concepts, senses))], "csr", np.float32)


@dataclass(frozen=True)
class _Table:
    """Vectors that learn by Adagrad, a few rows at a time."""

    vectors: Vectors
    history: Vectors
    learning_rate: float

    @classmethod
    def random(cls, rows: int, settings: ContextSettings, rng: np.random.Generator) -> "_Table":
        vectors = 0.01 * rng.standard_normal((rows, settings.width), np.float32)
        return cls(vectors, np.full(rows, 0.01, np.float32), settings.learning_rate)

    def update(self, rows: Indices, gradient: Vectors) -> None:
        self.history[rows] += np.einsum("ij,ij->i", gradient, gradient) / gradient.shape[1]
        gradient *= (self.learning_rate / np.sqrt(self.history[rows]))[:, None]
        self.vectors[rows] -= gradient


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
    rng, texts = np.random.default_rng(seed), bags.texts.shape[0]
    distinct, labels, frequency = np.unique(senses, return_inverse=True, return_counts=True)
    columns, features = used_columns(concept_features(index, vocabulary, distinct))
    local = hstack([-bags.own, bags.near], "csr", np.float32)
    words, concepts = (_Table.random(rows, settings, rng) for rows in (local.shape[1], len(columns)))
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
        sums, candidates = contexts @ words.vectors[word_rows], described @ concepts.vectors[concept_rows]
        hidden, every = sums[len(batch) :] + sums[text], np.arange(len(rows))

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
        concepts.update(concept_rows, described.T @ (error.T @ hidden))
        words.update(word_rows, contexts.T @ np.vstack([by_text, by_question]))

    with progress("Learning contexts", settings.epochs * texts) as advance:
        for _ in range(settings.epochs if texts else 0):
            for batch in np.array_split(rng.permutation(texts), texts // TEXTS_IN_BATCH + 1):
                step(batch)
                advance(len(batch))
    np.save(folder / "cloze.words.npy", words.vectors.astype(np.float16))
    np.save(folder / "cloze.concepts.npy", concepts.vectors.astype(np.float16))
    np.save(folder / "cloze.features.npy", columns)


class Cloze:
    def __init__(self, folder: Path, index: Index, vocabulary: Vocabulary) -> None:
        self._index, self._vocabulary = index, vocabulary
        self.words, self._concepts, self._features = (
            map_array(folder / f"cloze.{name}.npy") for name in ("words", "concepts", "features")
        )
        self._known: dict[int, Vectors] = {}

    def concept_vectors(self, senses: Indices) -> Vectors:
        if len(self._known) > VECTORS_KEPT:
            self._known.clear()
        if new := sorted({sense for sense in senses.tolist() if sense not in self._known}):
            columns, features = used_columns(concept_features(self._index, self._vocabulary, np.array(new)))
            rows, vectors = (
                places_of(self._features, columns),
                np.zeros((len(columns), self.words.shape[1]), np.float32),
            )
            vectors[rows >= 0] = self._concepts[rows[rows >= 0]]
            self._known.update(zip(new, features @ vectors, strict=True))
        return np.array([self._known[sense] for sense in senses.tolist()]).reshape(len(senses), self.words.shape[1])

    def scores(self, bags: Bags, question: Indices, sense: Indices) -> NDArray[np.float64]:
        rows, contexts = used_columns(hstack([bags.whole, bags.near], "csr"))
        hidden = contexts @ self.words[rows].astype(np.float32)
        return np.asarray((hidden[question] * self.concept_vectors(sense)).sum(1), float)
