"""Algorithm 1 of El-Rab et al. 2013, and personalised PageRank. Both work on a whole batch at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from atomsense.runtime.lookup import Indices
from atomsense.senses.graph import LINKED, Graph
from atomsense.senses.paper.graph_loops import as_arrays, induced, ranks_by_block, walked
from atomsense.senses.questions import Questions

GRAPHS_AT_ONCE = 500
PUSH_TOLERANCE = 2e-5  # what a node may hold back, for each of its edges

Floats = NDArray[np.float64]
Pairs = tuple[Indices, Indices]  # questions and concepts


@dataclass(frozen=True)
class Subgraphs:
    """One graph for each question, as the blocks of one matrix. `owner` and `node` say what each row is."""

    owner: Indices
    node: Indices
    edges: csr_array

    def ranks(self) -> Floats:
        """PageRank within each graph. Teleports and dead ends both spread evenly, so one rescaling covers both."""
        firsts = np.flatnonzero(np.diff(self.owner, prepend=-1, append=-1))
        return ranks_by_block(firsts, *as_arrays(self.edges))

    def rows(self, owner: Indices, node: Indices) -> Indices:
        return np.searchsorted(self.owner << 32 | self.node, owner << 32 | node)


def window(questions: Questions, size: int) -> pl.DataFrame:
    """The `size` nearest mentions on each side of each question."""
    asked = questions.asked.select(target="start").with_row_index("question")
    context = questions.context.join(asked, on="question", maintain_order="left")
    before = pl.col("start") < pl.col("target")
    nearness = (pl.col("start") - pl.col("target")).abs().rank("ordinal").over("question", before)
    return context.filter(nearness <= size)


def seeds(questions: Questions, size: int) -> Pairs:
    """Algorithm 1's initial nodes, by question: the candidates, and every sense of the mentions in the window."""
    nearby = window(questions, size).select("question", "senses").explode("senses").cast(pl.Int64)
    question, sense = questions.options
    return np.r_[question, nearby["question"].to_numpy()], np.r_[sense, nearby["senses"].to_numpy()]


def subgraphs(graph: Graph, owner: Indices, node: Indices, subsets: Sequence[str], depth: int) -> Subgraphs:
    """The initial nodes, all nodes within `depth` of them, and every edge among those."""

    def adjacent(members: Indices) -> tuple[Indices, csr_array]:
        """The neighbours of the distinct nodes, and which row of them is each member's."""
        distinct, which = np.unique(members & 0xFFFFFFFF, return_inverse=True)
        return which, graph.neighbours(distinct, subsets)

    members = np.unique(owner << 32 | node)
    for _ in range(depth):
        which, neighbours = adjacent(members)
        found = neighbours[which].tocoo()
        members = np.union1d(members, members[found.row] >> 32 << 32 | found.col)
    which, neighbours = adjacent(members)
    neighbours.sort_indices()
    owner, node = members >> 32, members & 0xFFFFFFFF
    firsts = np.flatnonzero(np.diff(owner, prepend=-1, append=-1))
    pointers, columns = induced(firsts, node, which, *as_arrays(neighbours), np.full(graph.size, -1, np.int32))
    return Subgraphs(owner, node, csr_array((np.ones(len(columns), bool), columns, pointers), (len(members),) * 2))


def algorithm1(graph: Graph, initial: Pairs, candidates: Pairs, subsets: Sequence[str], depth: int) -> Floats:
    """Each candidate's PageRank in the subgraph around its question's initial nodes."""
    ranks = np.zeros(len(candidates[0]))
    for block in np.unique(candidates[0] // GRAPHS_AT_ONCE):
        starting, wanted = (owner // GRAPHS_AT_ONCE == block for owner, _ in (initial, candidates))
        graphs = subgraphs(graph, initial[0][starting], initial[1][starting], subsets, depth)
        ranks[wanted] = graphs.ranks()[graphs.rows(candidates[0][wanted], candidates[1][wanted])]
    return ranks


def personalised(graph: Graph, questions: Questions) -> Floats:
    """Each candidate's PageRank when the walk restarts at the other concepts of the whole text.

    On an undirected graph, the rank of c from t is the rank of t from c times degree(c) / degree(t). So one walk
    from each distinct candidate serves every text.
    """
    question, sense = questions.options
    context = questions.context.select("question", "senses", mass=1 / pl.col("senses").list.len())
    context = context.with_columns(pl.col("mass") / pl.len().over("question")).explode("senses")
    starts = context["senses"].cast(pl.Int64).to_numpy()
    pointers = graph.matrix(LINKED).indptr

    def degree(nodes: Indices) -> Indices:
        return np.asarray(np.maximum(pointers[nodes + 1] - pointers[nodes], 1))

    mass = context["mass"].to_numpy() / degree(starts)
    restarts = csr_array((mass, (context["question"].to_numpy(), starts)), (len(questions), graph.size))
    order = sense.argsort()
    ranks = np.empty(len(sense))
    edges = as_arrays(graph.matrix(LINKED))
    ranks[order] = walked(*edges, sense[order], question[order], *as_arrays(restarts), restarts.data, PUSH_TOLERANCE)
    return np.asarray(ranks * degree(sense))
