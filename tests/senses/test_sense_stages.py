import polars as pl

from atomsense.pipeline.stages.senses import best_subset, run_settings

FACTS = {
    "release": "new",
    "corpus": "abstracts.txt",
    "documents": 400,
    "encoder": "bert",
    "seed": 0,
    "model": "models:/word-senses/1",
    "benchmarks": "b1",
    "hashes": {"release": "r1"},
    "settings": {"pagerank": {"window": 2, "depth": 1, "relations": ["SIB", "RO"]}, "context": {"width": 8}},
}


def test_a_run_logs_only_the_settings_that_bear_on_it():
    sibling, default, chance = (run_settings(method, FACTS) for method in ("pagerank SIB", "combined", "chance"))
    assert (sibling["relations"], sibling["window"]) == ("SIB", 2)
    assert not {"encoder", "corpus", "context"} & set(sibling)
    assert default["context"] == {"width": 8}
    assert not {"relations", "window"} & set(default)
    assert set(chance) == {"release", "hashes"}


def test_the_best_subset_is_a_single_one_on_the_reporting_part():
    rows = [("pagerank SIB", "reporting", 0.5), ("pagerank RO", "reporting", 0.6), ("pagerank SIB", "tuning", 0.9)]
    methods = pl.DataFrame([*rows, ("pagerank SIB+RO", "reporting", 0.7)], ["method", "part", "accuracy"], orient="row")
    assert best_subset(methods) == "pagerank RO"
    assert best_subset(methods.tail(1)) is None
