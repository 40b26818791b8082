"""`suggest`: find a term's candidates in the lexicon, give each its probability, and choose one or none."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.answers import described
from atomsense.concepts.candidates import Candidates, column, with_unlisted
from atomsense.concepts.search import Search
from atomsense.encoders.names import NameEncoder
from atomsense.formats.lists import items
from atomsense.learning.pools import Answerer, Pools, in_pieces
from atomsense.learning.ranker import Ranker
from atomsense.lexicon.selection import Given
from atomsense.release.tables import Release
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import read_manifest

KIND = "concept model"
KEPT_OPEN = 4  # searches


class ConceptModel:
    def __init__(self, folder: Path, encoder: NameEncoder) -> None:
        self.manifest = read_manifest(folder, KIND)
        if "lacks" in self.manifest:
            notice(self.manifest["lacks"])
        self.encoder = encoder
        self._same = Ranker.open(folder / "same.safetensors")
        self._closest = Ranker.open(folder / "closest.safetensors")
        self._searches: dict[tuple[str, tuple[str, ...], bool], Search] = {}

    def suggester(self, release: Release, sources: Given = (), always_match: bool = False) -> Answerer:
        """A function from tidy terms and their pools to `suggested_concept`, `suggested_name`, `suggested_code`,
        `concept_confidence` and `candidates`. The concept is null where the term seems to be a new one."""
        key = release.digest, tuple(items(sources)), always_match
        search = self._searches.get(key) or Search.of(release, self.encoder, sources, with_new=not always_match)
        self._searches = dict(list(self._searches.items())[1 - KEPT_OPEN :]) | {key: search}
        return partial(in_pieces, partial(self._suggest, search, always_match))

    def suggester_of(self, vocabulary: pl.DataFrame, always_match: bool = False) -> Answerer:
        """The same for atoms that are at hand."""
        return partial(in_pieces, partial(self._suggest, Search.among(vocabulary, self.encoder), always_match))

    def probabilities(self, terms: pl.DataFrame, candidates: Candidates, always_match: bool) -> NDArray[np.float64]:
        """Of each candidate, and lastly of a concept that is not among them. What is left is that of a new concept.

        A name that the vocabulary has means that concept, unless the term comes from a source which may say
        otherwise. A curator's decision stands in any case. The ranker judges the rest.
        """
        homonymous = np.array([source in self.manifest["homonymous"] for source in terms["source"]], bool)
        column(candidates.features, "repeated")[:] *= homonymous[:, None]
        is_bare = terms["source_concept"].is_null().to_numpy() & ~homonymous
        by_rule = candidates.decided | (is_bare & candidates.name_shares.any(1))
        certainty = np.where(candidates.same_spelling, 1, self.manifest["same_wording"]) * self._same.ceiling
        probabilities = np.pad(candidates.name_shares * certainty[:, None], ((0, 0), (0, 1)))
        ranker = self._closest if always_match else self._same
        probabilities[~by_rule] = ranker.probabilities(with_unlisted(candidates.features[~by_rule]))
        return np.asarray(probabilities)

    def _suggest(self, search: Search, always_match: bool, terms: pl.DataFrame, pools: Pools) -> pl.DataFrame:
        candidates = Candidates.find(terms, pools, search)
        probabilities = self.probabilities(terms, candidates, always_match)
        return described(candidates, probabilities, search, always_match, self._same.ceiling)
