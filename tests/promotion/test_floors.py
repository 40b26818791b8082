import polars as pl
import pytest

from atomsense.pipeline.promotion.floors import SETTINGS, floor_gate
from atomsense.pipeline.promotion.scoring import MENTIONS, is_right
from atomsense.pipeline.promotion.settings import Gates


def gate(truths, answers, kind=MENTIONS, **limits):
    schema = {"truth": pl.List(pl.String), "answer": pl.String}
    scored = pl.DataFrame({"truth": truths, "answer": answers}, schema).with_columns(right=is_right(), confidence=0.9)
    return floor_gate(scored, kind, Gates(**limits), "accuracy")


@pytest.mark.parametrize("kind", SETTINGS)
@pytest.mark.parametrize("always", [None, "a", "b"])
@pytest.mark.parametrize("commonest", [[], ["a"], ["a", "c"]])
def test_one_answer_to_all_never_passes(kind, always, commonest):
    assert gate([commonest] * 95 + [["b"]] * 5, [always] * 100, kind).refuses


def test_the_floor_is_a_setting():
    truths = [[str(number)] for number in range(100)]
    answers = [str(number) if number < 70 else None for number in range(100)]
    assert gate(truths, answers).status == "passed"
    refusal = gate(truths, answers, min_mention_accuracy=0.75)
    assert refusal.refuses
    assert refusal.figure.startswith("70.00% of 100")


def test_a_few_other_answers_do_not_hide_a_model_that_is_nearly_silent():
    truths = [[]] * 700 + [[str(number)] for number in range(300)]
    assert gate(truths, [None] * 700 + [str(number) if number < 30 else None for number in range(300)]).refuses


def test_a_vocabulary_of_one_type_can_pass():
    assert gate([["a"]] * 10, ["a"] * 10).status == "passed"
