"""BERT's forward pass in numpy. Importing torch and transformers takes longer than answering a thousand names."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

Floats = NDArray[np.float32]


def is_plain_bert(config: dict[str, Any]) -> bool:
    """As MiniLM, SapBERT and PubMedBERT are."""
    positions = config.get("position_embedding_type", "absolute")
    is_plain = (config["model_type"], config.get("hidden_act"), positions) == ("bert", "gelu", "absolute")
    return is_plain and not config.get("is_decoder") and config.get("dtype") != "bfloat16"


class Bert:
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        stored = load_file(folder / "model.safetensors")
        self._weights = {_modern(name): values.astype(np.float32, copy=False) for name, values in stored.items()}
        self._config = config

    def __call__(self, ids: NDArray[np.int64]) -> Floats:
        """The last layer's states, for texts of one length."""
        words, places, segments = (
            self._weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
        )
        embedded = words[ids] + places[: ids.shape[1]] + segments[0]
        states = self._normed("embeddings", embedded.reshape(ids.size, -1))
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attended(f"{layer}.attention.self", states, *ids.shape)
            states = self._added(f"{layer}.attention.output", attended, states)
            states = self._added(f"{layer}.output", _gelu(self._linear(f"{layer}.intermediate.dense", states)), states)
        return states.reshape(*ids.shape, -1)

    def _attended(self, name: str, states: Floats, texts: int, length: int) -> Floats:
        by_head = texts, length, self._config["num_attention_heads"], -1
        query, key, value = (
            self._linear(f"{name}.{part}", states).reshape(by_head).swapaxes(1, 2) for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) * query.shape[3] ** -0.5
        odds = np.exp(scores - scores.max(3, keepdims=True))
        return np.asarray((odds / odds.sum(3, keepdims=True)) @ value).swapaxes(1, 2).reshape(states.shape)

    def _added(self, name: str, inputs: Floats, residual: Floats) -> Floats:
        return self._normed(name, self._linear(f"{name}.dense", inputs) + residual)

    def _linear(self, name: str, inputs: Floats) -> Floats:
        return np.asarray(inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"])

    def _normed(self, name: str, states: Floats) -> Floats:
        centred = states - states.mean(1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(1, keepdims=True) + self._config["layer_norm_eps"])
        return np.asarray(centred * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"])


def _modern(name: str) -> str:
    """Checkpoints that began in TensorFlow, such as Google's, keep its names, and transformers saves them so again."""
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def _gelu(values: Floats) -> Floats:
    """By tanh, which is within 0.0005 of the exact form and ten times quicker."""
    return np.asarray(0.5 * values * (1 + np.tanh(values * (0.7978846 + 0.0356774 * values * values))))
