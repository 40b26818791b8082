"""The experts that read embeddings: a network like the paper's but for types, and the nearest known atoms."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from scipy.special import softmax
from torch import nn

from atomsense.encoders.encoders import Encoders
from atomsense.encoders.index import VectorIndex
from atomsense.groups.fused.evidence import CERTAINTY, Opinions
from atomsense.groups.paper import network
from atomsense.groups.paper.classifier import inputs_of, open_network, source_names
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.release.semantic_types import TYPES, type_numbers
from atomsense.runtime.progress import progress
from atomsense.runtime.storage import read_json, write_json

EXPERTS = ("network_of_name", "network", "neighbours")
SETTINGS = NetworkSettings(
    hidden=512, dropout=0.4, context_dropout=0.5, learning_rate=0.004, weight_decay=0.2, batch_size=256
)
ROWS_SEEN, EPOCHS = 150_000, (3, 8)  # a small release gets more epochs
NEIGHBOURS, SHARPNESS = 20, 10


@dataclass(frozen=True)
class EmbeddingExperts:
    network: nn.Sequential
    sources: dict[str, str]
    index: VectorIndex
    types: NDArray[np.uint8]  # of the atoms in the index

    @classmethod
    def fit(cls, atoms: pl.DataFrame, encoders: Encoders, seed: int) -> Self:
        sources, types, rows = source_names(atoms), type_numbers(atoms["type"]), np.arange(len(atoms))
        inputs = inputs_of(atoms, sources, encoders)
        settings = replace(SETTINGS, epochs=int(np.clip(ROWS_SEEN / len(atoms), *EPOCHS)))
        with progress("Training the network of types", len(atoms) * settings.epochs) as advance:
            rates = np.ones(len(TYPES), np.float32)
            *_, (trained, _) = network.train(inputs, types.astype(np.int64), rows, rates, settings, seed, advance)
        index = VectorIndex.build(inputs.name_transformer.__getitem__, len(atoms))
        return cls(trained.to(torch.float64), sources, index, types)

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(
            open_network(folder / "network.safetensors"),
            read_json(folder / "sources.json"),
            VectorIndex.open(folder / "neighbours.faiss"),
            np.load(folder / "neighbours.npy", mmap_mode="r"),
        )

    def save(self, folder: Path) -> None:
        weights = {name: values.float() for name, values in self.network.state_dict().items()}
        save_file(weights, folder / "network.safetensors")
        write_json(folder / "sources.json", self.sources)
        self.index.save(folder / "neighbours.faiss")
        np.save(folder / "neighbours.npy", self.types)

    def opinions(self, terms: pl.DataFrame, encoders: Encoders) -> Opinions:
        inputs, rows = inputs_of(terms, self.sources, encoders), np.arange(len(terms))
        alone = network.logits(self.network, inputs, rows, context_dropout=1)
        placed, with_context = alone.copy(), (terms["source"].is_not_null() | terms["hierarchy"].is_not_null())
        placed[with_context.to_numpy()] = network.logits(self.network, inputs, rows[with_context.to_numpy()])
        cosines, nearest = self.index.nearest(inputs.name_transformer[rows], NEIGHBOURS)
        votes = np.zeros((len(terms), len(TYPES)), np.float32)
        np.add.at(votes, (rows[:, None], self.types[nearest]), np.exp(SHARPNESS * (cosines - 0.5)) * (nearest >= 0))
        chances = (CERTAINTY * softmax(scores, 1).astype(np.float32) for scores in (alone, placed))
        return dict(zip(EXPERTS, (*chances, votes), strict=True))


def no_opinions(rows: int) -> Opinions:
    return dict.fromkeys(EXPERTS, np.zeros((rows, len(TYPES)), np.float32))
