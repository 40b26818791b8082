"""Answers of a trained network, without torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

BATCH_NORM_EPSILON = 1e-5

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Perceptron:
    """In fp64, so that an answer does not depend on the other rows of its batch."""

    stored: dict[str, NDArray[Any]]  # as torch names the layers of `paper.network.build`
    first: Floats  # with the batch norm folded in
    first_bias: Floats
    second: Floats

    @classmethod
    def of(cls, stored: dict[str, NDArray[Any]]) -> Self:
        scale = stored["1.weight"] / np.sqrt(stored["1.running_var"].astype(float) + BATCH_NORM_EPSILON)
        bias = (stored["0.bias"] - stored["1.running_mean"]) * scale + stored["1.bias"]
        return cls(stored, stored["0.weight"].T * scale, bias, stored["4.weight"].T.astype(float))

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls.of(load_file(path))

    def save(self, path: Path) -> None:
        save_file(self.stored, path)

    def logits(self, vectors: list[NDArray[Any]]) -> Floats:
        """Of vectors that are joined end to end. Those that are missing from the end count as zeros."""
        inputs = np.hstack(vectors, dtype=float)
        hidden = inputs @ self.first[: inputs.shape[1]]
        hidden += self.first_bias
        return np.asarray(np.maximum(hidden, 0, out=hidden) @ self.second + self.stored["4.bias"])
