"""Each atom's second-top node: the one that most of its paths go through, or else most of its synonyms' paths.

Ids are joined by their 64-bit hashes, which take half the memory and time of text.
"""

import polars as pl

# An atom takes the node of the first of these that has any path.
LEVELS = {"atom": ("AUI",), "source_concept_key": ("SAB", "SCUI"), "descriptor_key": ("SAB", "SDUI")}


def count_paths(rows: pl.DataFrame) -> pl.DataFrame:
    """Reduce a block of MRHIER. A child of the root is its own node."""
    second = pl.col("PTR").str.split_exact(".", 1).struct.field("field_1")
    paths = rows.drop_nulls().select(atom=pl.col("AUI").hash(), node=pl.coalesce(second, "AUI").hash())
    return paths.group_by("atom", "node").len("paths")


class Hierarchy:
    def __init__(self, paths: pl.DataFrame) -> None:
        self._paths, self._nodes = paths, paths["node"].unique().implode()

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
        contexts = self._paths.join(ranks, on="node").join(everything.select(*LEVELS), on="atom")
        atoms = everything.select(*LEVELS).filter(everything["kept"])
        found = []
        for level in LEVELS:
            totals = contexts.drop_nulls(level).group_by(level, "rank").agg(pl.sum("paths"))
            merit = pl.col("rank").cast(pl.Int64) - pl.col("paths").cast(pl.Int64) * len(names)
            commonest = totals.select(level, merit=merit).group_by(level).min()
            found.append(atoms.select(level).join(commonest, on=level, how="left", maintain_order="left")["merit"])
        return names.gather(pl.select(pl.coalesce(found) % max(len(names), 1)).to_series()).alias("hierarchy")
