import polars as pl
import pytest

from atomsense.pipeline.promotion.comparison import changes, compare
from atomsense.pipeline.promotion.settings import Gates


def worse(wrong, atoms=4000, per_concept=1, **gates):
    """The champion is always right. The first 200 atoms are ANAT, and `wrong` lists the candidate's errors."""
    case = pl.int_range(atoms)
    champion = pl.select(
        case=case, concept=case // per_concept, group=pl.when(case < 200).then(pl.lit("ANAT")).otherwise(pl.lit("CHEM"))
    ).with_columns(right=True)
    table = compare(champion.with_columns(right=~pl.col("case").is_in(list(wrong))), champion, Gates(**gates))
    return dict(table.filter("worse").select("part", "p").rows())


def test_a_drop_in_one_group_is_found_though_it_is_small_overall():
    assert worse(range(10)) == {"ANAT": pytest.approx(3 / 2**10)}
    assert worse(range(10), min_group_size=201) == {}


def test_synonyms_count_once():
    assert worse(range(30), per_concept=10) == {}
    assert set(worse(range(30))) == {"overall", "ANAT"}


def test_the_correction_and_the_minimum_drop_hold_back_weak_signs():
    assert worse(range(5)) == {}  # 1/32 alone, but there are three tests
    assert worse(range(200, 215)) == {}  # significant, but under half a point


def test_changed_answers_are_counted_and_the_harmful_ones_shown_first():
    def answers(*given):
        rows = pl.DataFrame({"case": list("abcde"), "answer": given, "confidence": 0.9})
        return rows.with_columns(concept="case", shown="case", truth=["X"], right=pl.col("answer").eq_missing("X"))

    found = changes("groups", answers("X", "X", "Y", "Z", "X"), answers("X", "Y", "X", "Y", None))
    assert str(found) == "4 of 5 groups would change (80.0%): 2 become right and 1 wrong."
    assert found.examples[0] == {"shown": "c", "truth": ["X"], "before": "X", "answer": "Y", "right": False}
