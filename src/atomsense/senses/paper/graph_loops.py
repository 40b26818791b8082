"""The inner loops of both kinds of PageRank. A graph is the `pointers` and `columns` of its sparse rows."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from atomsense.runtime.compiling import compiled
from atomsense.runtime.lookup import Indices

DAMPING = 0.85
ITERATIONS, SETTLED = 45, 1e-10  # each leaves 0.56 of the error, so about 1e-11 in all
SEARCH_STEPS = 20

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]


def as_arrays(rows: csr_array) -> tuple[Ints, Ints]:
    """Of one type and read-only, whether or not they are mapped from disk, so that each loop is compiled once."""
    pointers, columns = (np.asarray(part, np.int32).view() for part in (rows.indptr, rows.indices))
    pointers.flags.writeable = columns.flags.writeable = False
    return pointers, columns


@compiled
def induced(
    firsts: Indices, nodes: Indices, rows: Indices, pointers: Ints, columns: Ints, place: Ints
) -> tuple[Ints, Ints]:
    """The edges within each block of `nodes`, whose neighbours stand in `rows`. `place` is -1 for every node."""
    edges = np.empty(4 * len(nodes), np.int32)
    size = 0
    starts = np.zeros(len(nodes) + 1, np.int32)
    for block in range(len(firsts) - 1):
        first, end = firsts[block], firsts[block + 1]
        for member in range(first, end):
            place[nodes[member]] = member
        for member in range(first, end):
            neighbours = columns[pointers[rows[member]] : pointers[rows[member] + 1]]
            if size + end - first > len(edges):
                edges = np.concatenate((edges, edges))
            if len(neighbours) > SEARCH_STEPS * (end - first):  # a hub: look the few members up among its neighbours
                for other in range(first, end):
                    found = min(np.searchsorted(neighbours, nodes[other]), len(neighbours) - 1)
                    edges[size] = other
                    size += neighbours[found] == nodes[other]
            else:
                for neighbour in neighbours:
                    if place[neighbour] >= 0:
                        edges[size] = place[neighbour]
                        size += 1
            starts[member + 1] = size
        for member in range(first, end):
            place[nodes[member]] = -1
    return starts, edges[:size]


@compiled
def ranks_by_block(firsts: Indices, pointers: Ints, columns: Ints) -> Floats:
    size = len(pointers) - 1
    ranks = np.ones(size)
    earlier = np.zeros(size)
    given = np.empty(size)
    for block in range(len(firsts) - 1):
        first = firsts[block]
        end = firsts[block + 1]
        weight = 2.0
        for _ in range(ITERATIONS):
            # Chebyshev's acceleration of the power method, which an undirected graph's real spectrum allows.
            weight = 1 / (1 - weight * DAMPING**2 / 4)
            change = 0.0
            for node in range(first, end):
                given[node] = DAMPING * ranks[node] / max(pointers[node + 1] - pointers[node], 1)
            for node in range(first, end):
                received = 1.0
                for edge in range(pointers[node], pointers[node + 1]):
                    received += given[np.uint32(columns[edge])]
                earlier[node], ranks[node] = ranks[node], earlier[node] + weight * (received - earlier[node])
                change += abs(ranks[node] - earlier[node])
            if change < SETTLED:
                break
        ranks[first:end] /= ranks[first:end].sum()
    return ranks


@compiled
def walked(
    pointers: Ints,
    columns: Ints,
    origins: Indices,
    questions: Indices,
    context_pointers: Ints,
    contexts: Ints,
    masses: Floats,
    tolerance: float,
) -> Floats:
    """For each of the sorted `origins`, its personalised PageRank summed over the context of its question.

    A walk pushes its mass outwards until no node holds more than `tolerance` for each of its edges.
    """
    size = len(pointers) - 1
    received = np.zeros(size)
    held = np.zeros(size)
    found = np.zeros(len(origins))
    queue = np.empty(size + 1, np.int32)
    reached = np.empty(size, np.int32)
    touched = 0
    for case, origin in enumerate(origins):
        if not case or origin != origins[case - 1]:
            for node in reached[:touched]:
                received[node] = held[node] = 0
            received[origin] = 1
            held[origin] = 1
            reached[0] = origin
            queue[0] = origin
            touched = 1
            head = 0
            tail = int(tolerance * (pointers[origin + 1] - pointers[origin]) < 1)
            while head != tail:
                node = queue[head]
                head = (head + 1) % len(queue)
                share = DAMPING * held[node] / max(pointers[node + 1] - pointers[node], 1)
                held[node] = 0
                for other in columns[pointers[node] : pointers[node + 1]]:
                    if not received[other]:
                        reached[touched] = other
                        touched += 1
                    limit = tolerance * (pointers[other + 1] - pointers[other])
                    if held[other] <= limit < held[other] + share:
                        queue[tail], tail = other, (tail + 1) % len(queue)
                    received[other] += share
                    held[other] += share
        for entry in range(context_pointers[questions[case]], context_pointers[questions[case] + 1]):
            found[case] += (1 - DAMPING) * masses[entry] * received[contexts[entry]]
    return found
