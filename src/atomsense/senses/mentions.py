"""Mentions, the terms that they are uses of, and the senses of those."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atomsense.text.tokens import Span, Tokens

PASSAGE = 5_000  # characters: more than an abstract, and as far as context is worth reading


class Kind(IntEnum):
    """How words came to be taken for a name. Stored models hold the numbers."""

    NAME = 0
    ACRONYM = 1  # that the text does not define
    VARIANT = 2
    MISSPELT = 3
    COORDINATED = 4
    LONG_FORM = 5  # of an abbreviation, which is nearly a name


AS_WRITTEN = (Kind.NAME, Kind.ACRONYM)
# The words of the others are not those of a name alone: they share a neighbour's, or have one too many.
OWN_WORDS = (*AS_WRITTEN, Kind.VARIANT, Kind.MISSPELT)


class Sense(NamedTuple):
    concept: int
    atom: int = -1  # whose name matched, if any did
    share: float = 0  # of the name, where there is no context
    codes: int = 0  # how many of the concept's codes have that name
    main: bool = False  # whether it is the concept's preferred name
    in_preferred_source: bool = False
    disorder: bool = False  # by one of its very names
    decided: bool = False  # by a curator
    similarity: float = 1


@dataclass(eq=False, slots=True)
class Term:
    """A phrase and what it can mean, wherever it stands."""

    wording: str
    kind: Kind
    senses: list[Sense]
    has_pause: bool = False
    priors: list[float] = field(default_factory=list)  # for each sense, the probability that the phrase can mean it
    exact: list[float] = field(default_factory=list)  # and that it then means no near relative instead

    @property
    def concepts(self) -> list[int]:
        return [sense.concept for sense in self.senses]

    @property
    def is_unambiguous(self) -> bool:
        """An acronym that the text does not define never is, even if the release lists just one sense."""
        return len(self.senses) == 1 and self.kind == Kind.NAME


@dataclass(slots=True)
class Mention:
    """Its offsets count in the text as it was read."""

    text: int
    start: int
    end: int
    term: Term
    defined: bool = False  # an abbreviation, whose term is that of its long form
    probability: float = 0  # that the words mean any of the senses
    # Once it is settled:
    by_sense: Sequence[float] = ()
    sense: Sense = Sense(-1)  # noqa: RUF009
    confidence: float = 0

    @property
    def span(self) -> Span:
        return self.text, self.start, self.end


@dataclass(frozen=True)
class Tagged:
    texts: list[str]
    tokens: Tokens
    mentions: list[Mention]

    def in_passages(self) -> "Tagged":
        """The same, with each stretch of a long text as a text of its own. Offsets still count from its start."""
        if all(len(text) < PASSAGE for text in self.texts):
            return self
        texts = [text for text in self.texts for _ in range(len(text) // PASSAGE + 1)]
        tokens = replace(self.tokens, text=self._first_passage[self.tokens.text] + self.tokens.start // PASSAGE)
        return Tagged(texts, tokens, [replace(one, text=self.passage_of(one.text, one.start)) for one in self.mentions])

    def passage_of(self, text: int, offset: int) -> int:
        return int(self._first_passage[text]) + offset // PASSAGE

    @cached_property
    def _first_passage(self) -> NDArray[np.int64]:
        return np.cumsum([0, *(len(text) // PASSAGE + 1 for text in self.texts)])


@contextmanager
def without_collector() -> Iterator[None]:
    """Mentions are many and form no cycles, so looking for cycles among them only wastes a fifth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
