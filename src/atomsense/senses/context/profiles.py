"""What a corpus's unambiguous mentions say of each concept: how common it is, and the words that go with it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from atomsense.runtime.arrays import map_array
from atomsense.runtime.lookup import Indices
from atomsense.senses.context.bags import Bags
from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.index import Index
from atomsense.senses.sparse import map_rows, row_products, save_rows, unit_rows

PROFILE_WORDS = 500
CONCEPTS_AT_ONCE = 2_000


def write_profiles(bags: Bags, senses: Indices, concepts: int, folder: Path) -> Indices:
    """A profile is the sum of the texts that mention the concept. Returns the number of those for each concept."""
    mentioned = csr_array((np.ones(len(senses), bool), (senses, bags.text)), (concepts, bags.texts.shape[0]))
    blocks = (mentioned[start : start + CONCEPTS_AT_ONCE] for start in range(0, concepts, CONCEPTS_AT_ONCE))
    save_rows(vstack([_strongest(unit_rows(block @ bags.texts)) for block in blocks], "csr"), folder / "profiles")
    frequency: Indices = np.diff(mentioned.indptr).astype(np.int64)
    np.save(folder / "frequency.npy", frequency)
    return frequency


class Profiles:
    def __init__(self, folder: Path, index: Index, vocabulary: Vocabulary) -> None:
        self.frequency: Indices = map_array(folder / "frequency.npy")
        self._rows = map_rows(folder / "profiles", vocabulary.size)
        self._index = index
        self._vocabulary = vocabulary

    def frequency_of(self, senses: Indices) -> Indices:
        nodes = self._index.nodes[senses]
        return np.where(nodes >= 0, self.frequency[nodes], 0)

    def of(self, senses: Indices) -> csr_array:
        """A concept that the corpus never mentions has its own names for a profile."""
        nodes = self._index.nodes[senses]
        rows = self._rows[nodes.clip(0)]
        rows.data = rows.data * np.repeat(nodes >= 0, np.diff(rows.indptr))
        unseen = np.flatnonzero(self.frequency_of(senses) == 0)
        if not len(unseen):
            return rows
        names = self._vocabulary.weights(self._index.all_names(senses[unseen]))
        pointers = names.indptr[unseen.searchsorted(np.arange(len(senses) + 1))]
        return rows + csr_array((names.data, names.indices, pointers), (len(senses), names.shape[1]))

    def similarity(self, bags: Bags, question: Indices, sense: Indices) -> NDArray[np.float64]:
        distinct, which = np.unique(sense, return_inverse=True)
        return row_products(unit_rows(bags.whole), question, self.of(distinct), which)


def _strongest(rows: csr_array) -> csr_array:
    for row in np.flatnonzero(np.diff(rows.indptr) > PROFILE_WORDS):
        weights = rows.data[rows.indptr[row] : rows.indptr[row + 1]]
        weights[np.argpartition(weights, -PROFILE_WORDS)[:-PROFILE_WORDS]] = 0
    rows.eliminate_zeros()
    return rows
