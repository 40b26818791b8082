"""A small network that weighs the evidence for each of a few candidates, and for none of them being right.

It chooses groups, types and concepts. All candidates share its weights, so what it learns from common labels about
trusting a kind of evidence serves the rare ones too. Each candidate also sees the strongest of its rivals.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

ROWS_AT_ONCE = 512
ABSENT = -1e4

# Questions by candidates by features. A question with fewer candidates is padded with NaN.
Features = NDArray[Any]
Weights = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class RankerSettings:
    hidden: int = 48
    passes: float = 6
    learning_rate: float = 0.01
    weight_decay: float = 0.1

    def __post_init__(self) -> None:
        if min(self.hidden, self.passes, self.learning_rate) <= 0 or self.weight_decay < 0:
            raise ValueError("hidden, passes and learning_rate must be above 0, and weight_decay at least 0")


@dataclass(frozen=True)
class Ranker:
    weights: Weights

    @classmethod
    def fit(
        cls,
        features: Features,
        right: NDArray[np.bool_],
        importance: NDArray[Any],
        settings: RankerSettings,
        seed: int,
        several: bool = False,
    ) -> Self:
        """`right` marks the right candidates, of which a question has one at most unless `several`."""
        from atomsense.learning.ranker_fit import fitted  # which starts torch, and answering does without it

        return cls(fitted(features, right, importance, settings, seed, several))

    @classmethod
    def linear(cls, weights: Sequence[float], bias: float) -> Self:
        """One whose log odds are a weighted sum of the features."""
        width = len(weights)
        zeros = {name: np.zeros(shape) for name, shape in shapes(width, hidden=1).items()}
        direct = {"direct.weight": np.array([weights], float), "direct.bias": np.array([bias])}
        return cls(zeros | direct | {"centre": np.zeros(width), "scale": np.ones(width), "ceiling": np.array(0.9999)})

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(load_file(path))

    def save(self, path: Path) -> None:
        save_file(self.weights, path)

    @property
    def ceiling(self) -> float:
        """No run of right answers proves more than its length allows."""
        return float(self.weights["ceiling"].item())

    def probabilities(self, features: Features, several: bool = False) -> NDArray[np.float64]:
        """Each candidate's probability of being right. In fp64, so that the other questions leave no trace."""
        parts = (features[start : start + ROWS_AT_ONCE] for start in range(0, len(features) or 1, ROWS_AT_ONCE))
        scores = np.concatenate([log_odds(np, self.weights, *standardised(self.weights, part)) for part in parts])
        top = np.maximum(scores if several else scores.max(1, keepdims=True), 0)
        odds = np.exp(scores - top)
        rivals = odds if several else odds.sum(1, keepdims=True)
        return np.asarray(odds / (rivals + np.exp(-top)) * self.ceiling)


def shapes(width: int, hidden: int) -> dict[str, tuple[int, ...]]:
    """Of the weights that are learnt."""
    layers = {"own": (hidden, width), "rivals": (hidden, hidden), "joint": (hidden, hidden)}
    layers |= {"score": (1, hidden), "direct": (1, width)}
    biases = {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    return {**{f"{name}.weight": shape for name, shape in layers.items()}, **biases}


def standardised(weights: Weights, features: Features) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The network's inputs, and which candidates are present."""
    inputs = (features - weights["centre"]) / weights["scale"]
    inputs[np.isnan(inputs)] = 0
    return inputs, ~np.isnan(features[..., :1])


def log_odds(library: ModuleType, weights: Mapping[str, Any], inputs: Any, present: Any) -> Any:
    """Of each candidate against there being no right one. `library` is numpy or torch, whichever the arrays are of."""

    def layer(name: str, values: Any) -> Any:
        # As one product, which is several times faster than one for each question.
        outputs = values.reshape(-1, values.shape[2]) @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
        return outputs.reshape(*values.shape[:2], outputs.shape[1])

    own = layer("own", inputs).clip(0) * present
    strongest = library.amax(own, axis=1, keepdims=True)
    joint = (layer("joint", own) + layer("rivals", strongest)).clip(0)
    return library.where(present, layer("score", joint) + layer("direct", inputs), ABSENT)[..., 0]
