"""Choose among a term's candidates, or choose none."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.answers import described
from atomsense.concepts.candidates import FEATURES, Candidates, with_unlisted
from atomsense.concepts.index import ConceptIndex
from atomsense.concepts.matches import DECIDED
from atomsense.encoders.names import NameEncoder
from atomsense.learning.pools import Answerer, Pools, in_pieces
from atomsense.learning.ranker import Ranker
from atomsense.release.tables import Release
from atomsense.runtime.storage import read_manifest

KIND = "concept model"
KEPT_OPEN = 4  # indexes


class ConceptModel:
    def __init__(self, folder: Path, encoder: NameEncoder) -> None:
        self.manifest, self.encoder = read_manifest(folder, KIND), encoder
        self._same, self._closest = (Ranker.open(folder / f"{name}.safetensors") for name in ("same", "closest"))
        self._indexes: dict[tuple[str, tuple[str, ...], bool], ConceptIndex] = {}

    def suggester(self, release: Release, sources: Sequence[str] = (), always_match: bool = False) -> Answerer:
        """A function from tidy terms and their pools to `suggested_concept`, `suggested_name`, `suggested_code`,
        `concept_confidence` and `candidates`. The concept is null where the term seems to be a new one."""
        key = release.digest, tuple(sources), always_match
        index = self._indexes.get(key) or ConceptIndex.of(release, self.encoder).within(sources, not always_match)
        self._indexes = dict(list(self._indexes.items())[1 - KEPT_OPEN :]) | {key: index}
        return partial(in_pieces, partial(self._suggest, index, always_match))

    def suggester_of(self, vocabulary: pl.DataFrame, always_match: bool = False) -> Answerer:
        """The same for atoms that are at hand."""
        return partial(in_pieces, partial(self._suggest, ConceptIndex.build(vocabulary, self.encoder), always_match))

    def probabilities(self, terms: pl.DataFrame, candidates: Candidates, always_match: bool) -> NDArray[np.float64]:
        """Of each candidate, and lastly of a concept that is not among them. What is left is that of a new concept.

        A name that the vocabulary has means that concept, unless the term comes from a source which may say
        otherwise. A curator's decision stands in any case. The ranker judges the rest."""
        homonymous = np.array([source in self.manifest["homonymous"] for source in terms["source"]], bool)
        candidates.features[..., FEATURES.index("repeated")] *= homonymous[:, None]
        known = candidates.known * np.exp(
            candidates["size"], dtype=float
        )  # a concept with more names is meant more often
        typed = terms["source_concept"].is_null().to_numpy() & ~homonymous
        ruled = (known.any(1) & typed) | (candidates.known >= DECIDED / 2).any(1)
        certainty = np.where((candidates.known >= 1).any(1), 1, self.manifest["respelt"]) * self._same.ceiling
        probabilities = np.pad(known * (certainty / known.sum(1).clip(1e-30))[:, None], ((0, 0), (0, 1)))
        ranker = self._closest if always_match else self._same
        probabilities[~ruled] = ranker.probabilities(with_unlisted(candidates.features[~ruled]))
        return np.asarray(probabilities)

    def _suggest(self, index: ConceptIndex, always_match: bool, terms: pl.DataFrame, pools: Pools) -> pl.DataFrame:
        candidates = Candidates.find(terms, pools, index)
        probabilities = self.probabilities(terms, candidates, always_match)
        return described(candidates, probabilities, index, always_match, self._same.ceiling)
