"""Each atom's second-top node: the one that most of its paths go through, or else most of its synonyms' paths.

Ids are joined by their 64-bit hashes, which take half the memory and time of text.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

ROWS_IN_PART = 2_000_000
# An atom takes the node of the first of these that has any path.
LEVELS = {"atom": ("AUI",), "source_concept_key": ("SAB", "SCUI"), "descriptor_key": ("SAB", "SDUI")}


def count_paths(rows: pl.DataFrame) -> pl.DataFrame:
    """Reduce a block of MRHIER. A child of the root is its own node."""
    second = pl.col("PTR").str.split_exact(".", 1).struct.field("field_1")
    paths = rows.drop_nulls().select(atom=pl.col("AUI").hash(), node=pl.coalesce(second, "AUI").hash())
    return paths.group_by("atom", "node").len("paths")


class Hierarchy:
    def __init__(self, paths: pl.DataFrame) -> None:
        self._paths, self._nodes = paths.rechunk(), paths["node"].unique().implode()

    def keys(self) -> list[pl.Expr]:
        """What `of_atoms` needs of a row of MRCONSO."""
        keys = [
            pl.when(pl.all_horizontal(pl.col(columns).is_not_null()))
            .then(pl.concat_str(columns, separator="|").hash())
            .alias(level)
            for level, columns in LEVELS.items()
        ]
        return [*keys, pl.when(pl.col("AUI").hash().is_in(self._nodes)).then("STR").alias("node_name")]

    def of_atoms(self, everything: pl.DataFrame) -> pl.Series:
        """For the rows that are `kept`. Nodes and synonyms count also if they are not."""
        named = everything.select("node_name", node="atom").drop_nulls()
        names = named["node_name"].unique().sort()  # so that the first in the alphabet wins a tie
        ranks = named.select("node", rank=names.search_sorted(named["node_name"]))
        rows = everything.select("atom").with_row_index("row")
        contexts = pl.concat(
            paths.join(ranks, on="node").join(atoms, on="atom").select("row", "rank", "paths")
            for paths, atoms in _in_parts("atom", self._paths, rows)
        )
        # Most paths, and then the lowest rank, as one number that is least for the winner.
        merit = pl.col("rank").cast(pl.Int64) - pl.col("paths").cast(pl.Int64) * len(names)
        found = np.full(len(everything), -1, np.int32)
        for level in LEVELS:
            keys = everything.select(key=level)
            waiting = keys.with_row_index("row").filter(everything["kept"] & pl.Series(found < 0)).drop_nulls()
            known = contexts.select(keys["key"].gather(contexts["row"]), "rank", "paths").drop_nulls()
            for paths, atoms in _in_parts("key", known, waiting):
                totals = paths.join(atoms, on="key", how="semi").group_by("key", "rank").agg(pl.sum("paths"))
                best = atoms.join(totals.select("key", merit=merit).group_by("key").min(), on="key")
                found[best["row"].to_numpy()] = best["merit"].to_numpy() % max(len(names), 1)
        ranked = pl.Series(found).filter(everything["kept"]).replace(-1, None)
        return names.gather(ranked).alias("hierarchy")


def _in_parts(key: str, *tables: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, ...]]:
    """Matching parts of each table. Joining part by part takes a fraction of the memory."""
    parts = len(tables[0]) // ROWS_IN_PART + 1
    numbers = [(table[key] % parts).cast(pl.UInt16) for table in tables]
    for part in range(parts):
        yield tuple(table.filter(number == part) for table, number in zip(tables, numbers, strict=True))
