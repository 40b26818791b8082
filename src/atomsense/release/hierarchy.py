"""Each atom's node near the top: the one that most of its paths go through, or else most of its synonyms' paths.

That is the second-top node, unless it is a wrapper, which holds nearly all of its source's paths and so says nothing.
Ids are joined by their 64-bit hashes, which take half the memory and time of text.
"""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.formats.rrf import Reduce

ROWS_IN_PART = 2_000_000
WRAPPER_SHARE = 0.9

Numbers = NDArray[np.int64]


def read_paths(read: Callable[[Reduce], pl.DataFrame], past_wrappers: bool) -> pl.DataFrame:
    """The number of `paths` from each `atom` through each `node`. `read` reduces each block of AUI, SAB and PTR."""
    paths = read(_count_second_nodes)
    through = paths.group_by("source", "node").agg(pl.sum("paths"))
    wrapped = through.filter(pl.col("paths") >= WRAPPER_SHARE * pl.sum("paths").over("source"))["source"].implode()
    if past_wrappers and len(wrapped[0]):
        # Whole paths fill gigabytes, so the few sources that need them are read again.
        whole = read(lambda rows: rows.filter(pl.col("SAB").hash().is_in(wrapped)).drop_nulls())
        deeper = [nodes_below_wrappers(rows) for rows in whole.partition_by("SAB")]
        paths = pl.concat([paths.filter(~pl.col("source").is_in(wrapped)), *map(_counted, deeper)])
    return paths.drop("source").rechunk()


def nodes_below_wrappers(paths: pl.DataFrame) -> pl.DataFrame:
    """Give one source's paths their `node`. The descent counts only as far as a level where the hierarchy forks."""
    steps = paths["PTR"].str.split(".")
    inside = pl.repeat(True, len(paths), eager=True)  # the paths that go through every wrapper so far
    others: float = len(paths)  # than the wrappers' own
    nodes = found = paths["AUI"]
    for depth in count(1):
        above = steps.list.get(depth, null_on_oob=True)
        nodes = above.fill_null(paths["AUI"]).zip_with(inside, nodes)
        branches = above.filter(inside).drop_nulls().value_counts(sort=True)
        if depth == 1 or len(branches) > 1:
            found = nodes
        if branches.is_empty():
            break
        wrapper, through = branches.row(0)
        others -= (paths["AUI"] == wrapper).sum()
        if through < WRAPPER_SHARE * others:
            break
        inside &= above.eq_missing(wrapper)
    return paths.with_columns(node=found)


def _count_second_nodes(rows: pl.DataFrame) -> pl.DataFrame:
    """A child of the root is its own node."""
    second = pl.col("PTR").str.split_exact(".", 1).struct.field("field_1")
    return _counted(rows.drop_nulls(["AUI", "PTR"]).with_columns(node=pl.coalesce(second, "AUI")))


def _counted(paths: pl.DataFrame) -> pl.DataFrame:
    atom, node = (paths[column].hash().to_numpy() for column in ("AUI", "node"))
    # An atom's paths stand together, so a sort within its run of rows brings equal nodes together.
    runs = np.cumsum(atom != np.roll(atom, 1), dtype=np.uint64)
    order = (runs << np.uint64(32) | node >> np.uint64(32)).argsort()
    starts = np.flatnonzero((np.diff(runs, prepend=np.uint64(2**63)) != 0) | (node[order] != np.roll(node[order], 1)))
    first = order[starts]
    sizes = np.diff(starts, append=len(order)).astype(np.uint32)
    return pl.DataFrame(
        {"atom": atom[first], "node": node[first], "source": paths["SAB"].hash()[first], "paths": sizes}
    )


class Hierarchy:
    def __init__(self, paths: pl.DataFrame) -> None:
        self._paths = paths
        self._nodes = paths["node"].unique().implode()

    def keys(self) -> list[pl.Expr]:
        """What `of_atoms` needs of a row of MRCONSO, besides the key of its descriptor."""
        atom = pl.col("AUI").hash()
        return [atom.alias("atom"), pl.when(atom.is_in(self._nodes)).then("STR").alias("node_name")]

    def of_atoms(self, everything: pl.DataFrame, synonym_keys: Callable[[], pl.Series]) -> pl.Series:
        """For the rows that are `kept`. Nodes and synonyms count also if they are not."""
        named = everything.select("node_name", node="atom").drop_nulls()
        names = named["node_name"].unique().sort()  # so that the first in the alphabet wins a tie
        ranks = named.select("node", rank=names.search_sorted(named["node_name"]))
        rows = everything.select("atom").with_row_index("row")
        contexts = pl.concat(
            paths.join(ranks, on="node", maintain_order="left")
            .join(atoms, on="atom", maintain_order="left")
            .select("row", "rank", "paths")
            for paths, atoms in _in_parts("atom", self._paths, rows)
        )
        row, rank, paths = (column.cast(pl.Int64).to_numpy() for column in contexts)
        found = _commonest(row, rank, paths, len(everything))
        # An atom without a path takes the node of the first of these that has any.
        for keys in (synonym_keys(), everything["SDUI key"]):
            waiting = (found < 0) & (everything["kept"] & keys.is_not_null()).to_numpy()
            if waiting.any():
                # Atoms that share a key pool their paths in the first of them.
                first = rows.select(pl.first("row").over(keys)).to_series().to_numpy().astype(np.int64)
                wanted = np.zeros(len(everything), bool)
                wanted[first[waiting]] = True
                useful = wanted[first[row]]
                pooled = _commonest(first[row[useful]], rank[useful], paths[useful], len(everything))
                found[waiting] = pooled[first[waiting]]
        return names.gather(pl.Series(found).filter(everything["kept"]).replace(-1, None)).alias("hierarchy")


def _commonest(row: Numbers, rank: Numbers, paths: Numbers, rows: int) -> Numbers:
    """For each row, the rank with the most paths, and then the lowest; or -1."""
    ranks = int(rank.max(initial=0)) + 1
    pairs = row * ranks + rank
    order = pairs.argsort(kind="stable")  # which is quick, since MRHIER is nearly in the order of MRCONSO
    starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    totals = np.add.reduceat(paths[order], starts)
    first = order[starts]
    least = np.zeros(rows, np.int64)
    np.minimum.at(least, row[first], rank[first] - totals * ranks)
    return np.where(least < 0, least % ranks, -1)


def _in_parts(key: str, *tables: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, ...]]:
    """Matching parts of each table. Joining part by part takes a fraction of the memory."""
    parts = len(tables[0]) // ROWS_IN_PART + 1
    numbers = [(table[key] % parts).cast(pl.UInt16) for table in tables]
    for part in range(parts):
        yield tuple(table.filter(number == part) for table, number in zip(tables, numbers, strict=True))
