"""What annotations taught: new names, and how often each kind of candidate is marked. A ranker weighs those rates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import log, log1p
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from atomsense.learning.ranker import Features, Ranker
from atomsense.lexicon.scanning import Phrases
from atomsense.runtime.storage import read_manifest
from atomsense.senses.finding.tagger import holds_together
from atomsense.senses.index import Index
from atomsense.senses.mentions import OWN_WORDS, Kind, Mention, Sense, Term
from atomsense.text.normalising import case_mark, normalise
from atomsense.text.reading import Batch
from atomsense.text.tokens import PAUSE

KIND = "sense annotations"
BLOCK = 64  # characters; candidates are compared only with those that reach into the same block

Name = tuple[str, str]  # a phrase's wording and case mark
Rates = Mapping[str, tuple[float, float]]  # for a trait: the documents in which it is marked, and those that have it


@lru_cache(1 << 16)
def name_of(phrase: str) -> Name:
    return normalise(phrase), case_mark(phrase)


def with_names(batch: Batch, found: Sequence[Mention], names: Mapping[Name, Sequence[int]]) -> list[Mention]:
    """The settled candidates, and one for each further sense of a taught name. Those have no confidence yet."""
    known = {(*one.span, one.sense.concept) for one in found if one.term.kind != Kind.LONG_FORM}
    added = []
    for text, start, end in Phrases([wording for wording, _ in names]).spans_in(batch.tokens):
        phrase = batch.texts[text][start:end]
        senses = names.get(name := name_of(phrase), ())
        if senses and not PAUSE.search(phrase.replace(", ", " ")) and holds_together(batch.readings[text], start, end):
            for sense in (Sense(concept) for concept in senses if (text, start, end, concept) not in known):
                added.append(Mention(text, start, end, Term(name[0], Kind.NAME, [sense]), sense=sense))
    return [*found, *added]


def traits(batch: Batch, found: Sequence[Mention], index: Index) -> list[list[str]]:
    """For each candidate, what it has in common with others. The first is its very words and sense."""
    places = np.array([one.span for one in found], np.int64).reshape(-1, 3)
    first, end = batch.tokens.covered(*places.T)
    keys = [*(batch.tokens.keys[word] for word in batch.tokens.word.tolist()), ""]
    texts = [*batch.tokens.text.tolist(), -1]

    @lru_cache(None)
    def relatives(sense: int) -> tuple[object, ...]:
        """Its types, and two of its ancestors."""
        if sense >= index.graph.size:
            return "new", "new", "new"
        above = [min(nodes) for nodes in index.graph.generations(sense, 3)] or [sense]
        return index.concepts["types"].slice(sense, 1).to_list()[0], above[0], above[-1]

    rows = []
    for one, left, right, inside in zip(found, first.tolist(), end.tolist(), _inside(found), strict=True):
        name = name_of(batch.texts[one.text][one.start : one.end])
        sense = one.sense.concept
        before, after = (keys[place] if texts[place] == one.text else "" for place in (left - 1, right))
        own = (name, sense), name, sense, *relatives(sense), keys[right - 1], before, after, (before, keys[left])
        rows.append([f"{name}{sense}", *(f"{number}{inside:d}{trait}" for number, trait in enumerate(own))])
    return rows


def features(found: Sequence[Mention], counts: Features) -> Features:
    """`counts` has, for each candidate and trait, the documents in which it is marked and those that have it."""
    rows = [
        (
            _log_odds(one.confidence),
            _log_odds(one.probability),
            one.confidence == 0,
            log(one.term.wording.count(" ") + 1),
            log1p(one.end - one.start),
            one.sense.similarity,
            one.sense.main,
            min(one.sense.codes, 3),
            inside,
            *(one.term.kind == kind for kind in Kind),
        )
        for one, inside in zip(found, _inside(found), strict=True)
    ]
    marked, seen = counts[..., 0], counts[..., 1]
    rates = np.log((marked + 0.3) / (seen - marked + 0.3)).clip(-5, 5)
    return np.column_stack([np.array(rows, float), rates, np.log1p(seen).clip(max=4)])[:, None]


def _inside(found: Sequence[Mention]) -> list[bool]:
    """Whether each candidate lies within a longer one that is likely or taught."""
    longer = defaultdict(set)
    for one in found:
        if one.term.kind in OWN_WORDS and " " in one.term.wording and not 0 < one.probability < 0.5:
            for block in range(one.start // BLOCK, one.end // BLOCK + 1):
                longer[one.text, block].add((one.start, one.end))
    return [
        any(
            start <= one.start and one.end <= end and end - start > one.end - one.start
            for start, end in longer.get((one.text, one.start // BLOCK), ())
        )
        for one in found
    ]


def _log_odds(probability: float) -> float:
    return log((probability + 0.005) / (1.005 - probability))


@dataclass(frozen=True)
class Memory:
    names: Mapping[Name, Sequence[int]]
    rates: Rates
    ranker: Ranker

    @classmethod
    def open(cls, folder: Path) -> Self:
        names, rates = (pl.read_parquet(folder / f"{name}.parquet", glob=False) for name in ("names", "rates"))
        return cls(
            {(key, case): senses for key, case, senses in names.iter_rows()},
            {trait: (marked, seen) for trait, marked, seen in rates.iter_rows()},
            Ranker.open(folder / "ranker.safetensors"),
        )

    def save(self, folder: Path) -> None:
        names = [(*name, senses) for name, senses in sorted(self.names.items())]
        rates = [(trait, *counts) for trait, counts in sorted(self.rates.items())]
        pl.DataFrame(names, ["key", "case", "senses"], orient="row").write_parquet(folder / "names.parquet")
        pl.DataFrame(rates, ["trait", "marked", "seen"], orient="row").write_parquet(folder / "rates.parquet")
        self.ranker.save(folder / "ranker.safetensors")

    def judged(self, batch: Batch, found: Sequence[Mention], index: Index) -> Iterator[Mention]:
        """The settled candidates and the taught names, each with the probability that an annotator would mark it."""
        if found := with_names(batch, found, self.names):
            counts = [[self.rates.get(trait, (0, 0)) for trait in own] for own in traits(batch, found, index)]
            marked = self.ranker.probabilities(features(found, np.array(counts, float)))[:, 0]
            for mention, probability in zip(found, marked.tolist(), strict=True):
                yield replace(mention, confidence=probability, probability=probability)


class Taught:
    """The stored memory, the sources and groups that were annotated, and the concepts that the release lacks."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        manifest = read_manifest(folder, KIND)
        self.sources = tuple(manifest["sources"])
        self.groups = tuple(manifest["groups"])
        self.concepts = pl.read_parquet(folder / "concepts.parquet", glob=False)

    def speaks_for(self, sources: Sequence[str], groups: Sequence[str]) -> bool:
        """Whether nothing is asked for that the annotators did not look for."""
        pairs = (sources, self.sources), (groups, self.groups)
        return all(not own or {name.upper() for name in asked} <= set(map(str.upper, own)) for asked, own in pairs)

    @cached_property
    def memory(self) -> Memory:
        return Memory.open(self._folder)
