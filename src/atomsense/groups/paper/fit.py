"""Fit the paper's methods on a release. They learn from all of it, the withheld concepts too."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from torch import nn

from atomsense.encoders.encoders import Encoders
from atomsense.groups.paper import classifier, network
from atomsense.groups.paper.calibration import Calibration, read_tally, save_calibration, tally
from atomsense.groups.paper.model import Baselines, Parts
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.groups.paper.waterfall import fit_waterfall
from atomsense.groups.perceptron import Perceptron
from atomsense.groups.settings import GroupSettings
from atomsense.learning.splits import Sampling, withheld
from atomsense.learning.terms import in_all_views, source_names
from atomsense.release.semantic_types import GROUPS, group_numbers
from atomsense.runtime.progress import progress
from atomsense.runtime.storage import MANIFEST, read_json, stored

Log = Callable[[dict[str, float], int], None]


@dataclass(frozen=True)
class Examples:
    """A training sample in the form that the network takes."""

    rates: pl.Series  # each atom's probability of being in the sample
    inputs: network.Inputs
    labels: network.Rows

    @classmethod
    def of(cls, atoms: pl.DataFrame, encoders: Encoders) -> Self:
        inputs = network.Inputs(classifier.inputs_of(atoms, source_names(atoms), encoders))
        return cls(atoms["rate"], inputs, group_numbers(atoms["group"]).astype(np.int64))

    def train(self, rows: network.Rows, settings: NetworkSettings, seed: int) -> Iterator[tuple[nn.Sequential, float]]:
        rates = np.ones(len(GROUPS), np.float32)
        rates[self.labels] = self.rates.to_numpy()
        with progress("Training the network", len(rows) * settings.epochs) as advance:
            yield from network.train(self.inputs, self.labels, rows, rates, settings, seed, advance)


@dataclass(frozen=True)
class Pair:
    """The model of the release before, and a sample of the atoms that are new to it."""

    name: str
    model: Path
    new: pl.DataFrame


def fit_baselines(
    atoms: pl.DataFrame, settings: GroupSettings, encoders: Encoders, pair: Pair | None, out: Path, log: Log
) -> Baselines:
    """Write `waterfall`, `network` and `calibration` into `out`. Nothing later than the release is read.

    Returns the same methods fitted without the holdout and the withheld concepts, which can be judged on those.
    """
    sampling = settings.sampling
    chosen = settings.network.resolved()
    atoms = atoms.with_columns(unseen=sampling.holdout(atoms) | withheld(atoms["concept"]))
    sample = sampling.for_training(atoms)
    for variant, folder, kept in (("whole", out, pl.lit(True)), ("holdout", out / "holdout", ~pl.col("unseen"))):
        fit_waterfall(atoms.filter(kept), settings.waterfall, folder / "waterfall")
        losses = _fit_network(sample.filter(kept), encoders, chosen, sampling.seed, folder / "network")
        for epoch, loss in enumerate(losses, 1):
            log({f"network_loss/{variant}": loss}, epoch)

    parts = Parts.open(out / "holdout", encoders)
    pairs = []
    counts = [_tally(parts, calibration_atoms(atoms, sampling), from_holdout=True)]
    if pair:
        earlier = pair.model / "calibration"
        latest = _tally(Parts.open(pair.model, encoders), pair.new, from_holdout=False)
        counts += [read_tally(earlier).filter(~pl.col("imitated")), latest]
        pairs = [*read_json(earlier / MANIFEST)["pairs"], pair.name]
    save_calibration(pl.concat(counts), settings.calibration, out / "calibration", pairs=pairs)
    return Baselines(parts, Calibration(pl.concat(counts), settings.calibration, parts.waterfall.order))


def calibration_atoms(atoms: pl.DataFrame, sampling: Sampling) -> pl.DataFrame:
    return sampling.for_testing(atoms.filter(sampling.holdout(atoms), ~withheld(atoms["concept"])))


def _tally(parts: Parts, atoms: pl.DataFrame, from_holdout: bool) -> pl.DataFrame:
    terms = in_all_views(atoms)
    return tally(terms.select("aui", "group").hstack(parts.answers(terms)), from_holdout)


def _fit_network(
    atoms: pl.DataFrame, encoders: Encoders, settings: NetworkSettings, seed: int, out: Path
) -> list[float]:
    """Returns each epoch's loss."""
    facts = {"settings": asdict(settings), "groups": GROUPS, "sources": source_names(atoms)}
    networks, losses = zip(*Examples.of(atoms, encoders).train(np.arange(len(atoms)), settings, seed), strict=True)
    with stored(out, classifier.KIND, rows=len(atoms), **facts) as (folder, _):
        Perceptron.of(network.weights_of(networks[-1])).save(folder / classifier.WEIGHTS)
    return list(losses)
