"""The embedder of hashed features: a bag's vector is the weighted sum of its rows of a table, learnt by Adagrad.

The name encoder, the n-grams of the group model and the contexts of word senses are each one of these.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from atomsense.runtime.compiling import compiled, widened

Floats = NDArray[np.float32]


class Bags(NamedTuple):
    starts: NDArray[np.int64]  # of each bag among the others, and the end of the last
    rows: NDArray[np.int32]
    weights: Floats


def one_each(rows: NDArray[np.integer]) -> Bags:
    return Bags(np.arange(len(rows) + 1), rows.astype(np.int32), np.ones(len(rows), np.float32))


class Embedder(NamedTuple):
    """A table while it is learnt."""

    table: Floats
    squares: Floats  # for each row, the mean squares of its slopes so far, added up
    learning_rate: float

    @classmethod
    def of(cls, table: Floats, learning_rate: float, first_squares: float) -> Self:
        """`first_squares` keep the first steps of a rare row small."""
        return cls(table, np.full(len(table), first_squares, np.float32), float(learning_rate))

    def descend(self, bags: Bags, slopes: Floats) -> None:
        """One step for each bag, given the slope of the loss along its sum."""
        _descend_all(self, bags, np.ascontiguousarray(slopes, np.float32))


def sums(table: NDArray[Any], bags: Bags) -> Floats:
    return _sums(table.view(np.uint16) if table.dtype == np.float16 else table, bags)


@compiled
def add_bag(table: NDArray[Any], bags: Bags, bag: int, out: Floats) -> None:
    for place in range(bags.starts[bag], bags.starts[bag + 1]):
        row = bags.rows[place]
        weight = bags.weights[place]
        for column in range(table.shape[1]):
            out[column] += weight * widened(table[row, column])


@compiled
def descend_bag(embedder: Embedder, bags: Bags, bag: int, slope: Floats, pace: float) -> None:
    table, squares, learning_rate = embedder
    square = np.square(slope).mean()
    for place in range(bags.starts[bag], bags.starts[bag + 1]):
        row = bags.rows[place]
        weight = bags.weights[place]
        squares[row] += weight * weight * square
        step = np.float32(learning_rate * pace) * weight / np.sqrt(squares[row])
        for column in range(table.shape[1]):
            table[row, column] -= step * slope[column]


@compiled
def _sums(table: NDArray[Any], bags: Bags) -> Floats:
    found = np.zeros((len(bags.starts) - 1, table.shape[1]), np.float32)
    for bag in range(len(found)):
        add_bag(table, bags, bag, found[bag])
    return found


@compiled
def _descend_all(embedder: Embedder, bags: Bags, slopes: Floats) -> None:
    for bag in range(len(slopes)):
        descend_bag(embedder, bags, bag, slopes[bag], 1.0)
