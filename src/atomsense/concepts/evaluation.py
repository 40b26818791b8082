"""Which concept each new atom really joined, and how well each method tells."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.answers import LISTED
from atomsense.concepts.candidates import Candidates
from atomsense.concepts.excerpts import LARGE, Excerpts
from atomsense.concepts.model import ConceptModel
from atomsense.concepts.search import Search
from atomsense.learning.metrics import calibration_error
from atomsense.learning.pools import Pools, in_pieces
from atomsense.learning.splits import withheld
from atomsense.lexicon.index import COLUMNS
from atomsense.release.tables import Release
from atomsense.text.draws import draw

METHODS = SUGGEST, EDITORS, NEAREST = "suggest", "synonymy and normalised match", "nearest neighbour"


def outcomes(model: ConceptModel, atoms: pl.DataFrame, release: Release) -> pl.DataFrame:
    """For tidy atoms that are new to `release` and have `earlier`, a row for each with each method's `answer` (null
    for a new concept), its `confidence`, whether it is `right`, and the `rank` of the right concept."""
    return _outcomes(model, atoms, Search.of(release, model.encoder))


def withheld_cases(release: Release) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Bare names of concepts that no model learns from, and a small vocabulary that has about half of those."""
    atoms = release.atoms().select(COLUMNS).drop_nulls("name").collect()
    terms = atoms.filter(withheld(atoms["concept"]))
    terms = terms.sort(draw(terms["aui"], 0, "cases")).unique("concept", keep="first", maintain_order=True)
    terms = terms.sort(draw(terms["concept"], 0, "cases") * pl.len().over("group") ** 0.6).head(LARGE)
    return Excerpts(atoms).draw(terms, np.random.default_rng(0))


def answers(model: ConceptModel, terms: pl.DataFrame, vocabulary: pl.DataFrame) -> pl.DataFrame:
    """The `withheld_cases`, with `answer`, `confidence` and `right`."""
    found = model.suggester_of(vocabulary)(terms, Pools.of(terms))
    earlier = pl.col("earlier").list
    answer = pl.col("answer")
    answered = terms.with_columns(answer=found["suggested_concept"], confidence=found["concept_confidence"])
    return answered.with_columns(
        right=pl.when(answer.is_null()).then(earlier.len() == 0).otherwise(earlier.contains(answer))
    )


def _outcomes(model: ConceptModel, atoms: pl.DataFrame, search: Search) -> pl.DataFrame:
    found = in_pieces(partial(_judged, model, search), atoms, Pools.of(atoms))
    cases = atoms.select("aui", "name", "source", "earlier", new=pl.col("earlier").list.len() == 0)
    return pl.concat(cases.hstack(found[name].struct.unnest()).with_columns(method=pl.lit(name)) for name in METHODS)


def _judged(model: ConceptModel, search: Search, atoms: pl.DataFrame, pools: Pools) -> pl.DataFrame:
    candidates = Candidates.find(atoms, pools, search)
    right = candidates.among(atoms["earlier"], search)
    new = atoms["earlier"].list.len().to_numpy() == 0
    probabilities = model.probabilities(atoms, candidates, always_match=False)
    # Of several matches, an editor would take the closest.
    closeness = candidates["whole_words"] * (1 + candidates["known"] + candidates["size"] / 10)

    def judged(scores: NDArray[Any], of_new: Any) -> pl.Series:
        order = candidates.ranked(scores)[:, :LISTED]
        ranked = np.take_along_axis(right & (scores > 0), order, 1)
        accepted = (scores.max(1) >= of_new) & (scores.max(1) > 0)
        chosen = pl.Series(candidates.concepts[np.arange(len(order)), order[:, 0]])
        chosen = chosen.scatter(np.flatnonzero(~accepted), None)
        columns = {
            "answer": pl.select(pl.lit(search.lexicon.concepts["concept"]).gather(chosen)).to_series(),
            "confidence": np.maximum(scores.max(1), of_new).astype(float),
            "rank": pl.Series(ranked.argmax(1) + 1).scatter(np.flatnonzero(~ranked.any(1)), None),
            "right": np.where(accepted, ranked[:, 0], new),
        }
        return pl.DataFrame(columns).to_struct()

    return pl.DataFrame(
        {
            SUGGEST: judged(probabilities[:, :-1], 1 - probabilities.sum(1)),
            EDITORS: judged(4 * candidates["source_concept_best"] + closeness, 0.5),
            NEAREST: judged(candidates["whole_cosine"], model.manifest["threshold"]),
        }
    )


def summarise(found: pl.DataFrame) -> list[dict[str, Any]]:
    """By method. Recall at 1 and 10 is among the atoms of existing concepts, and leaves aside the choice of `new`."""
    called_new = pl.col("answer").is_null()
    rank = pl.col("rank").filter(~pl.col("new"))
    rows = []
    for method in METHODS:
        own = found.filter(method=method)
        figures = own.select(
            atoms=pl.len(),
            accuracy=pl.mean("right"),
            recall_at_1=rank.le(1).fill_null(False).mean(),
            recall_at_10=rank.is_not_null().mean(),
            new_precision=pl.col("new").filter(called_new).mean(),
            new_recall=called_new.filter(pl.col("new")).mean(),
        )
        error = calibration_error(own["confidence"], own["right"]) if method == SUGGEST else None
        rows.append({"method": method, **figures.row(0, named=True), "calibration_error": error})
    return rows
