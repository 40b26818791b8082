"""Which concept each new atom really joined, and how well each method tells."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from atomsense.concepts.candidates import Candidates
from atomsense.concepts.catalogue import Catalogue
from atomsense.concepts.scorer import METHODS, SUGGEST, UNGROUPED, Scorer
from atomsense.learning.metrics import calibration_error
from atomsense.learning.pools import Pools
from atomsense.release.tables import Release


def with_earlier_concepts(atoms: pl.DataFrame, release: Release, earlier: Release) -> pl.DataFrame:
    """Add `earlier`: the ids that an atom's concept had before, which is none if it is new. Concepts merge."""
    now = release.all_auis().join(atoms.lazy().select("concept"), on="concept", how="semi")
    before = earlier.all_auis().rename({"concept": "earlier"})
    by_atom = now.join(before, on="aui").select("concept", "earlier")
    by_id = before.select("earlier", concept="earlier").join(now, on="concept", how="semi").select("concept", "earlier")
    known = pl.concat([by_atom, by_id]).unique().sort("earlier").group_by("concept").agg("earlier").collect()
    return atoms.join(known, on="concept", how="left", maintain_order="left").with_columns(
        pl.col("earlier").fill_null([])
    )


def candidates_of(atoms: pl.DataFrame, catalogue: Catalogue) -> Iterator[tuple[pl.DataFrame, Candidates]]:
    """For atoms that have the `chances` of the groups, a chunk at a time."""
    pools = Pools.of(atoms)
    for rows in pools.chunks():
        part = atoms[rows]
        yield part, Candidates.find(part, pools.within(rows), part["chances"].to_numpy(), catalogue)


def outcomes(atoms: pl.DataFrame, catalogue: Catalogue, scorer: Scorer) -> pl.DataFrame:
    """A row for each atom and method. `rank` is that of the right concept among the candidates."""
    found = []
    for part, candidates in candidates_of(atoms, catalogue):
        cases = part.select("aui", "name", "source", "earlier").with_row_index("row")
        for method in METHODS:
            answers = cases.hstack(scorer.answers(candidates, method))
            listed = answers.select("row", "earlier", "ranking").explode("ranking")
            ranked = listed.with_columns(rank=pl.int_range(1, pl.len() + 1).over("row"))
            ranks = (
                ranked.filter(pl.col("earlier").list.contains(pl.col("ranking"))).group_by("row").agg(pl.min("rank"))
            )
            found.append(
                answers.join(ranks, on="row", how="left", maintain_order="left").with_columns(method=pl.lit(method))
            )
    new = pl.col("earlier").list.len() == 0
    right = pl.when(pl.col("answer").is_null()).then(new).otherwise(pl.col("earlier").list.contains(pl.col("answer")))
    return pl.concat(found).drop("row", "ranking").with_columns(new=new, right=right)


def summarise(found: pl.DataFrame) -> list[dict[str, Any]]:
    """By method. Recall at 1 and 10 is among the atoms of existing concepts, and leaves aside the choice of `new`."""
    called_new, rank = pl.col("answer").is_null(), pl.col("rank").filter(~pl.col("new"))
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
        error = calibration_error(own["confidence"], own["right"]) if method in (SUGGEST, UNGROUPED) else None
        rows.append({"method": method, **figures.row(0, named=True), "calibration_error": error})
    return rows
