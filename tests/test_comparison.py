import polars as pl
import pytest

from atomsense.pipeline.promotion.comparison import compare
from atomsense.pipeline.promotion.settings import Gates


def worse(wrong, atoms=4000, per_concept=1, **gates):
    """The champion is always right. The first 200 atoms are ANAT, and `wrong` lists the candidate's errors."""
    case = pl.int_range(atoms)
    champion = pl.select(
        case=case, concept=case // per_concept, group=pl.when(case < 200).then(pl.lit("ANAT")).otherwise(pl.lit("CHEM"))
    ).with_columns(right=True)
    table = compare(champion.with_columns(right=~pl.col("case").is_in(list(wrong))), champion, Gates(**gates))
    return dict(table.filter("worse").select("group", "p").rows())


def test_a_drop_in_one_group_is_found_though_it_is_small_overall():
    assert worse(range(10)) == {"ANAT": pytest.approx(3 / 2**10)}
    assert worse(range(10), min_group_size=201) == {}


def test_synonyms_count_once():
    assert worse(range(30), per_concept=10) == {}
    assert set(worse(range(30))) == {"overall", "ANAT"}


def test_the_correction_and_the_minimum_drop_hold_back_weak_signs():
    assert worse(range(5)) == {}  # 1/32 alone, but there are three tests
    assert worse(range(200, 215)) == {}  # significant, but under half a point
