"""Where `suggest` looks for a term's candidates: a lexicon, the vectors of its names, and the part that counts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.encoders.index import VectorIndex
from atomsense.encoders.names import NameEncoder
from atomsense.lexicon.caching import lexicon_of
from atomsense.lexicon.candidates import CandidateGenerator
from atomsense.lexicon.index import Lexicon
from atomsense.lexicon.namesakes import DECIDED_NEW
from atomsense.lexicon.selection import Given, Selection
from atomsense.lexicon.vectors import vectors_of
from atomsense.release.semantic_types import GROUPS
from atomsense.release.tables import Release
from atomsense.runtime.lookup import Indices


@dataclass(frozen=True)
class Search:
    lexicon: Lexicon
    encoder: NameEncoder
    vectors: VectorIndex
    selection: Selection
    visible: NDArray[np.bool_] | None = None  # for each atom, if some count as absent

    @classmethod
    def of(cls, release: Release, encoder: NameEncoder, sources: Given = (), with_new: bool = True) -> Self:
        """Among the concepts that the `sources` have, if any are named, by all their names.

        `with_new` keeps the terms that a curator decided to be new.
        """
        lexicon = lexicon_of(release)
        selection = Selection(lexicon, sources)
        counts = selection.listed.copy()
        if selection.sources or not with_new:
            counts[lexicon.concepts["concept"].str.starts_with(DECIDED_NEW).to_numpy()] = with_new
        visible = None if counts.all() else counts[lexicon.column("concept")]
        return cls(lexicon, encoder, vectors_of(lexicon, encoder, visible), selection, visible)

    @classmethod
    def among(cls, atoms: pl.DataFrame, encoder: NameEncoder) -> Self:
        lexicon = Lexicon.build(atoms)
        return cls(lexicon, encoder, vectors_of(lexicon, encoder), Selection(lexicon))

    def without(self, auis: pl.Series) -> Self:
        return replace(self, visible=~self.lexicon.atoms["aui"].is_in(auis.implode()).to_numpy())

    @cached_property
    def generator(self) -> CandidateGenerator:
        return CandidateGenerator(self.lexicon, self.visible)

    @cached_property
    def size(self) -> int:
        return len(self.lexicon.atoms) if self.visible is None else int(self.visible.sum())

    def source_numbers(self, sources: pl.Series) -> Indices:
        """Of sources that have atoms here, and -1 for others."""
        return np.array([self._source_numbers.get(source, -1) for source in sources.to_list()], np.int64)

    def groups(self, concepts: Indices) -> Indices:
        """The number of each one's group, or -1."""
        groups = self.lexicon.concepts["group"].gather(concepts).cast(pl.Enum(GROUPS), strict=False)
        return groups.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()

    @cached_property
    def _source_numbers(self) -> dict[str, int]:
        numbers = {source: number for number, source in enumerate(self.lexicon.sources)}
        if self.visible is None:
            return numbers
        left = np.bincount(self.lexicon.column("source")[self.visible], minlength=len(numbers))
        return {source: number for source, number in numbers.items() if left[number]}
