import numpy as np
import polars as pl
import pytest

from atomsense.groups.methods import Method
from atomsense.groups.paper.calibration import Calibration
from atomsense.groups.paper.settings import CalibrationSettings
from atomsense.groups.paper.waterfall import GROUNDS

STEP_GROUNDS = pl.col("step").replace_strict({1: "source", 3: "name", 4: "trigram", 6: "n-grams"}).cast(GROUNDS)
COLUMNS = ["step", "delta", "agree", "waterfall_right", "network_right", "atoms", "imitated"]
PAST = [
    (1, 9, True, True, True, 9900, False),
    (1, 1, False, True, False, 100, False),
    # Step 6 is right on 90% of its atoms, but on only 10% of those where the network objects.
    (6, 9, True, True, True, 8900, False),
    (6, 1, False, False, True, 700, False),
    (6, 1, False, True, False, 100, False),
    (6, 0, False, False, False, 200, False),
    (6, 0, True, False, False, 100, False),
]


def calibrated(rows, order=(1, 2, 3, 4, 5, 6, 7), **settings):
    counts = pl.DataFrame(rows, COLUMNS, orient="row").with_columns(context=2, grounds=STEP_GROUNDS)
    return Calibration(counts, CalibrationSettings(**settings), list(order))


def decide(calibration, method, step, delta, network="DISO"):
    opinion = {"context": 2, "step": step, "delta": delta, "waterfall": "CHEM", "network": network}
    opinion |= {"agree": network == "CHEM", "waterfall_evidence": "W", "network_evidence": "N", "plausibility": 1.0}
    return calibration.decide(pl.DataFrame([opinion]).with_columns(grounds=STEP_GROUNDS), method).row(0)


def near(value):
    return pytest.approx(value, abs=0.005)


def test_expected_accuracy_is_the_share_right_in_the_step_or_delta_bin():
    calibration = calibrated(PAST)
    assert decide(calibration, Method.WATERFALL, 6, 0.0) == ("CHEM", near(0.9), "W")
    assert decide(calibration, Method.NETWORK, 6, 1.0) == ("DISO", near(700 / 900), "N")
    assert decide(calibration, Method.NETWORK, 6, 1.99)[1] == near(700 / 900)
    assert decide(calibration, Method.NETWORK, 6, 0.99)[1] == near(0)
    assert 0.999 < decide(calibration, Method.NETWORK, 6, 500.0)[1] < 1
    assert (np.diff(calibration.by_delta) >= -1e-12).all()


def test_the_step_hybrid_leaves_at_the_first_step_that_the_network_beats():
    # The network is right on 97.5% of all atoms.
    assert decide(calibrated(PAST), Method.STEP_HYBRID, 1, 1.5)[::2] == ("CHEM", "W; outweighs N")
    assert decide(calibrated(PAST), Method.STEP_HYBRID, 6, 0.5)[::2] == ("DISO", "N; outweighs W")
    assert decide(calibrated(PAST, order=(6, 1, 7)), Method.STEP_HYBRID, 1, 1.5)[0] == "DISO"


def test_the_atom_hybrid_follows_the_higher_expected_accuracy():
    as_in_the_paper, default = calibrated(PAST, settle_by="all"), calibrated(PAST)
    assert decide(as_in_the_paper, Method.ATOM_HYBRID, 6, 1.5)[:2] == ("CHEM", near(1 / 8))
    assert decide(as_in_the_paper, Method.ATOM_HYBRID, 6, 9.5)[0] == "DISO"
    assert decide(default, Method.ATOM_HYBRID, 6, 1.5)[0] == "DISO"
    assert decide(default, Method.ATOM_HYBRID, 1, 1.5)[0] == "CHEM"
    assert decide(default, Method.ATOM_HYBRID, 6, 9.5, "CHEM")[:2] == ("CHEM", near(1))


@pytest.mark.parametrize(("past_atoms", "expected"), [(0, 1.0), (50, 0.75), (200, 0.0), (900, 0.0)])
def test_the_holdout_only_tops_up_thin_cells(past_atoms, expected):
    rows = [(3, 5, True, False, False, past_atoms, False), (3, 5, True, True, True, 5000, True)]
    assert decide(calibrated(rows, min_atoms=200), Method.WATERFALL, 3, 5.0)[1] == near(expected)


def test_no_evidence_gives_no_confidence():
    assert decide(calibrated(PAST), Method.WATERFALL, 4, 5.0)[1] == 0.5
