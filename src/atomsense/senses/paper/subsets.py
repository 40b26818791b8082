"""Choose the relation subset for each word: the one on which Algorithm 1 does best at its senses' unambiguous
mentions in the corpus. No label of an ambiguous word is used."""

from collections import defaultdict
from itertools import chain, groupby, islice
from pathlib import Path

import numpy as np
import polars as pl

from atomsense.runtime.lookup import Indices
from atomsense.senses.choices import credit
from atomsense.senses.graph import Graph
from atomsense.senses.mentions import Mention, Tagged
from atomsense.senses.methods import SUBSETS
from atomsense.senses.paper.pagerank import algorithm1

WINDOWS_KEPT = 8  # for each concept


class Windows:
    """The concepts of the nearest other mentions around the first few unambiguous mentions of each concept."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._found: dict[int, list[list[int]]] = defaultdict(list)

    def add(self, tagged: Tagged) -> None:
        for _, some in groupby(tagged.mentions, lambda mention: mention.text):
            mentions = list(some)
            done = set()
            for place, mention in enumerate(mentions):
                sense = mention.term.senses[0].concept
                if mention.term.is_unambiguous and sense not in done and len(self._found[sense]) < WINDOWS_KEPT:
                    done.add(sense)
                    sides = (self._nearest(mention, side) for side in (mentions[:place][::-1], mentions[place + 1 :]))
                    self._found[sense] += filter(None, [list(chain(*sides))])

    def write(self, folder: Path) -> None:
        rows = [
            (sense, number, node)
            for sense, some in self._found.items()
            for number, nearby in enumerate(some)
            for node in nearby
        ]
        flat = pl.DataFrame(rows, dict.fromkeys(["sense", "number", "nearby"], pl.UInt32), orient="row")
        windows = flat.group_by("sense", "number").agg("nearby").sort("sense", "number")
        windows.drop("number").rechunk().write_parquet(folder / "windows.parquet")

    def _nearest(self, mention: Mention, side: list[Mention]) -> list[int]:
        others = (other for other in side if other.term.wording != mention.term.wording)
        return [concept for other in islice(others, self._size) for concept in other.term.concepts]


def choose_subsets(folder: Path, graph: Graph, words: pl.Series, frequency: Indices, depth: int) -> Indices:
    """An index into SUBSETS for each list of senses. With no mention to go by, it is the first."""
    distinct = words.unique(maintain_order=True).to_frame("senses").with_row_index("word")
    trials = distinct.with_columns(sense="senses").explode("sense")
    trials = trials.join(pl.read_parquet(folder / "windows.parquet", glob=False), on="sense").with_row_index("trial")

    def pairs(concepts: pl.Expr) -> tuple[Indices, Indices]:
        owner, node = trials.select("trial", node=concepts).explode("node").cast(pl.Int64).to_numpy().T
        return owner, node

    initial = pairs(pl.concat_list("senses", "nearby"))
    candidates = pairs(pl.col("senses"))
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
