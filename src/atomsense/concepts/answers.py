"""The columns that `suggest` adds, from candidates and their probabilities."""

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from atomsense.concepts.candidates import Candidates, column
from atomsense.concepts.search import Search
from atomsense.learning.metrics import reported
from atomsense.lexicon.namesakes import DECIDED_NEW
from atomsense.runtime.lookup import Indices

LISTED = 10
# By feature. The first that a candidate has is given, with the name that matched.
DECIDED, NEAR, THROUGH_A_SYNONYM = "decided by a curator for", "near", "a synonym is near"
REASONS = {
    "known": "the same name as",
    "whole_words": "the same normalised name as",
    "letters": "in part the same name as",
    "words": "in part the same normalised name as",
    "typo": "one typing error from",
    "stems": "a variant of",
    "part": "holds the words of",
    "cosine": NEAR,
    "words_best": "a synonym has the same normalised name as",
}


def described(
    candidates: Candidates, probabilities: NDArray[np.float64], search: Search, always_match: bool, ceiling: float
) -> pl.DataFrame:
    """The last of each term's `probabilities` is that of a concept which is not among the candidates."""
    order = candidates.ranked(probabilities[:, :-1])[:, :LISTED]
    term, rank = np.nonzero(np.take_along_axis(candidates.concepts >= 0, order, 1))
    listed = _listed(candidates, term, order[term, rank], probabilities, search)
    counts = np.bincount(term, minlength=len(probabilities))
    ends = pl.Series(np.append(0, counts.cumsum())).to_arrow()
    lists = pl.Series(pa.LargeListArray.from_arrays(ends, listed.to_struct().to_arrow()))

    best = probabilities[:, :-1].max(1)
    # Without a candidate there is no word to go by, or no vocabulary, and so no ground to call the term new.
    new = np.where(counts > 0, 1 - probabilities.sum(1), 0)
    accepted = (counts > 0) & (always_match | (best >= new))
    confidence = np.where(accepted, best, new).clip(0, ceiling)
    rows = pl.DataFrame({"accepted": accepted, "confidence": confidence, "candidates": lists})
    first = pl.col("candidates").list.first().struct
    exists = pl.col("accepted") & ~first["concept"].str.starts_with(DECIDED_NEW)
    return rows.select(
        *(pl.when(exists).then(first[field]).alias(f"suggested_{field}") for field in ("concept", "name", "code")),
        reported(pl.col("confidence")).alias("concept_confidence"),
        "candidates",
    )


def _listed(
    candidates: Candidates, term: Indices, place: Indices, probabilities: NDArray[np.float64], search: Search
) -> pl.DataFrame:
    concepts = candidates.concepts[term, place]
    atoms = candidates.atoms[term, place]
    features = candidates.features[term, place]
    holds = {DECIDED: candidates.decided[term] & (candidates.name_shares[term, place] > 0)}
    holds |= {reason: column(features, name) > 0 for name, reason in REASONS.items()}
    holds[THROUGH_A_SYNONYM] = np.ones(len(term), bool)
    rows = search.lexicon.concepts.select("concept", "name")[concepts].with_columns(
        code=search.selection.codes(concepts, atoms),
        confidence=probabilities[term, place],
        how=pl.Series(list(holds)).gather(np.column_stack(list(holds.values())).argmax(1)),
        matched=search.lexicon.atoms["name"].gather(atoms),
        cosine=column(features, "cosine").astype(float).round(2),
        synonym=column(features, "source_concept_best") > 0,
        rival=column(features, "rival") > 0,
    )
    reason = pl.concat_str(
        pl.when("synonym").then(pl.lit("the same source concept; ")),
        pl.format("{} '{}'", "how", "matched"),
        pl.when(pl.col("how") == NEAR).then(pl.format(" (cosine {})", "cosine")),
        pl.when("rival").then(pl.lit("; its source holds it apart")),
        ignore_nulls=True,
    )
    return rows.select("concept", "name", "code", reported(pl.col("confidence")), reason=reason)
