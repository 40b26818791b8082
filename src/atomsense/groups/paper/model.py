"""The waterfall and the network, and the calibration that joins them into the hybrids."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from atomsense.encoders.encoders import Encoders
from atomsense.groups.methods import PAPER_METHODS, Method
from atomsense.groups.paper.calibration import Calibration
from atomsense.groups.paper.classifier import Classifier
from atomsense.groups.paper.waterfall import Waterfall
from atomsense.learning.terms import context_of


@dataclass(frozen=True)
class Parts:
    waterfall: Waterfall
    classifier: Classifier
    encoders: Encoders

    @classmethod
    def open(cls, folder: Path, encoders: Encoders) -> Self:
        return cls(Waterfall(folder / "waterfall"), Classifier(folder / "network"), encoders)

    def answers(self, terms: pl.DataFrame, ask_network: bool = True) -> pl.DataFrame:
        """What each part says about some tidy, named terms, before calibration weighs them."""
        waterfall = self.waterfall.predict(terms)
        network = self.classifier.predict(terms, self.encoders) if ask_network else waterfall.with_columns(delta=0.0)
        # A name whose words are all known, or that has a place in a vocabulary, is a name however it is spelt.
        unplaced = terms["source_concept"].is_null() & terms["hierarchy"].is_null()
        unknown = np.flatnonzero(unplaced & waterfall["grounds"].is_in(["some words", "source alone", "nothing"]))
        plausibility = np.ones(len(terms))
        plausibility[unknown] = self.waterfall.letters.plausibility(terms["name"].gather(unknown).to_list())
        return pl.DataFrame(
            {
                "context": context_of(terms, self.classifier.sources),
                "waterfall": waterfall["group"],
                "step": waterfall["step"],
                "grounds": waterfall["grounds"],
                "waterfall_evidence": waterfall["evidence"],
                "network": network["group"],
                "delta": network["delta"],
                "network_evidence": network["evidence"],
                "plausibility": plausibility,
                "agree": waterfall["group"] == network["group"],
            }
        )


@dataclass(frozen=True)
class Baselines:
    parts: Parts
    calibration: Calibration

    @classmethod
    def open(cls, folder: Path, encoders: Encoders) -> Self:
        parts = Parts.open(folder, encoders)
        return cls(parts, Calibration.open(folder / "calibration", parts.waterfall.order))

    def predict(self, terms: pl.DataFrame, method: Method) -> pl.DataFrame:
        """`predicted_group`, `confidence`, `evidence` and `plausibility`."""
        answers = self.parts.answers(terms, ask_network=method != Method.WATERFALL)
        return self.calibration.decide(answers, method).with_columns(answers["plausibility"])

    def outcomes(self, terms: pl.DataFrame) -> pl.DataFrame:
        """The parts' answers, with each method's group under the method's name, and its confidence."""
        answers = self.parts.answers(terms)
        columns = []
        for method in PAPER_METHODS:
            decided = self.calibration.decide(answers, method)
            columns += [decided["predicted_group"].alias(method), decided["confidence"].alias(f"{method} confidence")]
        return answers.with_columns(columns)
