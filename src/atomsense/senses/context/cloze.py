"""Guess a hidden concept from the words around it.

A context and a concept are each the sum of their features' vectors, and their dot product is the score. A concept's
features are itself, its ancestors and relations, its types and the words of its names, so one that the corpus never
mentions still has a vector. The model learns from unambiguous mentions, with the mention hidden.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack
from scipy.special import softmax

from atomsense.release.semantic_types import GROUP_OF_TYPE, GROUPS
from atomsense.runtime.lookup import positions
from atomsense.runtime.progress import progress
from atomsense.senses.concepts import Indices, all_names
from atomsense.senses.context.bags import Bags, Vocabulary
from atomsense.senses.index import Index
from atomsense.senses.sparse import unit_rows, used_columns

WIDTH, EPOCHS, LEARNING_RATE, TEXTS_IN_BATCH = 128, 2, 0.04, 48
COMMON = 300  # texts; mentions of a commoner concept are thinned to this
GENERATIONS, FADING = 8, 0.8
KINDS = pl.Series(sorted([*GROUPS, *GROUP_OF_TYPE]))

Vectors = NDArray[np.float32]


def concept_features(index: Index, vocabulary: Vocabulary, senses: Indices) -> csr_array:
    graph, rows = index.graph, index.concepts[senses]
    itself = csr_array((np.ones(len(senses), np.float32), (np.arange(len(senses)), senses)), (len(senses), graph.size))
    generation, ancestors = itself.astype(bool), csr_array(itself.shape, dtype=np.float32)
    for distance in range(GENERATIONS):
        generation = generation @ graph.matrix("above")
        ancestors = ancestors.maximum(generation * FADING**distance)
    related = unit_rows(graph.matrix("RO")[senses].astype(np.float32))
    typed = rows.select(kind=pl.concat_list(pl.col("types").fill_null([]), "group")).with_row_index().explode("kind")
    typed = typed.drop_nulls()
    cells = typed["index"].to_numpy(), positions(KINDS, typed["kind"])
    kinds = unit_rows(csr_array((np.ones(len(typed)), cells), (len(senses), len(KINDS))))
    nodes = itself + unit_rows(ancestors) + related / 2
    return hstack([nodes, kinds, vocabulary.weights(all_names(rows))], "csr", np.float32)


@dataclass(frozen=True)
class _Table:
    """Vectors that learn by Adagrad, a few rows at a time."""

    vectors: Vectors
    history: Vectors

    @classmethod
    def random(cls, rows: int, rng: np.random.Generator) -> "_Table":
        return cls(rng.normal(0, 0.01, (rows, WIDTH)).astype(np.float32), np.full(rows, 0.01, np.float32))

    def update(self, rows: Indices, gradient: Vectors) -> None:
        self.history[rows] += np.square(gradient).mean(1)
        self.vectors[rows] -= (LEARNING_RATE / np.sqrt(self.history[rows]))[:, None] * gradient


def train_cloze(
    index: Index, vocabulary: Vocabulary, bags: Bags, senses: Indices, frequency: Indices, seed: int, folder: Path
) -> None:
    """Each mention's rivals are the other concepts of its batch."""
    rng, texts = np.random.default_rng(seed), bags.texts.shape[0]
    distinct, labels = np.unique(senses, return_inverse=True)
    columns, features = used_columns(concept_features(index, vocabulary, distinct))
    words, concepts = _Table.random(vocabulary.size + vocabulary.near_width, rng), _Table.random(len(columns), rng)
    local = hstack([-bags.own, bags.near], "csr", np.float32)
    whole = csr_array((bags.texts.data, bags.texts.indices, bags.texts.indptr), (texts, local.shape[1]), np.float32)
    first_question = np.searchsorted(bags.text, np.arange(texts + 1))

    # With frequency, and the chance of being in a batch, taken out, the score measures the context alone.
    kept = np.minimum(frequency[distinct], COMMON)
    offsets = np.log(kept / -np.expm1(-TEXTS_IN_BATCH * kept / max(texts, 1))).astype(np.float32)
    chance = kept / frequency[distinct]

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
        error = softmax(np.where(excused, -np.inf, hidden @ candidates.T + offsets[rivals]), axis=1)
        error[every, right] -= 1
        by_question = error @ candidates
        by_text = csr_array((np.ones(len(rows), np.float32), (text, every)), (len(batch), len(rows))) @ by_question
        concepts.update(concept_rows, described.T @ (error.T @ hidden))
        words.update(word_rows, contexts.T @ np.vstack([by_text, by_question]))

    with progress("Learning contexts", EPOCHS * texts) as advance:
        for _ in range(EPOCHS if texts else 0):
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
            np.load(folder / f"cloze.{name}.npy", mmap_mode="r") for name in ("words", "concepts", "features")
        )

    def concept_vectors(self, senses: Indices) -> Vectors:
        distinct, which = np.unique(senses, return_inverse=True)
        columns, features = used_columns(concept_features(self._index, self._vocabulary, distinct))
        rows = positions(pl.Series(self._features), pl.Series(columns).cast(pl.Series(self._features).dtype))
        return np.asarray(features[:, rows >= 0] @ self._concepts[rows[rows >= 0]].astype(np.float32))[which]

    def scores(self, bags: Bags, question: Indices, sense: Indices) -> NDArray[np.float64]:
        rows, contexts = used_columns(hstack([bags.whole(), bags.near], "csr"))
        hidden = contexts @ self.words[rows].astype(np.float32)
        return np.asarray((hidden[question] * self.concept_vectors(sense)).sum(1), float)
