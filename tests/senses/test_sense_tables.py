import numpy as np
import polars as pl
import pytest
from scipy.stats import bootstrap

from atomsense.learning.metrics import bootstrap_interval
from atomsense.pipeline.report.sense_tables import by_method, by_term, top_terms

SET = {"benchmark": "b", "part": "reporting"}
INSTANCES = pl.DataFrame(
    SET | {"term": ["A", "A", "A", "B"], "gold": ["x", "x", "y", "z"], "candidates": [[*"xy"]] * 3 + [[*"wxyz"]]}
)
CREDIT = {"PAR/CHD": [1, 1, 1, 0], "RB/RN": [0, 0, 0, 1], "SIB": [0.5] * 4, "RO": [0] * 4}
ANSWERS = pl.concat(
    INSTANCES.with_columns(method=pl.lit(f"pagerank {subset}"), credit=pl.Series(credit, dtype=pl.Float64))
    for subset, credit in CREDIT.items()
).with_columns(tie=pl.col("credit") == 0.5, right=pl.col("credit") == 1, confidence=0.5)


def test_baselines_oracle_and_top_terms_by_hand():
    terms = by_term(ANSWERS, INSTANCES)
    methods = by_method(ANSWERS, terms).rows_by_key("method", named=True, unique=True)
    assert methods["chance"]["accuracy"] == (3 / 2 + 1 / 4) / 4
    assert methods["most frequent sense"]["accuracy"] == 0.75
    assert methods["oracle subset"]["accuracy"] == 1
    assert (methods["pagerank SIB"]["accuracy"], methods["pagerank SIB"]["ties"]) == (0.5, 1)
    assert top_terms(terms, "RB/RN").drop(*SET).rows() == [("B", 1, 0, 1, 0, 0.5), ("A", 3, 1, 0, 0, 0.5)]


def test_the_bootstrap_matches_scipy():
    rng = np.random.default_rng(1)
    cases = rng.integers(5, 100, 60)
    right = rng.binomial(cases, rng.uniform(0.4, 1, 60))
    expected = bootstrap((right, cases), lambda r, c: r.sum() / c.sum(), paired=True, method="percentile", rng=rng)
    assert bootstrap_interval(right, cases) == pytest.approx(tuple(expected.confidence_interval), abs=0.005)
