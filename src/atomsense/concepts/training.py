"""Teach the scorer on the atoms that the fused model was judged on, whose predicted groups are honest."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from atomsense.concepts.catalogue import Catalogue
from atomsense.concepts.evaluation import candidates_of, with_earlier_concepts
from atomsense.concepts.scorer import Scorer
from atomsense.encoders.encoders import Encoders
from atomsense.groups.fused.training import REAL_PAIR
from atomsense.groups.study import Study
from atomsense.text.draws import draw

RARE_VIEW = 0.25  # the weight of an atom when it is shown again as if from a new source, or without its synonyms
KNOWN_NAMES = 0.2  # users' bare names are often in the release, so this share is also shown to the whole of it


def fit_scorer(study: Study, name: str) -> None:
    by_transformer = study.sampling.embeds_all(study.release(name))
    features, right, weights = [], [], []
    for atoms, catalogue in _exams(study, name, by_transformer):
        for part, candidates in candidates_of(atoms, catalogue):
            earlier = part["earlier"].gather(candidates.table["row"])
            marked = candidates.table.select(pl.lit(earlier).list.contains(pl.col("concept"))).to_series().to_numpy()
            grid = candidates.spread(marked, False).astype(bool)
            features.append(candidates.features().astype(np.float16))
            right.append(grid & (grid.cumsum(1) == 1))
            weights.append(part["weight"].to_numpy())
    lessons = map(np.concatenate, (features, right, weights))
    Scorer.fit(*lessons, study.sampling.seed, by_transformer=by_transformer).save(study.scorer(name))  # type: ignore[call-arg, arg-type]


def _exams(study: Study, name: str, by_transformer: bool) -> Iterator[tuple[pl.DataFrame, Catalogue]]:
    """Atoms with their `earlier` concepts, `chances` and `weight`, and the catalogue that they are new to."""
    release, atoms, seed = study.release(name), study.atoms(name), study.sampling.seed
    transformer = Encoders.open(study.encoders, study.embeddings(name)).transformer if by_transformer else None
    whole = Catalogue.of(release, transformer)
    for (fold,), judged in study.held_out(name).sort("fold").group_by("fold", maintain_order=True):
        cases = atoms.join(judged, on="aui", how="semi", maintain_order="left")
        if fold == REAL_PAIR:
            earlier = study.release(study.previous(name) or name)
            cases = with_earlier_concepts(cases, release, earlier).with_columns(weight=1.0)
            catalogue = Catalogue.of(earlier, transformer)
        else:
            held = study.sampling.imitated_new(atoms, fold)
            exists = pl.col("concept").is_in(atoms["concept"].filter(~held).implode())
            cases = cases.with_columns(earlier=pl.concat_list(pl.when(exists).then("concept")).list.drop_nulls())
            # How many of an imitation's concepts are new is arbitrary, so both answers are made equally likely.
            cases = cases.with_columns(weight=pl.len() / 2 / pl.len().over(pl.col("earlier").list.len()))
            catalogue = whole.without(atoms["aui"].filter(held))
        lighter = cases.with_columns(pl.col("weight") * RARE_VIEW)
        renamed = lighter.with_columns(source="new " + pl.col("source"))
        # Some keep their source, as when a user leaves out the source concept.
        sourced = pl.col("source_concept").is_not_null() & (draw(cases["aui"], seed, "sourced") < 0.5)
        bare = lighter.with_columns(source=pl.when(sourced).then("source"), source_concept=pl.lit(None, pl.String))
        known = bare.filter(draw(cases["aui"], seed, "known") < KNOWN_NAMES)
        typed = pl.when(draw(known["aui"], seed, "typed") < 0.5).then(pl.col("name").str.to_lowercase())
        known = known.with_columns(name=typed.otherwise("name"), earlier=pl.concat_list("concept"), weight=RARE_VIEW)
        states = [("as given", cases, catalogue), ("no hierarchy", renamed, catalogue), ("name only", bare, catalogue)]
        for view, seen, among in [*states, ("name only", known, whole)]:
            if len(seen):
                chances = judged.filter(view=view).select("aui", "chances")
                yield seen.join(chances, on="aui", maintain_order="left"), among
