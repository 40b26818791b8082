"""The network as a classifier of terms: its inputs, its file, and the gap between its top two scores."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.torch import load_file, save_file
from torch import nn

from atomsense.embeddings.encoders import Encoders
from atomsense.groups import network
from atomsense.groups.counts import GROUP
from atomsense.groups.network_settings import NetworkSettings
from atomsense.progress import progress
from atomsense.release.semantic_types import GROUPS
from atomsense.storage import read_manifest, stored

KIND = "network"


@dataclass(frozen=True)
class Examples:
    """A training sample in the form that the network takes."""

    atoms: pl.DataFrame
    inputs: network.Inputs
    labels: network.Rows

    @classmethod
    def of(cls, atoms: pl.DataFrame, encoders: Encoders) -> "Examples":
        labels = atoms["group"].cast(GROUP).to_physical().cast(pl.Int64).to_numpy()
        return cls(atoms, _inputs(atoms, encoders), labels)

    def train(self, rows: network.Rows, settings: NetworkSettings, seed: int) -> Iterator[tuple[nn.Sequential, float]]:
        rates = np.ones(len(GROUPS), np.float32)
        rates[self.labels] = self.atoms["rate"].to_numpy()
        with progress("Training the network", len(rows) * settings.epochs) as advance:
            yield from network.train(self.inputs, self.labels, rows, rates, settings, seed, advance)


def fit_classifier(
    examples: Examples, settings: NetworkSettings, seed: int, out: Path, on_epoch: Callable[[int, float], None]
) -> None:
    settings = settings.resolved()
    sources = dict(examples.atoms.select("source", "source_name").unique().sort(pl.all()).rows())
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
        weights = load_file(folder / "weights.safetensors")
        hidden, width = weights["0.weight"].shape
        self._network = network.build(width, hidden, 0, len(self._groups))
        self._network.load_state_dict(weights)

    def predict(self, terms: pl.DataFrame, encoders: Encoders) -> pl.DataFrame:
        """`group`, `delta` and `evidence` for each of some tidy, named terms.

        A source that training never saw counts as none: a few source names are too few to generalise from.
        """
        source_names = pl.col("source").replace_strict(self.sources, default=None, return_dtype=pl.String)
        inputs = _inputs(terms.with_columns(source_name=source_names), encoders)
        scores = network.logits(self._network, inputs, np.arange(len(terms)))
        ranked = np.argsort(-scores, axis=1, kind="stable")[:, :2]
        top = np.take_along_axis(scores, ranked, 1).astype(float)
        first, second = (self._groups.gather(column) for column in ranked.T)
        answers = pl.DataFrame({"group": first, "second": second, "delta": top[:, 0] - top[:, 1]})
        evidence = pl.format("network: {} leads {} by {}", "group", "second", pl.col("delta").round(1))
        return answers.select("group", "delta", evidence=evidence)


def _inputs(terms: pl.DataFrame, encoders: Encoders) -> network.Inputs:
    return network.Inputs(
        encoders.words(terms["name"]),
        encoders.transformer(terms["name"]),
        encoders.words(terms["source_name"]),
        encoders.words(terms["hierarchy"]),
    )
