"""Algorithm 1 of El-Rab et al. 2013, and personalised PageRank. Both work on a whole batch at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from atomsense.senses.concepts import Indices
from atomsense.senses.graph import LINKED, Graph
from atomsense.senses.questions import Questions
from atomsense.senses.sparse import row_products, used_columns

DAMPING = 0.85
ITERATIONS = 45  # each leaves 0.56 of the error, so about 1e-11 in all
GRAPHS_AT_ONCE = 100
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
        share = DAMPING / np.maximum(np.diff(self.edges.indptr), 1)
        earlier, ranks, weight = np.zeros(len(self.node)), np.ones(len(self.node)), 2.0
        for _ in range(ITERATIONS):
            # Chebyshev's acceleration of the power method, which an undirected graph's real spectrum allows.
            weight = 1 / (1 - weight * DAMPING**2 / 4)
            earlier, ranks = ranks, earlier + weight * (1 + self.edges @ (ranks * share) - earlier)
        return np.asarray(ranks / np.bincount(self.owner, ranks)[self.owner])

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

    def steps(members: Indices) -> tuple[Indices, Indices]:
        """The row of each member that has a neighbour, and that neighbour as a member of the same graph."""
        distinct, which = np.unique(members & 0xFFFFFFFF, return_inverse=True)
        found = graph.neighbours(distinct, subsets)[which].tocoo()
        return found.row, members[found.row] >> 32 << 32 | found.col

    members = np.unique(owner << 32 | node)
    for _ in range(depth):
        members = np.union1d(members, steps(members)[1])
    row, reached = steps(members)
    column = np.searchsorted(members, reached).clip(max=len(members) - 1)
    inside = members[column] == reached
    edges = csr_array((np.ones(inside.sum()), (row[inside], column[inside])), shape=(len(members),) * 2)
    return Subgraphs(members >> 32, members & 0xFFFFFFFF, edges)


def algorithm1(graph: Graph, initial: Pairs, candidates: Pairs, subsets: Sequence[str], depth: int) -> Floats:
    """Each candidate's PageRank in the subgraph around its question's initial nodes."""
    ranks = np.zeros(len(candidates[0]))
    for block in np.unique(candidates[0] // GRAPHS_AT_ONCE):
        starting, wanted = (owner // GRAPHS_AT_ONCE == block for owner, _ in (initial, candidates))
        graphs = subgraphs(graph, initial[0][starting], initial[1][starting], subsets, depth)
        ranks[wanted] = graphs.ranks()[graphs.rows(candidates[0][wanted], candidates[1][wanted])]
    return ranks


def walks(graph: Graph, nodes: Indices, tolerance: float = PUSH_TOLERANCE) -> csr_array:
    """Personalised PageRank from each node, by pushing its mass outwards until what is left is negligible."""
    linked, shape = graph.matrix(LINKED), (len(nodes), graph.size)
    residual = csr_array((np.ones(len(nodes)), (np.arange(len(nodes)), nodes)), shape)
    pushed = csr_array(shape)
    while True:
        degree = linked.indptr[residual.indices + 1] - linked.indptr[residual.indices]
        active = residual.data > tolerance * degree
        if not active.any():
            return (1 - DAMPING) * (pushed + residual)
        moving = csr_array((residual.data * active, residual.indices.copy(), residual.indptr.copy()), shape)
        moving.eliminate_zeros()
        origins, shares = used_columns(moving)
        shares.data = DAMPING * shares.data / np.maximum(degree[active], 1)
        pushed, residual = pushed + moving, residual - moving + shares @ linked[origins]


def personalised(graph: Graph, questions: Questions) -> Floats:
    """Each candidate's PageRank when the walk restarts at the other concepts of the whole text.

    On an undirected graph, the rank of c from t is the rank of t from c times degree(c) / degree(t). So one walk
    from each distinct candidate serves every text.
    """
    question, sense = questions.options
    context = questions.context.select("question", "senses", mass=1 / pl.col("senses").list.len())
    context = context.with_columns(pl.col("mass") / pl.len().over("question")).explode("senses")
    starts, pointers = context["senses"].cast(pl.Int64).to_numpy(), graph.matrix(LINKED).indptr

    def degree(nodes: Indices) -> Indices:
        return np.asarray(np.maximum(pointers[nodes + 1] - pointers[nodes], 1))

    mass = context["mass"].to_numpy() / degree(starts)
    restarts = csr_array((mass, (context["question"].to_numpy(), starts)), (len(questions), graph.size))
    distinct, which = np.unique(sense, return_inverse=True)
    return row_products(restarts, question, walks(graph, distinct), which) * degree(sense)
