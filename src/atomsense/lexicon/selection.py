"""Which of a lexicon's concepts a user asks for, and in whose codes."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.errors import InputError
from atomsense.formats.lists import items
from atomsense.lexicon.index import Lexicon
from atomsense.release.semantic_types import GROUP_OF_TYPE, GROUPS
from atomsense.runtime.lookup import Indices, ranks

Given = str | Iterable[str] | None


class Selection:
    """The concepts that some sources have are `listed`. Those of them in some groups and types are `wanted`."""

    def __init__(self, lexicon: Lexicon, sources: Given = (), groups: Given = (), types: Given = ()) -> None:
        self.lexicon = lexicon
        self.sources = [lexicon.sources.index(name) for name in among(sources, lexicon.sources, "source")]
        self.groups = among(groups, GROUPS, "group")
        self.types = among(types, GROUP_OF_TYPE, "semantic type")

    @cached_property
    def listed(self) -> NDArray[np.bool_]:
        listed = np.full(len(self.lexicon.concepts), not self.sources)
        for source in self.sources:
            listed[self.lexicon.column("concept")[self.lexicon.column("source") == source]] = True
        return listed

    @cached_property
    def wanted(self) -> NDArray[np.bool_]:
        concepts = self.lexicon.concepts
        wanted = self.listed.copy()
        if self.groups:
            wanted &= concepts["group"].is_in(self.groups).fill_null(False).to_numpy()
        if self.types:
            has_type = concepts["types"].list.eval(pl.element().is_in(self.types)).list.any()
            wanted &= has_type.fill_null(False).to_numpy()
        return wanted

    def codes(self, concepts: Indices, matched: Indices) -> pl.Series:
        """Each concept's code in the first source that has it, and if possible that of the atom which `matched`.

        That atom is -1 where no name of the release matched.
        """
        lexicon = self.lexicon
        has_code = lexicon.column("has_code")
        coded = matched.copy()
        open_rows = np.flatnonzero(bool(self.sources) | (matched < 0) | (has_code[matched] == 0))
        rows, atoms = lexicon.members(concepts[open_rows])
        source_rank = np.full(len(lexicon.sources), len(self.sources))
        source_rank[self.sources] = np.arange(len(self.sources))
        is_other = atoms != matched[open_rows[rows]]
        order = np.lexsort((is_other, has_code[atoms] == 0, source_rank[lexicon.column("source")[atoms]], rows))
        coded[open_rows] = atoms[order][ranks(rows) == 0]
        return lexicon.texts[coded]["code"]


def among(given: Given, known: Iterable[str], kind: str) -> tuple[str, ...]:
    """Names as the release spells them. They may be given in any case."""
    if not (names := items(given)):
        return ()
    spelt = {name.upper(): name for name in known}
    if unknown := [name.upper() for name in names if name.upper() not in spelt]:
        raise InputError(f"There is no {kind} {unknown[0]!r}. Choose from {', '.join(sorted(spelt.values()))}.")
    return tuple(spelt[name.upper()] for name in names)
