from dataclasses import replace

import numpy as np
import pytest
from torch import nn

from atomsense.groups.paper import network
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.groups.perceptron import Perceptron

SMALL = NetworkSettings(hidden=16, epochs=2, learning_rate=0.01)


def inputs(words):
    zeros = np.zeros((len(words), 2), np.float16)
    return network.Inputs([words.astype(np.float16), zeros, zeros, zeros])


def trained(features, labels, rates, settings=SMALL, seed=0):
    *_, (result, _) = network.train(features, labels, np.arange(len(labels)), np.float32(rates), settings, seed)
    return result


def test_the_papers_network_and_recipe():
    paper = NetworkSettings(recipe="paper").resolved()
    assert (paper.learning_rate, paper.epochs) == (2e-5, 100)
    layers = network.build(1368, paper.hidden, paper.dropout, 15)
    assert [type(layer) for layer in layers] == [nn.Linear, nn.BatchNorm1d, nn.ReLU, nn.Dropout, nn.Linear]
    assert (layers[0].out_features, layers[3].p, layers[4].out_features) == (2048, 0.2, 15)


def test_thinning_a_group_does_not_change_its_odds():
    """Equal numbers of atoms that look alike, but class 0 was thinned to a ninth, so it is 90% of the release."""
    features = inputs(np.random.default_rng(0).normal(size=(4000, 2)))
    scores = network.logits(
        trained(features, np.arange(4000) % 2, [1 / 9, 1], replace(SMALL, epochs=8)), features, np.arange(4000)
    )
    assert np.mean(scores[:, 0] - scores[:, 1]) == pytest.approx(np.log(9), abs=0.25)


def test_training_reads_only_batches():
    class Watched:
        largest = 0

        def __getitem__(self, rows):
            self.largest = max(self.largest, len(rows))
            return np.ones((len(rows), 2), np.float16)

    column = Watched()
    trained(network.Inputs([column] * 4), np.arange(50_000) % 2, [1, 1])
    assert 0 < column.largest <= SMALL.batch_size


def test_numpy_gives_the_answers_of_torch():
    points = np.random.default_rng(0).normal(size=(900, 8)).astype(np.float16)
    features = network.Inputs(np.split(points, 4, 1))
    fitted = trained(features, (points[:, 7] > 0).astype(np.int64), [1, 1])
    perceptron, rows = Perceptron.of(network.weights_of(fitted)), np.arange(900)
    np.testing.assert_allclose(perceptron.logits([points]), network.logits(fitted, features, rows), atol=1e-4)
    np.testing.assert_allclose(perceptron.logits([points[:, :4]]), network.logits(fitted, features, rows, 1), atol=1e-4)


def test_inputs_kept_on_the_device_train_the_same_network(monkeypatch):
    points = np.random.default_rng(0).normal(size=(900, 8)).astype(np.float16)
    features, labels = network.Inputs(np.split(points, 4, 1)), (points[:, 7] > 0).astype(np.int64)
    streamed = network.logits(trained(features, labels, [1, 1]), features, np.arange(900))
    monkeypatch.setattr(network.hardware, "has_room", lambda size: size == points.nbytes)
    monkeypatch.setattr(network, "COPIED_AT_ONCE", 200)
    assert features.resident(900) is not features
    assert np.array_equal(network.logits(trained(features, labels, [1, 1]), features, np.arange(900)), streamed)
