import numpy as np
from scipy.special import expit, softmax

from atomsense.learning.ranker import Ranker, RankerSettings


def test_it_learns_the_true_probabilities_and_ignores_padding(tmp_path):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(12_000, 3, 2)).astype(np.float32)
    features[::2, 2] = np.nan
    truth = softmax(np.c_[np.nan_to_num(2 * features[..., 0], nan=-99), np.zeros(len(features))], 1)
    right = (truth.cumsum(1) > rng.random((len(truth), 1))).argmax(1)[:, None] == np.arange(3)
    Ranker.fit(features, right, np.ones(len(right)), RankerSettings(), 0).save(tmp_path / "ranker")
    probabilities = Ranker.open(tmp_path / "ranker").probabilities(features)
    assert np.abs(probabilities - truth[:, :3]).mean() < 0.02
    assert not probabilities[::2, 2].any()


def test_several_may_be_right_and_weights_move_the_odds():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(12_000, 1, 1)).astype(np.float32)
    right = rng.random((len(features), 1)) < expit(features[..., 0])
    probabilities = Ranker.fit(
        features, right, np.where(right[:, 0], 4.0, 1.0), RankerSettings(), 0, several=True
    ).probabilities(features, True)
    assert np.abs(probabilities - expit(features[..., 0] + np.log(4))).mean() < 0.02


def test_a_linear_ranker_is_a_softmax_with_a_place_for_none():
    features = np.array([[[1.0, 5.0], [2.0, 7.0], [np.nan, np.nan]]])
    found = Ranker.linear([2, 0], bias=-1).probabilities(features)
    assert np.allclose(found, [[*softmax([1, 3, 0])[:2], 0]], atol=1e-3)
