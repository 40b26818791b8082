"""A small network that weighs the evidence for each of a few candidates, and for none of them being right.

It chooses groups, types and concepts. All candidates share its weights, so what it learns from common labels about
trusting a kind of evidence serves the rare ones too. Each candidate also sees the strongest of its rivals.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

BATCH, FEWEST_STEPS, ROWS_AT_ONCE = 256, 150, 512
ABSENT = -1e4
LAYERS = ("own", "rivals", "joint", "score", "direct")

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
        rng = np.random.default_rng(seed)
        weights = _initial(features, settings.hidden, rng)
        # Half of an importance is spent on drawing the question and half on its loss, so light ones are still seen.
        roots = np.sqrt(importance / importance.mean())
        steps = max(FEWEST_STEPS, int(settings.passes * min(len(features), 64_000 + len(features) / 20) / BATCH))
        means: Weights = {}
        squares: Weights = {}
        for step, batch in enumerate(rng.choice(len(features), (steps, BATCH), p=roots / roots.sum()), 1):
            slopes = gradients(weights, features[batch].astype(np.float32), right[batch], roots[batch], several)
            norm = max(1.0, sum(float(np.square(slope).sum()) for slope in slopes.values()) ** 0.5)
            rate = settings.learning_rate * min(10 * step / steps, (1 + float(np.cos(np.pi * step / steps))) / 2)
            for name, slope in slopes.items():  # AdamW
                means[name] = 0.9 * means.get(name, 0) + 0.1 * slope / norm
                squares[name] = 0.999 * squares.get(name, 0) + 0.001 * np.square(slope / norm)
                update = means[name] / (1 - 0.9**step) / (np.sqrt(squares[name] / (1 - 0.999**step)) + 1e-8)
                weights[name] -= rate * (update + settings.weight_decay * weights[name])
        return cls({name: values.astype(float) for name, values in weights.items()})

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
        starts = range(0, len(features) or 1, ROWS_AT_ONCE)
        scores = np.concatenate([_forward(self.weights, features[at : at + ROWS_AT_ONCE])[-1] for at in starts])
        return np.asarray(_probabilities(scores, several) * self.ceiling)


def gradients(
    weights: Weights, features: Features, right: NDArray[np.bool_], importance: NDArray[Any], several: bool
) -> Weights:
    """Of the mean cross-entropy, by the chain rule."""
    inputs, own, strongest, joint, scores = _forward(weights, features)
    errors = (_probabilities(scores, several) - right) * (scores > ABSENT) * (importance / len(right))[:, None]
    errors = errors[..., None].astype(inputs.dtype)
    at_joint = errors * weights["score.weight"] * (joint > 0)
    at_rivals = at_joint.sum(1, keepdims=True)
    through_rivals = (own == strongest) * _times(at_rivals, weights["rivals.weight"])
    at_own = (_times(at_joint, weights["joint.weight"]) + through_rivals) * (own > 0)
    slopes = {}
    pairs = (at_own, inputs), (at_rivals, strongest), (at_joint, own), (errors, joint), (errors, inputs)
    for layer, (after, before) in zip(LAYERS, pairs, strict=True):
        slopes[f"{layer}.weight"] = after.reshape(-1, after.shape[2]).T @ before.reshape(-1, before.shape[2])
        slopes[f"{layer}.bias"] = after.sum((0, 1))
    return slopes


def _initial(features: Features, hidden: int, rng: np.random.Generator) -> Weights:
    width = features.shape[2]
    some = features[:: len(features) // 20_000 + 1].reshape(-1, width).astype(np.float32)
    some = np.nan_to_num(some[~np.isnan(some[:, 0])])
    some = some if len(some) else np.zeros((1, width), np.float32)
    weights: Weights = {"centre": some.mean(0), "scale": some.std(0) + 0.1}
    weights["ceiling"] = np.array(1 - 1 / min(len(features) + 2, 20_000))
    shapes = (hidden, width), (hidden, hidden), (hidden, hidden), (1, hidden), (1, width)
    for layer, (outputs, inputs) in zip(LAYERS, shapes, strict=True):
        weights[f"{layer}.weight"] = rng.uniform(-1, 1, (outputs, inputs)) / inputs**0.5
        weights[f"{layer}.bias"] = np.zeros(outputs)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _forward(weights: Weights, features: Features) -> tuple[NDArray[Any], ...]:
    """Every layer's output. The last is each candidate's log odds against there being no right one."""

    def layer(name: str, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(_times(values, weights[f"{name}.weight"].T) + weights[f"{name}.bias"])

    present = ~np.isnan(features[..., :1])
    inputs = (features - weights["centre"]) / weights["scale"]
    inputs[np.isnan(inputs)] = 0
    own = np.maximum(layer("own", inputs), 0) * present
    strongest = own.max(1, keepdims=True)
    joint = np.maximum(layer("joint", own) + layer("rivals", strongest), 0)
    scores = np.where(present, layer("score", joint) + layer("direct", inputs), ABSENT)[..., 0]
    return inputs, own, strongest, joint, scores


def _times(values: NDArray[Any], matrix: NDArray[Any]) -> NDArray[Any]:
    """As one product, which is several times faster than one for each question."""
    return np.asarray(values.reshape(-1, values.shape[2]) @ matrix).reshape(*values.shape[:2], matrix.shape[1])


def _probabilities(scores: NDArray[Any], several: bool) -> NDArray[Any]:
    top = np.maximum(scores if several else scores.max(1, keepdims=True), 0)
    odds = np.exp(scores - top)
    return np.asarray(odds / ((odds if several else odds.sum(1, keepdims=True)) + np.exp(-top)))
