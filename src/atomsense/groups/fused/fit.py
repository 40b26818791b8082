"""Fit the fused model: experts on a whole release, and rankers on what other experts made of atoms new to them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from atomsense.groups.fused.embedded import EmbeddingExperts, Encode
from atomsense.groups.fused.examples import Examples, examples_from
from atomsense.groups.fused.lexical import EXACT, LexicalExperts, count_tables
from atomsense.groups.fused.model import RARE_TYPE, Experts, FusedModel
from atomsense.groups.fused.spelling import spelt
from atomsense.groups.gibberish import letter_gains, some_words
from atomsense.groups.settings import FusedSettings
from atomsense.learning.splits import Sampling, balanced_rates, withheld
from atomsense.release.semantic_types import GROUP_OF_TYPE, TYPES, type_numbers
from atomsense.text.draws import draw

# Held-out atoms are seldom known by name, but users' terms often are. So some known names are taught too.
KNOWN_NAMES, FEWEST_KNOWN_NAMES = 0.12, 30
# Held-out atoms favour concepts with many names, which are easier than those that a next release brings. A ranker
# can allow for that where it sees the synonyms. Elsewhere, a concept counts by the square root of its size.
WEIGHT = pl.when(pl.col("source_concept").is_null()).then(pl.len().over("concept") ** -0.5).otherwise(1.0)

IS_TYPED = pl.col("types").list.len() > 0  # a term table may give only the group
TYPE_OF_GROUP = {group: tui for tui, group in GROUP_OF_TYPE.items()}

Holdout = tuple[pl.Series, dict[str, Encode]]  # the ids of its atoms, and encoders for the experts that lack them
Test = tuple[Experts, pl.DataFrame]  # and spelt atoms that are new to them, with a `weight`


def fit_fused(
    atoms: pl.DataFrame,
    encoders: dict[str, Encode],
    holdouts: list[Holdout],
    real_pair: tuple[Experts, pl.Series] | None,
    settings: FusedSettings,
    sampling: Sampling,
) -> FusedModel:
    """`real_pair` has the experts of the release before, and the ids of the atoms that are new since."""
    atoms, apart = prepared(atoms, sampling)
    parts = []
    tested = 0
    for earlier, new in chain(tests_of(atoms, holdouts, settings, sampling), _real_test(atoms, real_pair, sampling)):
        if len(new):
            parts.append(examples_from(earlier, new, sampling.seed))
        tested += len(new)
        del earlier  # as large as the experts that are fitted next
    experts = _experts(atoms, encoders, settings, sampling)
    wanted = max(FEWEST_KNOWN_NAMES, int(KNOWN_NAMES * tested))
    is_known = draw(atoms["aui"], sampling.seed, "known") < balanced_rates(atoms, wanted)
    parts.append(examples_from(experts, atoms.filter(is_known).with_columns(weight=1.0), sampling.seed, bare=True))
    of_groups, of_types = (Examples.joined(list(kind)) for kind in zip(*parts, strict=True))
    del parts
    concepts = np.bincount(
        type_numbers(atoms.filter(IS_TYPED).unique(["concept", "type"])["type"]), minlength=len(TYPES)
    )
    return FusedModel(
        replace(experts, lexical=replace(experts.lexical, withheld=count_tables(apart, EXACT))),
        of_groups.ranker(settings.ranker, sampling.seed),
        of_types.ranker(settings.ranker, sampling.seed, several=True),
        letter_gains(some_words(atoms["words"])),
        concepts / (concepts + RARE_TYPE),
    )


def prepared(atoms: pl.DataFrame, sampling: Sampling) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The atoms to learn from, and the withheld ones."""
    atoms = spelt(with_one_type(atoms)).with_columns(embedded=sampling.embedded(atoms), weight=WEIGHT)
    apart = withheld(atoms["concept"])
    return atoms.filter(~apart), atoms.filter(apart)


def tests_of(
    atoms: pl.DataFrame, holdouts: list[Holdout], settings: FusedSettings, sampling: Sampling
) -> Iterator[Test]:
    for hidden, encoders in holdouts:
        held = atoms["aui"].is_in(hidden.implode())
        if 0 < held.sum() < len(held) - 1:
            yield _experts(atoms.filter(~held), encoders, settings, sampling), sampling.for_examples(atoms.filter(held))


def held_out_examples(atoms: pl.DataFrame, holdout: Holdout, settings: FusedSettings, sampling: Sampling) -> Examples:
    """On the groups of one holdout of prepared atoms, for comparing settings and kinds of evidence."""
    (test,) = tests_of(atoms, [holdout], settings, sampling)
    return examples_from(*test, sampling.seed)[0]


def with_one_type(atoms: pl.DataFrame) -> pl.DataFrame:
    """Where a concept has several types in its group, its atoms take turns. Where it has none, any one will do."""
    typed = pl.when(IS_TYPED).then("types").otherwise(pl.concat_list(pl.col("group").replace(TYPE_OF_GROUP)))
    listed = atoms.select("group", types=typed).with_row_index("row").explode("types")
    own = listed.filter(pl.col("types").replace_strict(GROUP_OF_TYPE) == pl.col("group"))
    sizes = np.bincount(own["row"].to_numpy(), minlength=len(atoms))
    return atoms.with_columns(type=own["types"].gather(sizes.cumsum() - sizes + np.arange(len(atoms)) % sizes))


def _real_test(atoms: pl.DataFrame, pair: tuple[Experts, pl.Series] | None, sampling: Sampling) -> Iterator[Test]:
    if pair:
        new = atoms.filter(pl.col("aui").is_in(pair[1].implode()))
        yield pair[0], sampling.for_examples(new).with_columns(weight=1.0)


def _experts(atoms: pl.DataFrame, encoders: dict[str, Encode], settings: FusedSettings, sampling: Sampling) -> Experts:
    return Experts(
        LexicalExperts.fit(atoms, sampling.ngram_rates(atoms), settings, sampling.seed),
        EmbeddingExperts.fit(atoms.filter("embedded"), encoders, settings, sampling.seed),
    )
