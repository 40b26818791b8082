"""Expected accuracy of each waterfall step and each bin of delta, and the two hybrids that rest on them.

All of it follows from a tally: how many atoms had each combination of step, delta and outcome. Atoms that were
new in earlier releases count first. Atoms of the release's own holdout top up the cells where those are thin.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression
from scipy.special import logit

from atomsense.groups.methods import CONTEXTS, Method
from atomsense.groups.paper.settings import CalibrationSettings
from atomsense.groups.paper.waterfall import GROUNDS, STEP_NAMES
from atomsense.runtime.storage import read_manifest, stored

KIND = "calibration"
STEPS = max(STEP_NAMES) + 1
DELTA_BINS = 21  # of width 1, the last one open-ended
STRENGTHS = np.arange(-12, 13)  # log odds
# The log odds by which the waterfall must lead to overrule the network. Its near-ties do not carry over to the next
# release, since its votes follow the old mix of groups.
MARGIN = 1.0
PRIOR_ATOMS = 2  # the weight that a cell gives to the same cell over all contexts

Floats = NDArray[np.float64]


def delta_bin() -> pl.Expr:
    return pl.col("delta").floor().clip(0, DELTA_BINS - 1).cast(pl.Int32)


def tally(outcomes: pl.DataFrame, from_holdout: bool) -> pl.DataFrame:
    """Count outcomes. Views that leave an atom with the same context count once."""
    cells = outcomes.unique(["aui", "context"], keep="first").group_by(
        "context",
        "step",
        "grounds",
        delta_bin(),
        "agree",
        waterfall_right=pl.col("waterfall") == pl.col("group"),
        network_right=pl.col("network") == pl.col("group"),
    )
    return cells.len("atoms").with_columns(imitated=from_holdout).sort(pl.all())


def save_calibration(counts: pl.DataFrame, settings: CalibrationSettings, out: Path, **facts: Any) -> None:
    with stored(out, KIND, settings=asdict(settings), **facts) as (folder, _):
        counts.rechunk().write_parquet(folder / "tally.parquet")


class Calibration:
    """Each `by_...` table is an accuracy, indexed by context and then by step, grounds, delta bin or strength."""

    def __init__(self, counts: pl.DataFrame, settings: CalibrationSettings, order: list[int]) -> None:
        self.counts = counts
        self._settings = settings
        _, step, grounds, delta = _cells(counts)
        agree, waterfall_right, network_right = (
            counts[name].to_numpy() for name in ("agree", "waterfall_right", "network_right")
        )
        self.by_step = self._fit(step, STEPS, waterfall_right)
        self.by_grounds = self._fit(grounds, len(GROUNDS.categories), waterfall_right)
        self.by_delta = self._fit(delta, DELTA_BINS, network_right, rising=True)

        # In a disagreement, start from what the two accuracies would imply if the errors were independent.
        waterfall = np.repeat(self.by_grounds, DELTA_BINS, 1)
        network = np.tile(self.by_delta, len(GROUNDS.categories))
        both = waterfall * network
        self._in_disputes = [
            self._fit(grounds * DELTA_BINS + delta, both.shape[1], right, ~agree, prior=(own - both) / (1 - both))
            for right, own in ((waterfall_right, waterfall), (network_right, network))
        ]

        # The step-level hybrid keeps the steps before the first one that the network is expected to beat.
        overall = self._fit(np.zeros_like(step), 1, network_right)
        unused = self._totals(step, STEPS, 1).sum(0) == 0
        self.kept_steps = np.zeros_like(unused)
        self.kept_steps[:, order] = np.logical_and.accumulate((unused | (self.by_step >= overall))[:, order], 1)

        self._by_strength = {}
        for method in (Method.STEP_HYBRID, Method.ATOM_HYBRID):
            from_waterfall, strength = self._weigh(counts, method)
            right = np.where(from_waterfall, waterfall_right, network_right)
            curves = [self._fit(strength, len(STRENGTHS), right, among, rising=True) for among in (~agree, agree)]
            self._by_strength[method] = np.stack(curves)

    @classmethod
    def open(cls, folder: Path, order: list[int]) -> "Calibration":
        return cls(read_tally(folder), CalibrationSettings(**read_manifest(folder, KIND)["settings"]), order)

    def decide(self, answers: pl.DataFrame, method: Method) -> pl.DataFrame:
        """`predicted_group`, `confidence` and `evidence` under one method."""
        context, step, _, delta = _cells(answers)
        if method in (Method.WATERFALL, Method.NETWORK):
            confidence = self.by_step[context, step] if method == Method.WATERFALL else self.by_delta[context, delta]
            return answers.select(
                predicted_group=method.value,
                confidence=pl.col("plausibility") * confidence,
                evidence=f"{method}_evidence",
            )
        from_waterfall, strength = self._weigh(answers, method)
        confidence = self._by_strength[method][answers["agree"].to_numpy().astype(int), context, strength]
        chosen = pl.when(pl.Series(from_waterfall))
        evidence = ["waterfall_evidence", "network_evidence"]
        joint = pl.when("agree").then(pl.lit("; also ")).otherwise(pl.lit("; outweighs "))
        return answers.select(
            predicted_group=chosen.then("waterfall").otherwise("network"),
            confidence=pl.col("plausibility") * confidence,
            evidence=chosen.then(pl.concat_str(evidence[0], joint, evidence[1])).otherwise(
                pl.concat_str(evidence[1], joint, evidence[0])
            ),
        )

    def _weigh(self, answers: pl.DataFrame, method: Method) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """Whether a hybrid follows the waterfall, and how strongly both parts together back its answer."""
        (context, step, grounds, delta), agree = _cells(answers), answers["agree"].to_numpy()
        expected = np.stack([self.by_step[context, step], self.by_delta[context, delta]])
        margin = 0.0
        if self._settings.settle_by == "disagreements":
            margin = MARGIN
            disputed = [table[context, grounds * DELTA_BINS + delta] for table in self._in_disputes]
            expected = np.where(agree, [self.by_grounds[context, grounds], expected[1]], disputed)
        waterfall, network = logit(expected)
        from_waterfall = (
            waterfall >= network + margin if method == Method.ATOM_HYBRID else self.kept_steps[context, step]
        )
        lead = np.where(from_waterfall, waterfall - network, network - waterfall)
        return from_waterfall, np.digitize(np.where(agree, waterfall + network, lead), STRENGTHS[1:])

    def _totals(self, level: NDArray[Any], levels: int, weight: Any) -> Floats:
        """Atoms by origin (past, holdout), context and level."""
        totals = np.zeros((2, len(CONTEXTS), levels))
        cell = self.counts["imitated"].to_numpy().astype(int), self.counts["context"].to_numpy(), level
        np.add.at(totals, cell, self.counts["atoms"].to_numpy() * weight)
        return totals

    def _fit(
        self,
        level: NDArray[Any],
        levels: int,
        right: NDArray[Any],
        among: Any = 1,
        rising: bool = False,
        prior: Floats | None = None,
    ) -> Floats:
        """Accuracy by context and level, strictly between 0 and 1. A thin cell leans on all contexts together."""
        atoms = self._totals(level, levels, among)
        hits = self._totals(level, levels, right * among)
        top_up = np.clip((self._settings.min_atoms - atoms[0]) / np.maximum(atoms[1], 1), 0, 1)
        atoms, hits = atoms[0] + top_up * atoms[1], hits[0] + top_up * hits[1]
        if prior is None:
            pooled = (_rising_rate if rising else _rate)(hits.sum(0), atoms.sum(0))
        else:
            pooled = (hits.sum(0) + PRIOR_ATOMS * prior) / (atoms.sum(0) + PRIOR_ATOMS)
        atoms, hits = atoms + PRIOR_ATOMS, hits + PRIOR_ATOMS * pooled
        if rising:
            return np.array([isotonic_regression(h / a, weights=a).x for h, a in zip(hits, atoms, strict=True)])
        return np.asarray(hits / atoms)


def read_tally(folder: Path) -> pl.DataFrame:
    return pl.read_parquet(folder / "tally.parquet", glob=False)


def _cells(answers: pl.DataFrame) -> NDArray[np.int64]:
    """Context, step, grounds and delta bin, as indices."""
    columns = answers.select("context", "step", pl.col("grounds").to_physical(), delta_bin())
    return columns.cast(pl.Int64).to_numpy().T


def _rate(hits: Floats, atoms: Floats) -> Floats:
    """Half a hit and half a miss are added, so that a short clean run gives no certainty."""
    return (hits + 0.5) / (atoms + 1)


def _rising_rate(hits: Floats, atoms: Floats) -> Floats:
    """A rate that never falls, interpolated over empty levels."""
    seen = np.flatnonzero(atoms)
    if not len(seen):
        return np.full(len(atoms), 0.5)
    blocks = isotonic_regression(hits[seen] / atoms[seen], weights=atoms[seen]).blocks
    block_hits, block_atoms = (np.add.reduceat(values[seen], blocks[:-1]) for values in (hits, atoms))
    rates = np.repeat(_rate(block_hits, block_atoms), np.diff(blocks))
    return np.interp(np.arange(len(atoms)), seen, np.maximum.accumulate(rates))
