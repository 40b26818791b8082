"""The network as a classifier of terms: its inputs, its file, and the gap between its top two scores."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.torch import load_file, save_file
from torch import nn

from atomsense.encoders.encoders import Encoders
from atomsense.groups.paper import network
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.release.semantic_types import GROUPS, group_numbers
from atomsense.runtime.progress import progress
from atomsense.runtime.storage import read_manifest, stored

KIND = "network"


@dataclass(frozen=True)
class Examples:
    """A training sample in the form that the network takes."""

    atoms: pl.DataFrame
    inputs: network.Inputs
    labels: network.Rows

    @classmethod
    def of(cls, atoms: pl.DataFrame, encoders: Encoders) -> "Examples":
        inputs, labels = inputs_of(atoms, source_names(atoms), encoders), group_numbers(atoms["group"])
        return cls(atoms.select("source", "source_name", "rate"), inputs, labels.astype(np.int64))

    def train(self, rows: network.Rows, settings: NetworkSettings, seed: int) -> Iterator[tuple[nn.Sequential, float]]:
        rates = np.ones(len(GROUPS), np.float32)
        rates[self.labels] = self.atoms["rate"].to_numpy()
        with progress("Training the network", len(rows) * settings.epochs) as advance:
            yield from network.train(self.inputs, self.labels, rows, rates, settings, seed, advance)


def fit_classifier(
    examples: Examples, settings: NetworkSettings, seed: int, out: Path, on_epoch: Callable[[int, float], None]
) -> None:
    settings = settings.resolved()
    sources = source_names(examples.atoms)
    with stored(out, KIND, settings=asdict(settings), groups=GROUPS, sources=sources) as (folder, facts):
        facts["rows"] = len(examples.labels)
        for epoch, (trained, loss) in enumerate(examples.train(np.arange(facts["rows"]), settings, seed), 1):
            on_epoch(epoch, loss)
            weights = trained.state_dict()
        save_file(weights, folder / "weights.safetensors")


class Classifier:
    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder, KIND)
        self.sources: dict[str, str] = self.manifest["sources"]
        self._groups = pl.Series(self.manifest["groups"])
        self._weights = folder / "weights.safetensors"

    @cached_property
    def _network(self) -> nn.Sequential:
        return open_network(self._weights)

    def predict(self, terms: pl.DataFrame, encoders: Encoders) -> pl.DataFrame:
        """`group`, `delta` and `evidence` for each of some tidy, named terms."""
        scores = network.logits(self._network, inputs_of(terms, self.sources, encoders), np.arange(len(terms)))
        ranked = np.argsort(-scores, axis=1, kind="stable")[:, :2]
        top = np.take_along_axis(scores, ranked, 1).astype(float)
        first, second = (self._groups.gather(column) for column in ranked.T)
        answers = pl.DataFrame({"group": first, "second": second, "delta": top[:, 0] - top[:, 1]})
        evidence = pl.format("network: {} leads {} by {}", "group", "second", pl.col("delta").round(1))
        return answers.select("group", "delta", evidence=evidence)


def open_network(path: Path) -> nn.Sequential:
    """In fp64, so that an answer does not depend on the other rows of its batch."""
    weights = load_file(path)
    hidden, width = weights["0.weight"].shape
    opened = network.build(width, hidden, 0, len(weights["4.bias"])).double()
    opened.load_state_dict(weights)
    return opened


def source_names(atoms: pl.DataFrame) -> dict[str, str]:
    return dict(atoms.select("source", "source_name").unique().sort(pl.all()).rows())


def inputs_of(terms: pl.DataFrame, sources: dict[str, str], encoders: Encoders) -> network.Inputs:
    """A source that training never saw counts as none: a few source names are too few to generalise from."""
    return network.Inputs(
        encoders.words(terms["name"]),
        encoders.transformer(terms["name"]),
        encoders.words(terms["source"].replace_strict(sources, default=None, return_dtype=pl.String)),
        encoders.words(terms["hierarchy"]),
    )
