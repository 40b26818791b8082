"""The experts that read vectors: a network like the paper's but for types, and the nearest known atoms."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.encoders.index import VectorIndex
from atomsense.groups.fused.evidence import CERTAINTY, Floats, softmax
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.groups.perceptron import Perceptron
from atomsense.groups.settings import FusedSettings
from atomsense.learning.terms import source_names
from atomsense.release.semantic_types import TYPES, type_numbers
from atomsense.runtime.arrays import map_array
from atomsense.runtime.progress import progress
from atomsense.runtime.storage import read_json, write_json

HIDDEN = 512
CONTEXT_DROPOUT = 0.5
WEIGHT_DECAY = 0.2
BATCH = 256
ROWS_SEEN, EPOCHS = 10_000, (3, 8)  # a tiny release gets more epochs
SHARPNESS = 10
ROWS_AT_ONCE = 50_000
INDEXED = ("names", "transformer")

Encode = Callable[[list[str]], NDArray[Any]]


@dataclass(frozen=True)
class EmbeddingExperts:
    encoders: dict[str, Encode]  # of the name; the first also reads the source and the hierarchy
    network: Perceptron
    sources: dict[str, str]
    indexes: dict[str, VectorIndex]  # by encoder
    types: NDArray[np.uint8]  # of the atoms in each index
    neighbours: int

    @classmethod
    def fit(cls, atoms: pl.DataFrame, encoders: dict[str, Encode], settings: FusedSettings, seed: int) -> Self:
        from atomsense.groups.paper import network

        sources = source_names(atoms)
        types = type_numbers(atoms["type"])
        names = {name: _in_halves(encode, atoms["folded"]) for name, encode in encoders.items()}
        chosen = NetworkSettings(
            hidden=HIDDEN,
            dropout=settings.network_dropout,
            context_dropout=CONTEXT_DROPOUT,
            epochs=int(np.clip(ROWS_SEEN / len(atoms), *EPOCHS)),
            learning_rate=settings.network_learning_rate,
            weight_decay=WEIGHT_DECAY,
            batch_size=BATCH,
        )
        inputs = network.Inputs([*names.values(), *_contexts(atoms, sources, encoders)])
        with progress("Training the network of types", len(atoms) * chosen.epochs) as advance:
            rows = np.arange(len(atoms))
            rates = np.ones(len(TYPES), np.float32)
            *_, (trained, _) = network.train(inputs, types.astype(np.int64), rows, rates, chosen, seed, advance)
        indexes = {name: VectorIndex.build(names[name].__getitem__, len(atoms)) for name in INDEXED if name in names}
        return cls(encoders, Perceptron.of(network.weights_of(trained)), sources, indexes, types, settings.neighbours)

    @classmethod
    def open(cls, folder: Path, encoder: Callable[[str], Encode]) -> Self:
        facts = read_json(folder / "embedded.json")
        return cls(
            {name: encoder(name) for name in facts["encoders"]},
            Perceptron.open(folder / "network.safetensors"),
            facts["sources"],
            {name: VectorIndex.open(folder / f"index_{name}") for name in facts["indexes"]},
            map_array(folder / "neighbours.npy"),
            facts["neighbours"],
        )

    def save(self, folder: Path) -> None:
        self.network.save(folder / "network.safetensors")
        lists = {"encoders": list(self.encoders), "indexes": list(self.indexes)}
        write_json(folder / "embedded.json", lists | {"sources": self.sources, "neighbours": self.neighbours})
        for name, index in self.indexes.items():
            index.save(folder / f"index_{name}")
        np.save(folder / "neighbours.npy", self.types)

    def of_names(self, terms: pl.DataFrame) -> tuple[list[NDArray[Any]], dict[str, Floats]]:
        """The vectors of spelt terms, and the scores that rest on their names alone."""
        names = terms["folded"].to_list()
        vectors = {name: encode(names) for name, encode in self.encoders.items()}
        scores = {"network_of_name": CERTAINTY * softmax(self.network.logits(list(vectors.values())))}
        for place, (name, index) in enumerate(self.indexes.items()):
            cosines, nearest = index.nearest(vectors[name], self.neighbours)
            cells = np.arange(len(names))[:, None] * len(TYPES) + self.types[nearest]
            weights = np.exp(SHARPNESS * (cosines - 0.5)) * (nearest >= 0)
            votes = np.bincount(cells.ravel(), weights.ravel(), len(names) * len(TYPES)).astype(np.float32)
            scores[f"neighbours_{name}" if place else "neighbours"] = votes.reshape(len(names), len(TYPES))
        return list(vectors.values()), scores

    def scores(
        self, terms: pl.DataFrame, vectors: list[NDArray[Any]], of_names: dict[str, Floats]
    ) -> dict[str, Floats]:
        alone = of_names["network_of_name"]
        pairs = zip(terms["source"].to_list(), terms["hierarchy"].to_list(), strict=True)
        placed = alone.copy()
        rows = [row for row, (source, node) in enumerate(pairs) if node or source in self.sources]
        if rows:
            inputs = [*vectors, *_contexts(terms, self.sources, self.encoders)]
            placed[rows] = CERTAINTY * softmax(self.network.logits([column[rows] for column in inputs]))
        return {"network_of_name": alone, "network": placed} | of_names


def _contexts(terms: pl.DataFrame, sources: dict[str, str], encoders: dict[str, Encode]) -> list[NDArray[np.float16]]:
    """The vectors of the source's name and of the hierarchy. A source that training never saw counts as none."""
    columns = [sources.get(source) for source in terms["source"].to_list()], terms["hierarchy"].to_list()
    places = {text: place for place, text in enumerate(dict.fromkeys(["", *filter(None, columns[0] + columns[1])]))}
    vectors = next(iter(encoders.values()))(list(places)).astype(np.float16)
    return [vectors[[places[text or ""] for text in column]] for column in columns]


def _in_halves(encode: Encode, names: pl.Series) -> NDArray[np.float16]:
    starts = range(0, len(names), ROWS_AT_ONCE)
    return np.concatenate([encode(names.slice(start, ROWS_AT_ONCE).to_list()).astype(np.float16) for start in starts])
