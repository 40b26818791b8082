"""A small search for the tests of tuning."""

import numpy as np
import polars as pl

from atomsense.groups.paper.fit import Examples
from atomsense.groups.paper.network import Inputs
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.groups.tuning import search_of_network

SMALL = NetworkSettings(hidden=16, epochs=2, learning_rate=0.01)


def quadrants():
    def data():
        points = np.random.default_rng(0).normal(size=(1500, 4)).astype(np.float16)
        inputs, labels = Inputs([points, *np.zeros((2, 1500, 2), np.float16)]), points[:, 0] * points[:, 1] > 0
        return Examples(pl.Series(np.ones(1500)), inputs, labels.astype(np.int64)), np.arange(1500) % 5 == 0

    return search_of_network(data, SMALL, 0)
