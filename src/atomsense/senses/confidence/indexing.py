"""What MEDLINE's indexers say of a phrase: do the papers that use it get its concept, or a relative, as a heading?"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
import polars as pl

from atomsense.senses.choices import Floats
from atomsense.senses.index import Index
from atomsense.senses.mentions import Kind, Mention, Sense, Term

MESH = "MSH"
GENERATIONS = 3  # a heading this far above or below a concept speaks for it
MOST_PAPERS = 40  # uses of a phrase are not independent, so more say no more
# The share of papers with such a heading, beyond chance, as beta distributions: if the phrase means the concept,
# and if it does not.
IF_RIGHT, IF_WRONG = (1.8, 1.2), (0.25, 12)
# The share of right phrases that indexers pass over all the same. They seldom index a symptom, such as cough.
PASSED_OVER, DISORDERS_PASSED_OVER = 0.03, 0.3
DOUBT = 0.25  # the chance of a near miss for a phrase whose papers only ever get a relative of its concept
RATES = np.linspace(0.002, 0.998, 100)


class Indexing:
    def __init__(self, index: Index) -> None:
        sources = index.lexicon.sources
        mesh = index.lexicon.codes().filter(source=sources.index(MESH) if MESH in sources else -1).sort("concept")
        self._senses = dict(mesh.select("code", "concept").iter_rows())
        self._in_mesh = set(mesh["concept"])
        self._above = cache(lambda sense: {sense}.union(*index.graph.generations(sense, GENERATIONS)))
        self._papers = 0
        self._headings = Counter[int]()
        self._broader = Counter[int]()
        self._counts: dict[tuple[str, Kind, int], list[int]] = {}
        self.pairs: list[tuple[Term, Sense]] = []

    def add(self, headings: Sequence[str], mentions: Iterable[Mention]) -> None:
        """Count one paper."""
        given = {self._senses[code] for code in headings if code in self._senses}
        if not given:
            return
        broader = set().union(*map(self._above, given))
        self._papers += 1
        self._headings.update(given)
        self._broader.update(broader - given)
        for term in {(one.term.wording, one.term.kind): one.term for one in mentions}.values():
            for sense in term.senses:
                if term.kind == Kind.ACRONYM or sense.concept not in self._in_mesh:
                    continue
                counts = self._counts.setdefault((term.wording, term.kind, sense.concept), [0, 0, 0])
                if not counts[0]:
                    self.pairs.append((term, sense))
                counts[0] += 1
                counts[1] += sense.concept in broader or not given.isdisjoint(self._above(sense.concept))
                counts[2] += sense.concept in given

    def counts(self) -> pl.DataFrame:
        """For each of the `pairs`: its `papers`, those with a `related` heading or the very `same`, and the share of
        all papers that have a related one by `chance`, and whether it is a `disorder` by its name."""
        chance = [
            self._broader[sense.concept] + sum(self._headings[node] for node in self._above(sense.concept))
            for _, sense in self.pairs
        ]
        counts = pl.DataFrame(
            list(self._counts.values()), dict.fromkeys(["papers", "related", "same"], int), orient="row"
        )
        disorders = [sense.disorder for _, sense in self.pairs]
        share = -np.expm1(-np.array(chance) / max(self._papers, 1))
        return counts.with_columns(chance=share, disorder=pl.Series(disorders, dtype=pl.Boolean))


def log_odds(counts: pl.DataFrame) -> Floats:
    """How much likelier each row's counts are if the phrase means the concept than if it does not."""
    papers, related, chance = (counts[name].to_numpy()[:, None] for name in ("papers", "related", "chance"))
    weight = np.minimum(MOST_PAPERS / papers, 1)
    rate = chance + (1 - chance) * RATES
    likelihood = np.exp(weight * (related * np.log(rate) + (papers - related) * np.log1p(-rate)))
    right, wrong = (RATES ** (a - 1) * (1 - RATES) ** (b - 1) for a, b in (IF_RIGHT, IF_WRONG))
    ratio = (likelihood @ right / right.sum()) / (likelihood @ wrong / wrong.sum())
    passed_over = np.where(counts["disorder"].to_numpy(), DISORDERS_PASSED_OVER, PASSED_OVER)
    return np.asarray(np.log((1 - passed_over) * ratio + passed_over))


def chance_of_exact(related: Floats | int, same: Floats | int) -> Floats:
    """The probability that a phrase means the very concept and no near relative, going by which indexers chose."""
    return np.asarray(1 - DOUBT * ((related - same + 1) / (related + 2)) ** 2)
