"""The compiled loops of the fused model, against plain arithmetic."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from atomsense.groups.counts import Table
from atomsense.groups.fused import ngrams
from atomsense.groups.fused.evidence import Evidence, Scores
from atomsense.groups.fused.spelling import spelt
from atomsense.groups.settings import FusedSettings
from atomsense.learning.pools import Pools
from atomsense.release.semantic_types import GROUPS, TYPES
from atomsense.text.hashing import hashes


@pytest.mark.parametrize("size", [0, 1, 5000])
def test_a_table_gives_the_counts_that_a_counter_does(size):
    rng = np.random.default_rng(0)
    names, labels = [f"n{number}" for number in rng.zipf(1.2, size)], rng.integers(100, size=size, dtype=np.uint8)
    table = Table.count("name", pl.DataFrame({"cased": names}, {"cased": pl.String}), labels)
    asked = ["absent", *dict.fromkeys(names)]
    found = table.look_up(np.r_[hashes(asked), np.array([0, 2**64 - 1], np.uint64)])
    given = {(asked[key], label): atoms for key, label, atoms in zip(found.key, found.label, found.atoms, strict=True)}
    assert given == Counter(zip(names, labels, strict=True))
    assert found.total.tolist() == [*map(Counter(names).__getitem__, asked), 0, 0]


def test_evidence_is_that_of_a_term_and_the_mean_of_its_synonyms():
    atoms = np.zeros((4, len(GROUPS)), np.float32)
    atoms[0, [2, 5]], atoms[1, 7], atoms[2, 5] = (3, 1), 2, 8  # the last term is unknown
    terms, pools = pl.DataFrame({"folded": ["a"] * 4}), Pools(np.array([0, 1, 0, 0]))
    evidence = Evidence.of_groups(terms, Scores({"word": atoms}, np.zeros(4, np.float32)), pools)
    assert evidence.candidates[:, 0].tolist() == [2, 7, 5, 5]
    odds, support = np.log([3.1 / 5.5, 0.1 / 9.5, 0.1 / 1.5]), np.log([5, 9, 1])
    expected = [0.75, odds[0], support[0], 0.75 / 2, odds.mean(), support.mean()]
    assert evidence.features[0, 0, :6].tolist() == pytest.approx(expected, rel=1e-5)
    assert evidence.features[1, 0, :6].tolist() == pytest.approx([1, np.log(2.1 / 3.5), np.log(3)] * 2, rel=1e-5)


def test_a_group_with_few_types_has_few_candidates():
    scores = Scores({"head": np.ones((1, len(TYPES)), np.float32)}, np.zeros(1, np.float32))
    terms = pl.DataFrame({"folded": ["a"]})
    evidence = Evidence.of_types(terms, scores, Pools.apart(terms), np.array([GROUPS.index("GEOG")]))
    assert TYPES[evidence.candidates[0, 0]] == "T083"
    assert np.isnan(evidence.features[0]).all(1).tolist() == [False, True, True, True]


def test_the_ngrams_buckets_grow_in_proportion_to_a_large_release(monkeypatch):
    monkeypatch.setattr(ngrams, "MOST_BUCKETS", 64)
    monkeypatch.setattr(ngrams, "MOST_BUCKETS_UP_TO", 20)
    atoms = spelt(pl.DataFrame({"name": ["red fern", "acid"] * 30}))
    fitted = ngrams.Ngrams.fit(atoms, np.array([3, 9] * 30, np.uint8), np.ones(60), FusedSettings(), seed=0)
    assert len(fitted.vectors) == 192
    assert fitted.probabilities(atoms.head(2)).argmax(1).tolist() == [3, 9]
