"""MRREL as sparse matrices that are mapped from disk, by relation."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from atomsense.release.tables import Release
from atomsense.runtime.lookup import Indices
from atomsense.senses.methods import SUBSETS
from atomsense.senses.sparse import map_rows, save_rows

MAX_FAMILY = 300  # a parent with more children than this makes no siblings: it says little and would add millions
LINKED = "linked"  # every stored relation but SIB


def write_graph(release: Release, concepts: pl.DataFrame, folder: Path) -> dict[str, int]:
    """Returns each subset's number of stored edges."""
    numbered = concepts.lazy().select("concept").with_row_index("node")

    kind = pl.col("relation").cast(pl.Enum(["PAR", "CHD", "RB", "RN", "RO", "SIB"]), strict=False)
    rows = release.relations().select("concept", "other", kind).drop_nulls().join(numbered, on="concept")
    pairs = rows.join(numbered, left_on="other", right_on="concept").select("relation", "node", "node_right").collect()

    def matrix(relation: str) -> csr_array:
        ends = pairs.filter(relation=relation).drop("relation").cast(pl.Int32).to_numpy().T
        return csr_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(len(concepts),) * 2)

    parents = matrix("PAR") + matrix("CHD").T
    broader = matrix("RB") + matrix("RN").T
    children = parents.T.tocsr()
    directed = {"PAR/CHD": parents, "RB/RN": broader, "RO": matrix("RO"), "SIB": matrix("SIB")}
    matrices = {subset: edges + edges.T for subset, edges in directed.items()}
    matrices[LINKED] = matrices["PAR/CHD"] + matrices["RB/RN"] + matrices["RO"]
    small = np.diff(children.indptr) <= MAX_FAMILY
    matrices |= {"above": parents + broader, "parents": parents, "families": children.multiply(small[:, None])}
    folder.mkdir()
    for name, edges in matrices.items():
        save_rows(edges.tocsr(), folder / name.replace("/", "-"))
    return {subset: int(matrices[subset].nnz) // 2 for subset in SUBSETS}


class Graph:
    def __init__(self, folder: Path) -> None:
        self.matrix = cache(lambda name: map_rows(folder / name.replace("/", "-")))
        self._above = lru_cache(1 << 18)(partial(self.row, "above"))
        self.size: int = self.matrix(LINKED).shape[0]

    def row(self, name: str, node: int) -> list[int]:
        """One node's neighbours in one matrix."""
        edges = self.matrix(name)
        return list(edges.indices[edges.indptr.item(node) : edges.indptr.item(node + 1)].tolist())

    def generations(self, node: int, most: int) -> Iterator[set[int]]:
        """A node's parents and broader concepts, then theirs, and so on. None comes twice."""
        seen, generation = {node}, {node}
        for _ in range(most):
            generation = {parent for child in generation for parent in self._above(child)} - seen
            if not generation:
                return
            seen |= generation
            yield generation

    def neighbours(self, nodes: Indices, subsets: Sequence[str] = SUBSETS) -> csr_array:
        """A row for each node, true at its neighbours under any of the subsets."""
        rows = csr_array((len(nodes), self.size), dtype=bool)
        for subset in subsets:
            derived = subset == "SIB" and not self.matrix(subset).nnz
            rows += self._siblings(nodes) if derived else self.matrix(subset)[nodes]
        return rows

    def _siblings(self, nodes: Indices) -> csr_array:
        """Recent releases have no SIB rows. Siblings are found through shared parents, only when asked for."""
        rows = self.matrix("parents")[nodes] @ self.matrix("families")
        rows.data &= rows.indices != np.repeat(nodes, np.diff(rows.indptr))
        rows.eliminate_zeros()
        return rows
