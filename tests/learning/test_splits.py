import polars as pl
import pytest

from atomsense.learning.splits import Sampling, withheld

NUMBER = pl.int_range(200_000)
ATOMS = pl.select(
    aui=pl.format("A{}", NUMBER),
    concept=pl.format("C{}", NUMBER // 4),
    source_concept=pl.format("S{}", NUMBER // 2),
    source=pl.when(NUMBER < 4000).then(pl.lit("SMALL")).otherwise(pl.lit("BIG")),
    group=pl.when(NUMBER >= 199_000).then(pl.lit("GEOG")).otherwise(pl.lit("CHEM")),
)


def test_training_thins_common_groups_and_keeps_rare_ones_whole():
    sizes = dict(Sampling(0.1, 0).for_training(ATOMS)["group"].value_counts().rows())
    assert sizes == {"GEOG": 1000, "CHEM": pytest.approx(19_900, rel=0.03)}
    assert len(Sampling(1, 0).for_training(ATOMS)) == len(ATOMS)


def test_testing_takes_whole_source_concepts_whatever_their_group():
    sample = Sampling(0.1, 0).for_testing(ATOMS)
    assert set(sample["source_concept"].value_counts()["count"]) == {2}
    assert len(sample) == pytest.approx(20_000, rel=0.04)
    assert (sample["group"] == "GEOG").sum() == pytest.approx(100, abs=40)
    assert len(Sampling(0.01, 0).for_testing(ATOMS.head(500))) == 500


def test_samples_follow_the_seed_and_not_the_row_order():
    def chosen(sampling, atoms):
        return set(sampling.for_testing(atoms)["aui"])

    assert chosen(Sampling(0.1, 0), ATOMS) == chosen(Sampling(0.1, 0), ATOMS.reverse())
    assert len(chosen(Sampling(0.1, 0), ATOMS) & chosen(Sampling(0.1, 1), ATOMS)) == pytest.approx(2000, rel=0.15)


def test_the_validation_split_keeps_synonyms_together():
    held = Sampling(1, 0).in_validation(ATOMS)
    assert held.mean() == pytest.approx(0.2, abs=0.01)
    assert not set(ATOMS.filter(held)["concept"]) & set(ATOMS.filter(~held)["concept"])


def test_the_holdout_takes_concepts_single_atoms_and_sources():
    atoms = ATOMS.with_columns(held=Sampling(1, 0).holdout(ATOMS))
    assert atoms.filter(source="SMALL")["held"].all()
    held = atoms.filter(source="BIG").group_by("concept").agg(pl.sum("held"))["held"]
    assert (held == 4).mean() == pytest.approx(0.1, abs=0.01)
    assert held.is_between(1, 3).mean() == pytest.approx(0.9 * (1 - 0.95**4), abs=0.01)


def test_a_concept_is_withheld_whatever_else_its_release_has():
    marked = withheld(ATOMS["concept"])
    assert marked.mean() == pytest.approx(0.02, abs=0.003)
    assert withheld(ATOMS["concept"].reverse().head(5000)).equals(marked.reverse().head(5000))
