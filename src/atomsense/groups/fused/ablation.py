"""What each kind of evidence adds: the ranker is taught without it on half of the concepts, and judged on the rest."""

from dataclasses import replace

import numpy as np
import polars as pl

from atomsense.groups.fused.evidence import POOLED
from atomsense.groups.fused.lessons import Lessons
from atomsense.learning.splits import Sampling
from atomsense.runtime.progress import progress

# The words that mark a part's features.
PARTS = {
    "nothing": (),
    "pooling over synonyms": (POOLED,),
    "source and source concept": ("source", "source_concept"),
    "same name": ("name", "folded_name"),
    "words and parentheses": ("word", "bigram", "trigram", "parenthesis", "head"),
    "hierarchy": ("hierarchy", "hierarchy_ngrams"),
    "n-grams": ("ngrams",),
    "network": ("network", "network_of_name"),
    "nearest atoms": ("neighbours",),
}


def ablate(lessons: Lessons, sampling: Sampling) -> pl.DataFrame:
    """Accuracy in each state of a term, and the log loss over all of them, `without` each part."""
    first_half, rows = sampling.in_first_half(lessons.cases), []
    with progress("Ablating", len(PARTS)) as advance:
        for part, marks in PARTS.items():
            kept = [not set(marks) & set(name.split()) for name in lessons.names]
            fewer, judged = replace(lessons, features=lessons.features[..., kept]), []
            for half in (True, False):
                own = first_half.eq_missing(half).to_numpy()
                test = fewer[own]
                chances = fewer[~own].ranker(sampling.seed).probabilities(test.features)
                of_right = np.where(test.right.any(1), (chances * test.right).sum(1), 1 - chances.sum(1))
                right = test.right[np.arange(len(chances)), chances.argmax(1)]
                judged.append(test.cases.with_columns(right=right, loss=-np.log(of_right + 1e-9)))
            cases = pl.concat(judged)
            by_view = dict(cases.group_by("view", maintain_order=True).agg(pl.mean("right")).rows())
            rows.append({"without": part, **by_view, "log loss": cases["loss"].mean()})
            advance(1)
    return pl.DataFrame(rows)
