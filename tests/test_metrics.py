import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from atomsense.groups.settings import Slice
from atomsense.learning.metrics import calibration_error, holm, macro_f1, mcnemar
from atomsense.pipeline.report import tables
from atomsense.pipeline.report.figures import subsets
from atomsense.pipeline.report.release import acceptance


@pytest.mark.parametrize("counts", [(10, 3), (3, 10), (5, 5), (0, 12), (59_450, 58_506)])
def test_mcnemar_matches_scipy(counts):
    assert mcnemar(*counts) == pytest.approx(binomtest(counts[0], sum(counts)).pvalue)


def test_methods_that_never_differ_are_not_significantly_different():
    assert mcnemar(0, 0) == 1


def test_macro_f1_matches_scikit_learn():
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice(list("abcd"), 200).tolist(), rng.choice(list("bcde"), 200).tolist()
    expected = f1_score(truth, predicted, labels=list("abcd"), average="macro")
    assert macro_f1(pl.Series(truth), pl.Series(predicted)) == pytest.approx(expected)


def test_calibration_error_by_hand():
    # Two atoms at 0.25 are right half of the time, and two near 1 always.
    assert calibration_error([0.25, 0.25, 0.9, 1.0], [1, 0, 1, 1]) == pytest.approx(0.25 / 2 + 0.05 / 2)


ATOMS = pl.DataFrame(
    {
        "group": ["CHEM", "CHEM", "CHEM", "DISO"],
        "waterfall": ["CHEM", "CHEM", "DISO", "CHEM"],
        "network": ["CHEM", "DISO", "CHEM", "DISO"],
        "step": [1, 1, 1, 6],
        "delta": [1.9, 0.2, 2.0, 44.0],
    }
)


def test_the_papers_tables_by_hand():
    steps = tables.by_step(ATOMS).select("step", "atoms", "coverage", "accuracy").rows()
    assert (steps[0], steps[1], steps[5]) == ((1, 3, 0.75, 2 / 3), (2, 0, 0, None), (6, 1, 0.25, 0))
    ranges = tables.by_delta_range(ATOMS).select("delta", "accuracy").rows()
    assert ranges == [("[0, 2)", 0.5), ("[2, 4)", 1), ("[16, inf)", 1)]
    assert tables.contingency(ATOMS)["atoms"].to_list() == [1, 0, 1, 2]


def test_slices_are_scored_without_the_hierarchy():
    atoms = pl.DataFrame({"source": ["MSH", "MSH", "GO"], "code": ["D1", "C1", "D2"], "context": [2, 3, 1]})
    predictions = atoms.join(pl.DataFrame({"view": ["as given", "no hierarchy"]}), how="cross")
    found = subsets(predictions, {"descriptors": Slice("MSH", "D"), "absent": Slice("NCI")})
    assert list(found) == ["all", "descriptors", "unseen_source"]
    assert found["descriptors"].rows() == [("MSH", "D1", 2, "no hierarchy")]
    assert found["unseen_source"].rows() == [("GO", "D2", 1, "as given")]


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_acceptance_by_hand():
    """Nine sure atoms are right, then of two at 0.96 one is wrong, and the last is wrong."""
    answers = pl.DataFrame({"confidence": [0.99] * 9 + [0.96, 0.96, 0.5], "right": [True] * 10 + [False] * 2})
    strict, sampled = acceptance(answers, 0.99, 12), acceptance(answers, 0.95, 1200)
    assert (strict["accepted"], strict["accuracy"]) == (9, 1)
    assert [sampled[key] for key in ("accepted", "wrong", "left", "accuracy")] == [1100, 100, 100, 10 / 11]
