"""Everything that speaks for a candidate sense, and how each method weighs it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from atomsense.encoders.transformer import TransformerEncoder
from atomsense.runtime.lookup import Indices
from atomsense.runtime.mapped import read_mapped
from atomsense.senses.choices import Floats, highest, probabilities
from atomsense.senses.context import similarity
from atomsense.senses.context.bags import Bags
from atomsense.senses.context.cloze import Cloze
from atomsense.senses.context.profiles import Profiles
from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.index import Index
from atomsense.senses.methods import SUBSETS, Method
from atomsense.senses.questions import Questions
from atomsense.senses.settings import PageRankSettings

LEARNT = "sense knowledge"
QUICK = "quick"  # the default method before it asks the graph and the encoder
SURE = 0.8  # from this probability on, it does not ask them: on the tuning acronyms they then change next to nothing
# What training starts from, and keeps where a corpus is too small to say better.
PRIOR_WEIGHTS: dict[str, dict[str, float]] = {
    Method.COMBINED: {"cloze": 0.5, "profile": 10, "frequency": 0.1, "walk": 0.2, "encoder": 5},
    QUICK: {"cloze": 0.6, "profile": 12, "frequency": 0.1},
    Method.PAGERANK: {"rank": 0.2},
    Method.PERSONALISED: {"walk": 0.6},
    Method.PROFILES: {"profile": 30},
    Method.ENCODER: {"encoder": 12},
}
WALK_FLOOR = 1e-5  # ranks below this say nothing

Weights = dict[str, dict[str, float]]


class Knowledge:
    """A release's index, and what was learnt from a corpus."""

    def __init__(self, index: Index, learnt: Path, encoder: Path, in_bulk: bool = False) -> None:
        self.index = index
        self.learnt = learnt
        self.vocabulary = Vocabulary(read_mapped(learnt / "words"))
        self.profiles = Profiles(learnt, index, self.vocabulary)
        self.cloze = Cloze(learnt, index, self.vocabulary)
        self.encoder = TransformerEncoder(encoder, similarity.MAX_TOKENS, in_bulk)


@dataclass(frozen=True)
class Signals:
    """Each signal has a value for every candidate of every question, and is computed when first needed.

    So are the imports of the graph's signals: they start numba, and `annotate` does without them.
    """

    knowledge: Knowledge
    questions: Questions
    settings: PageRankSettings

    def scores(self, method: str, weights: Weights) -> Floats:
        """Log odds, up to a constant for each question."""
        if not len(self.questions):
            return np.zeros(0)
        if method == Method.AUTO_SUBSET:
            return weights[Method.PAGERANK]["rank"] * self._rank_on_chosen_subsets()
        if method != Method.COMBINED:
            return self._weighted(weights[method])
        question = self.questions.options[0]
        scores = self._weighted(weights[QUICK])
        close = highest(question, probabilities(question, scores)) < SURE
        if close.any():
            scores[close] = self._only(np.unique(question[close]))._weighted(weights[method])
        return scores

    @cached_property
    def bags(self) -> Bags:
        return Bags.of(self.questions, self.knowledge.vocabulary)

    @cached_property
    def cloze(self) -> Floats:
        return self.knowledge.cloze.scores(self.bags, *self.questions.options)

    @cached_property
    def profile(self) -> Floats:
        return self.knowledge.profiles.similarity(self.bags, *self.questions.options)

    @cached_property
    def frequency(self) -> Floats:
        return np.asarray(np.log1p(self.knowledge.profiles.frequency_of(self.questions.options[1])))

    @cached_property
    def walk(self) -> Floats:
        from atomsense.senses.paper import pagerank

        return np.log(pagerank.personalised(self.knowledge.index.graph, self.questions) + WALK_FLOOR)

    @cached_property
    def encoder(self) -> Floats:
        return similarity.similarity(self.knowledge.encoder, self.knowledge.index, self.questions)

    @cached_property
    def rank(self) -> Floats:
        from atomsense.senses.paper import pagerank

        graph, settings = self.knowledge.index.graph, self.settings
        initial = pagerank.seeds(self.questions, settings.window)
        return np.log(pagerank.algorithm1(graph, initial, self.questions.options, settings.relations, settings.depth))

    @cached_property
    def chosen_subsets(self) -> Indices:
        from atomsense.senses.paper.subsets import choose_subsets

        known, words = self.knowledge, self.questions.asked["senses"]
        return choose_subsets(known.learnt, known.index.graph, words, known.profiles.frequency, self.settings.depth)

    def on(self, *relations: str) -> "Signals":
        return replace(self, settings=replace(self.settings, relations=relations))

    def _rank_on_chosen_subsets(self) -> Floats:
        question = self.questions.options[0]
        ranks = np.zeros(len(question))
        for subset in np.unique(self.chosen_subsets):
            chose = self.chosen_subsets == subset
            ranks[chose[question]] = self._only(np.flatnonzero(chose)).on(SUBSETS[subset]).rank
        return ranks

    def _only(self, rows: Indices) -> "Signals":
        return replace(self, questions=self.questions.subset(rows))

    def _weighted(self, weights: dict[str, float]) -> Floats:
        return np.asarray(sum(weight * getattr(self, signal) for signal, weight in weights.items()))
