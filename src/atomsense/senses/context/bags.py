"""The words around a question, as sparse rows over a corpus's vocabulary."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from atomsense.runtime.lookup import Indices, ranges
from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.questions import Questions
from atomsense.senses.sparse import counted, unit_rows

WINDOW = 6  # tokens on each side
SLOTS = (-2, -1, 1, 2)  # the neighbours that also count by their position
SLOT_WORDS = 4_000  # only the commonest words do


@dataclass(frozen=True)
class Bags:
    """A question's whole text is `texts[text] - own`. Many share a text, so training never spells that out."""

    texts: csr_array
    text: Indices
    own: csr_array
    near: csr_array

    @classmethod
    def of(cls, questions: Questions, vocabulary: Vocabulary) -> Self:
        tokens = questions.tagged.tokens
        asked = len(questions)
        size = vocabulary.size
        ids = np.append(_ids(questions, vocabulary), -1)
        text_of = np.append(tokens.text, -1)
        counts = counted(text_of, ids, (len(questions.tagged.texts), size))
        texts = vocabulary.weighted(counts)
        text = questions.places[:, 0]

        question, span_text, *offsets = questions.spans.T
        first, end = tokens.covered(span_text, *offsets)
        own = counted(np.repeat(question, end - first), ids[ranges(first, end)], (asked, size))
        if own.nnz:
            cells = np.repeat(text, np.diff(own.indptr)), own.indices
            own.data *= texts[cells] / counts[cells]

        def beside(distances: list[int]) -> Indices:
            """A row for each distance, with the word that stands so far from each span."""
            steps = np.array(distances)[:, None]
            place = (np.where(steps < 0, first, end - 1) + steps).clip(-1, len(ids) - 1)
            return np.where(text_of[place] == span_text, ids[place], -1)

        around = beside([distance for distance in range(-WINDOW, WINDOW + 1) if distance])
        window = vocabulary.weighted(counted(np.tile(question, len(around)), around.ravel(), (asked, size)))
        # Each slot has a row of its own at first, so that each gets the same length.
        words = beside(list(SLOTS))
        rank = np.full((len(SLOTS), len(question)), SLOT_WORDS)
        rank[words >= 0] = vocabulary.rank[words[words >= 0]]
        rows = question * len(SLOTS) + np.arange(len(SLOTS))[:, None]
        columns = np.where(rank < SLOT_WORDS, rank + SLOT_WORDS * np.arange(len(SLOTS))[:, None], -1)
        slots = unit_rows(counted(rows.ravel(), columns.ravel(), (asked * len(SLOTS), SLOT_WORDS * len(SLOTS))))
        slots = csr_array((slots.data / 2, slots.indices, slots.indptr[:: len(SLOTS)].copy()), (asked, slots.shape[1]))
        return cls(texts, text, own, hstack([window, slots], "csr"))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        before = np.cumsum([0, *(part.texts.shape[0] for part in parts)])
        texts, own, near = (vstack([getattr(part, name) for part in parts], "csr") for name in ("texts", "own", "near"))
        text = np.concatenate([part.text + shift for part, shift in zip(parts, before, strict=False)])
        return cls(texts, text, own, near)

    @cached_property
    def whole(self) -> csr_array:
        return self.texts[self.text] - self.own


def _ids(questions: Questions, vocabulary: Vocabulary) -> Indices:
    """Of each token. Those of a text without a question count as unknown, which saves looking them up."""
    tokens = questions.tagged.tokens
    is_asked = (np.bincount(questions.places[:, 0], minlength=len(questions.tagged.texts)) > 0)[tokens.text]
    words = np.flatnonzero(np.bincount(tokens.word[is_asked]))
    ids = np.full(len(tokens.keys), -1)
    ids[words] = vocabulary.ids([tokens.keys[word] for word in words.tolist()])
    return np.where(is_asked, ids[tokens.word], -1)
