"""Existing assignments that are probably wrong.

Each concept is judged by experts that were fitted without it, and by a ranker that it did not teach. Only the experts
that need no encoder take part, so a whole release is read in minutes.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from atomsense.errors import InputError
from atomsense.formats.headers import FIELDS
from atomsense.groups.fused.evidence import POOLED, Evidence
from atomsense.groups.fused.fit import TYPE_OF_GROUP
from atomsense.groups.fused.lexical import LexicalExperts
from atomsense.groups.fused.spelling import spelt
from atomsense.groups.settings import FusedSettings
from atomsense.learning.metrics import reported
from atomsense.learning.pools import Pools
from atomsense.learning.ranker import Ranker, RankerSettings
from atomsense.learning.splits import Sampling, balanced_rates
from atomsense.learning.terms import tidy
from atomsense.release.semantic_types import GROUP_OF_TYPE, GROUPS, group_numbers
from atomsense.release.tables import Release
from atomsense.runtime.progress import progress
from atomsense.runtime.threads import one_blas_thread
from atomsense.text.draws import draw

FOLDS = 5
EXAMPLES = 150_000
FEWEST_CONCEPTS = 20
NGRAM_SAMPLE = 0.05  # as in the default run
SHOWN = ("source", "hierarchy", "folded_name", "word", "ngrams")


def audit(release: Release, min_confidence: float, seed: int) -> pl.DataFrame:
    atoms = audited_atoms(release)
    return suspects(atoms, proposals_for(atoms, seed), min_confidence)


def audited_atoms(release: Release) -> pl.DataFrame:
    columns = (
        release.atoms().filter(~pl.col("predicted")).select("concept", *FIELDS, "code", "group", "types", "preferred")
    )
    atoms = tidy(columns.drop_nulls("group").collect()).drop_nulls("name")
    if atoms["concept"].n_unique() < FEWEST_CONCEPTS:
        raise InputError(f"The release has fewer than {FEWEST_CONCEPTS} concepts with a group, too few to audit.")
    return atoms


@one_blas_thread()
def proposals_for(atoms: pl.DataFrame, seed: int) -> pl.DataFrame:
    """For each concept of some tidy, labelled atoms: `group`, `proposed_group`, `confidence` and `evidence`."""
    parts = list(_out_of_fold(atoms, seed))
    concepts = pl.concat(concepts for concepts, _ in parts)
    candidates, features = (
        np.concatenate([vars(part)[key] for _, part in parts]) for key in ("candidates", "features")
    )
    evidence = replace(parts.pop()[1], candidates=candidates, features=features)
    parts.clear()

    right = candidates == group_numbers(concepts["group"])[:, None]
    rates = balanced_rates(concepts, EXAMPLES)
    taught = draw(concepts["concept"], seed, "audit examples").to_numpy() < rates
    first_half = Sampling(1, seed).in_first_half(concepts).to_numpy()
    probabilities = np.zeros(candidates.shape)
    for half in (first_half, ~first_half):
        rows = taught & ~half
        ranker = Ranker.fit(features[rows], right[rows], 1 / rates[rows], RankerSettings(), seed)
        probabilities[half] = ranker.probabilities(features[half])
    best = probabilities.argmax(1)
    return concepts.select(
        "concept",
        "group",
        proposed_group=pl.Series(GROUPS).gather(candidates[np.arange(len(best)), best]),
        confidence=probabilities.max(1),
        evidence=pl.Series(evidence.told(best, SHOWN)),
    )


def suspects(atoms: pl.DataFrame, proposals: pl.DataFrame, min_confidence: float) -> pl.DataFrame:
    """The concepts whose proposed group differs, surest first. One that has types in both groups is in both."""
    doubted = proposals.filter(pl.col("group") != pl.col("proposed_group"), pl.col("confidence") >= min_confidence)
    described = (
        atoms.join(doubted, on="concept", how="semi", maintain_order="left")
        .group_by("concept")
        .agg(
            pl.col("name").sort_by("preferred", descending=True, maintain_order=True).first(),
            sources=pl.col("source").unique().sort().str.join(" "),
            hierarchy=pl.col("hierarchy").drop_nulls().first(),
            types=pl.col("types").first(),
        )
    )
    groups = pl.col("types").list.eval(pl.element().replace_strict(GROUP_OF_TYPE))
    in_both = groups.list.contains(pl.col("group")) & groups.list.contains(pl.col("proposed_group"))
    listed = doubted.join(described, on="concept").filter(~in_both)
    return listed.sort("confidence", "concept", descending=[True, False]).select(
        "concept",
        "name",
        "sources",
        "hierarchy",
        pl.col("types").list.join(" "),
        "group",
        "proposed_group",
        reported(pl.col("confidence")),
        evidence=pl.format("{} has {}", "proposed_group", "evidence"),
    )


def _out_of_fold(atoms: pl.DataFrame, seed: int) -> Iterator[tuple[pl.DataFrame, Evidence]]:
    """Concepts, with the evidence of all their atoms pooled."""
    tui = pl.col("group").replace_strict(TYPE_OF_GROUP)
    atoms = spelt(atoms.select("concept", *FIELDS, "group")).with_columns(
        type=tui,
        types=pl.concat_list(tui),
        fold=(draw(atoms["concept"], seed, "audit").rank("dense") % FOLDS),
    )
    with progress("Auditing", len(atoms)) as advance:
        for fold in range(FOLDS):
            rest = atoms.filter(pl.col("fold") != fold)
            judged = atoms.filter(fold=fold)
            experts = LexicalExperts.fit(rest, Sampling(NGRAM_SAMPLE, seed).ngram_rates(rest), FusedSettings(), seed)
            all_pools = Pools(judged["concept"].rank("dense").to_numpy().astype(np.int64) - 1)
            for rows in all_pools.chunks():
                terms = judged[rows]
                pools = all_pools.within(rows)
                evidence = Evidence.of_groups(terms, experts.scores(terms), pools)
                firsts = np.unique(pools.numbers, return_index=True)[1]
                pooled = [place for place, name in enumerate(evidence.names) if POOLED in name]
                features = evidence.features[firsts][..., pooled].astype(np.float16)
                names = [evidence.names[place] for place in pooled]
                concepts = terms[firsts].select("concept", "source", "hierarchy", "group", "types")
                yield concepts, Evidence(evidence.candidates[firsts].astype(np.uint8), features, names)
                advance(len(rows))
