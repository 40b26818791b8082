"""What each kind of evidence adds: the ranker is taught without it on half of the concepts, and judged on the rest."""

from dataclasses import replace

import polars as pl

from atomsense.groups.fused.evidence import POOLED
from atomsense.groups.fused.examples import Examples
from atomsense.learning.ranker import RankerSettings
from atomsense.learning.splits import Sampling
from atomsense.runtime.progress import progress

# The words that mark a part's features.
PARTS = {
    "nothing": (),
    "pooling over synonyms": (POOLED,),
    "source and source concept": ("source", "source_concept"),
    "same name": ("name", "folded_name"),
    "words and parentheses": ("word", "bigram", "trigram", "parenthesis", "head", "typed_word", "novelty"),
    "hierarchy": ("hierarchy", "hierarchy_ngrams"),
    "n-grams": ("ngrams",),
    "network": ("network", "network_of_name"),
    "nearest atoms": ("neighbours", "neighbours_transformer"),
}


def ablate(examples: Examples, settings: RankerSettings, sampling: Sampling) -> pl.DataFrame:
    """Accuracy in each state of a term, and the log loss over all of them, `without` each part."""
    rows = []
    with progress("Ablating", len(PARTS)) as advance:
        for part, marks in PARTS.items():
            kept = [not set(marks) & set(name.split()) for name in examples.names]
            cases = replace(examples, features=examples.features[..., kept]).cross_validated(settings, sampling)
            by_view = dict(cases.group_by("view", maintain_order=True).agg(pl.mean("right")).rows())
            rows.append({"without": part, **by_view, "log loss": cases["loss"].mean()})
            advance(1)
    return pl.DataFrame(rows)
