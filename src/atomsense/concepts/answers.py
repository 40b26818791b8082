"""The columns that `suggest` adds, from candidates and their probabilities."""

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from atomsense.concepts.candidates import FEATURES, Candidates
from atomsense.concepts.index import DECIDED_NEW, ConceptIndex
from atomsense.concepts.matches import DECIDED
from atomsense.learning.metrics import reported
from atomsense.runtime.compiling import compiled
from atomsense.text.hashing import Places

LISTED = 10
# The first of these that holds is given, with the name that matched.
REASONS = {
    "decided": "decided by a curator for '",
    "known": "the same name as '",
    "whole_words": "the same normalised name as '",
    "letters": "in part the same name as '",
    "words": "in part the same normalised name as '",
    "slip": "one typing error from '",
    "run": "holds the words of '",
    "cosine": "near '",
    "words_best": "a synonym has the same normalised name as '",
    "otherwise": "a synonym is near '",
}


def described(
    candidates: Candidates, probabilities: NDArray[np.float64], index: ConceptIndex, always_match: bool, ceiling: float
) -> pl.DataFrame:
    present = candidates.concepts >= 0
    order = candidates.ranked(probabilities[:, :-1])[:, :LISTED]
    term, rank = np.nonzero(np.take_along_axis(present, order, 1))
    listed = _listed(candidates, term, order[term, rank], probabilities, index)
    return chosen(listed, term, probabilities[:, :-1].max(1), 1 - probabilities.sum(1), always_match, ceiling)


def chosen(
    listed: pl.DataFrame,
    terms: Places,
    best: NDArray[np.float64],
    new: NDArray[np.float64],
    always_match: bool,
    ceiling: float,
) -> pl.DataFrame:
    """`listed` has the candidates of `terms`, in their order and the best first. `best` and `new` are probabilities."""
    counts = np.bincount(terms, minlength=len(best))
    ends = pl.Series(np.r_[0, counts.cumsum()]).to_arrow()
    lists = pl.Series(pa.LargeListArray.from_arrays(ends, listed.to_struct().to_arrow()))

    accepted = (counts > 0) & (always_match | (best >= new))
    # Without a candidate there is no word to go by, or no vocabulary.
    confidence = np.where(accepted, best, new * (counts > 0)).clip(0, ceiling)
    rows = pl.DataFrame({"accepted": accepted, "confidence": confidence, "candidates": lists})
    first = pl.col("candidates").list.first().struct
    exists = pl.col("accepted") & ~first["concept"].str.starts_with(DECIDED_NEW)
    return rows.select(
        *(pl.when(exists).then(first[field]).alias(f"suggested_{field}") for field in ("concept", "name", "code")),
        reported(pl.col("confidence")).alias("concept_confidence"),
        "candidates",
    )


def _listed(
    candidates: Candidates, term: Places, place: Places, probabilities: NDArray[np.float64], index: ConceptIndex
) -> pl.DataFrame:
    features = dict(zip(FEATURES, candidates.features[term, place].T, strict=True))
    features |= {"decided": candidates.known[term, place] >= DECIDED / 2, "otherwise": np.ones(len(term))}
    way = np.column_stack([features[name] > 0 for name in REASONS]).argmax(1)
    concepts, atoms = index.concepts[candidates.concepts[term, place]], candidates.atoms[term, place]
    firsts = concepts["first"].to_numpy()
    coded = _coded(
        atoms, firsts, np.array(index.sources, np.int64), *map(index.array, ("number", "source", "has_code"))
    )
    parts = {
        "concept": concepts["concept"],
        "name": index.atoms["name"].gather(firsts),
        "code": index.atoms["code"].gather(coded),
        "confidence": probabilities[term, place],
        "way": pl.Series(list(REASONS.values())).gather(way),
        "matched": index.atoms["name"].gather(atoms),
        "cosine": np.where(way == list(REASONS).index("cosine"), features["cosine"].astype(float).round(2), np.nan),
        "synonym": features["source_concept_best"] > 0,
        "rival": features["rival"] > 0,
    }
    reason = pl.concat_str(
        pl.when("synonym").then(pl.lit("the same source concept; ")),
        *("way", "matched", pl.lit("'")),
        pl.format(" (cosine {})", pl.col("cosine").fill_nan(None)),
        pl.when("rival").then(pl.lit("; its source holds it apart")),
        ignore_nulls=True,
    )
    return pl.DataFrame(parts).select("concept", "name", "code", reported(pl.col("confidence")), reason=reason)


@compiled
def _coded(
    matched: Places,
    firsts: NDArray[np.uint32],
    wanted: Places,
    concepts: NDArray[np.int32],
    sources: NDArray[np.int32],
    has_code: NDArray[np.uint8],
) -> Places:
    """The atom whose code to give: one of the first wanted source that has the concept, and if possible the matched."""
    found = matched.copy()
    for row, first in enumerate(firsts):
        if has_code[matched[row]] and not len(wanted):
            continue
        best, atom = -1, np.int64(first)
        while atom < len(concepts) and concepts[atom] == concepts[first]:
            merit = 2 * has_code[atom] + (atom == matched[row])
            for place, source in enumerate(wanted):
                merit += 4 * (len(wanted) - place) * (source == sources[atom])
            if merit > best:
                best, found[row] = merit, atom
            atom += 1
    return found
