"""The network as a classifier of terms: its inputs, its file, and the gap between its top two scores."""

from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from atomsense.encoders.encoders import Encoders
from atomsense.encoders.store import Embedded
from atomsense.groups.perceptron import Perceptron
from atomsense.runtime.storage import read_manifest

KIND = "network"
WEIGHTS = "weights.safetensors"
ROWS_AT_ONCE = 2048


class Classifier:
    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder, KIND)
        self.sources: dict[str, str] = self.manifest["sources"]
        self._folder = folder
        self._groups = pl.Series(self.manifest["groups"])

    @cached_property
    def _network(self) -> Perceptron:
        return Perceptron.open(self._folder / WEIGHTS)

    def predict(self, terms: pl.DataFrame, encoders: Encoders) -> pl.DataFrame:
        """`group`, `delta` and `evidence` for each of some tidy, named terms."""
        columns = inputs_of(terms, self.sources, encoders)
        batches = np.array_split(np.arange(len(terms)), len(terms) // ROWS_AT_ONCE + 1)
        scores = np.concatenate([self._network.logits([column[rows] for column in columns]) for rows in batches])
        ranked = np.argsort(-scores, axis=1, kind="stable")[:, :2]
        top = np.take_along_axis(scores, ranked, 1)
        first, second = (self._groups.gather(column) for column in ranked.T)
        answers = pl.DataFrame({"group": first, "second": second, "delta": top[:, 0] - top[:, 1]})
        evidence = pl.format("network: {} leads {} by {}", "group", "second", pl.col("delta").round(1))
        return answers.select("group", "delta", evidence=evidence)


def inputs_of(terms: pl.DataFrame, sources: dict[str, str], encoders: Encoders) -> list[Embedded]:
    """A source that training never saw counts as none: a few source names are too few to generalise from."""
    return [
        encoders.words(terms["name"]),
        encoders.transformer(terms["name"]),
        encoders.words(terms["source"].replace_strict(sources, default=None, return_dtype=pl.String)),
        encoders.words(terms["hierarchy"]),
    ]
