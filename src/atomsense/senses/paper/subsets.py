"""Choose the relation subset for each word: the one on which Algorithm 1 does best at its senses' unambiguous
mentions in the corpus. No label of an ambiguous word is used."""

from pathlib import Path

import numpy as np
import polars as pl

from atomsense.senses.choices import credit
from atomsense.senses.concepts import Indices
from atomsense.senses.graph import Graph
from atomsense.senses.methods import SUBSETS
from atomsense.senses.paper.pagerank import algorithm1, window
from atomsense.senses.questions import Questions

WINDOWS_KEPT = 8  # for each concept


def windows(questions: Questions, size: int) -> pl.DataFrame:
    """The concepts around some unambiguous mentions of each concept."""
    senses = questions.asked["senses"].list.first()
    rows = np.flatnonzero(senses.to_frame().select(pl.int_range(pl.len()).over("senses") < WINDOWS_KEPT).to_series())
    around = window(questions.subset(rows), size).group_by("question").agg(nearby=pl.col("senses").explode())
    around = around.sort("question")
    return around.select("nearby", sense=senses.gather(rows).gather(around["question"]))


def write_windows(found: list[pl.DataFrame], folder: Path) -> None:
    kept = pl.concat(found).filter(pl.int_range(pl.len()).over("sense") < WINDOWS_KEPT)
    kept.sort("sense", maintain_order=True).rechunk().write_parquet(folder / "windows.parquet")


def choose_subsets(folder: Path, graph: Graph, words: pl.Series, frequency: Indices, depth: int) -> Indices:
    """An index into SUBSETS for each list of senses. With no mention to go by, it is the first."""
    distinct = words.unique(maintain_order=True).to_frame("senses").with_row_index("word")
    trials = distinct.with_columns(sense="senses").explode("sense")
    trials = trials.join(pl.read_parquet(folder / "windows.parquet", glob=False), on="sense").with_row_index("trial")

    def pairs(concepts: pl.Expr) -> tuple[Indices, Indices]:
        owner, node = trials.select("trial", node=concepts).explode("node").cast(pl.Int64).to_numpy().T
        return owner, node

    initial, candidates = pairs(pl.concat_list("senses", "nearby")), pairs(pl.col("senses"))
    word, right = trials["word"].to_numpy(), trials["sense"].to_numpy()
    # Each sense counts by its frequency in the corpus, however many of its windows were kept.
    weight = frequency[right] / trials.select(pl.len().over("word", "sense")).to_series().to_numpy()
    scores = [
        np.bincount(
            word,
            weight * credit(*candidates, algorithm1(graph, initial, candidates, [subset], depth), right),
            len(distinct),
        )
        for subset in SUBSETS
    ]
    chosen = distinct.with_columns(subset=np.argmax(np.round(scores, 9), axis=0))
    return words.to_frame("senses").join(chosen, on="senses", maintain_order="left")["subset"].to_numpy()
