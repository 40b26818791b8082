import numpy as np
import pytest
from scipy.special import expit, softmax

from atomsense.learning.ranker import Ranker, RankerSettings, gradients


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


@pytest.mark.parametrize("several", [False, True])
def test_the_gradients_are_the_slopes_of_the_loss(several):
    rng = np.random.default_rng(0)
    features, right = rng.normal(size=(40, 3, 4)), rng.integers(4, size=(40, 1)) == np.arange(3)
    features[::2, 2], right[::2, 2] = np.nan, False
    weights = Ranker.fit(features, right, np.ones(40), RankerSettings(5, 1, 1e-4), 0).weights | {"ceiling": np.ones(())}

    def loss(weights):
        found = Ranker(weights).probabilities(features, several)
        of_answer = np.where(right.any(1), (found * right).sum(1), 1 - found.sum(1))
        return -np.log(np.where(right, found, 1 - found) if several else of_answer).sum() / 40

    for name, slopes in gradients(weights, features, right, np.ones(40), several).items():
        step = rng.normal(size=slopes.shape) * 1e-7
        change = loss(weights | {name: weights[name] + step}) - loss(weights | {name: weights[name] - step})
        assert change / 2 == pytest.approx((slopes * step).sum(), rel=1e-3)
