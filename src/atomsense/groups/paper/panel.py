"""What the waterfall and the network each say about a term, before calibration weighs them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from atomsense.encoders.encoders import Encoders
from atomsense.groups.paper.classifier import Classifier
from atomsense.groups.paper.waterfall import Waterfall
from atomsense.learning.terms import VIEWS, viewed


@dataclass(frozen=True)
class Panel:
    waterfall: Waterfall
    classifier: Classifier
    encoders: Encoders

    def opinions(self, terms: pl.DataFrame, ask_network: bool = True) -> pl.DataFrame:
        """A row for each of some tidy, named terms. `context` indexes `calibration.CONTEXTS`."""
        waterfall = self.waterfall.predict(terms)
        network = self.classifier.predict(terms, self.encoders) if ask_network else waterfall.with_columns(delta=0.0)
        known_source = terms["source"].is_in(list(self.classifier.sources)).fill_null(False)
        # A name whose words are all known, or that has a place in a vocabulary, is a name however it is spelt.
        unplaced = terms["source_concept"].is_null() & terms["hierarchy"].is_null()
        unknown = np.flatnonzero(unplaced & waterfall["grounds"].is_in(["some words", "source alone", "nothing"]))
        plausibility = np.ones(len(terms))
        if len(unknown):
            plausibility[unknown] = self.waterfall.spelling.plausibility(terms["name"].gather(unknown))
        return pl.DataFrame(
            {
                "context": 2 * known_source.cast(pl.Int32) + terms["hierarchy"].is_not_null().cast(pl.Int32),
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

    def outcomes(self, atoms: pl.DataFrame) -> pl.DataFrame:
        """Opinions on labelled atoms under each view, beside the truth."""
        views = pl.concat(viewed(atoms, view).with_columns(view=pl.lit(view)) for view in VIEWS)
        return views.select("view", "aui", "concept", "source", "code", "name", "group").with_columns(
            *self.opinions(views), source=pl.concat([atoms["source"]] * len(VIEWS))
        )
