"""The prior: the probability that a phrase means a concept, wherever it stands.

A logistic model reads how the phrase matched and how its word behaves in the corpus. Nobody labels its examples: it
is fitted so as to explain MEDLINE's indexing, which then also corrects each phrase that indexers have met.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.lexicon.keys import Keys, word_key
from atomsense.lexicon.thesaurus import LINKING_WORDS
from atomsense.runtime.lookup import Indices, places_of
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.runtime.storage import read_json, write_json
from atomsense.senses.choices import Floats
from atomsense.senses.confidence.indexing import Indexing, chance_of_exact, log_odds
from atomsense.senses.context.vocabulary import BEHAVIOURS, Vocabulary
from atomsense.senses.mentions import Kind, Sense, Term

# Log odds. Fitting starts from them, and keeps them for a corpus without headings or a release without MeSH.
USUAL_WEIGHTS = dict.fromkeys(BEHAVIOURS, 0.0) | {
    "repeated": 0.7,
    "after_preposition": 0.5,
    "before_pause": 0.3,
    "qualifier": -5.0,
    "any": 4.0,
    "one_word": -1.2,
    "short": -0.5,
    "disorder": 1.0,
    "main_name": 0.2,
    "sources": 1.5,
    "senses": -0.4,
    "variant": -1.8,
    "with_linking_word": -0.5,
    "misspelt": -0.5,
    "coordinated": -0.9,
    "long_form": -1.5,
    "distance": -6.0,
}
STRENGTH = 3  # of the pull toward those
BY_DECISION = 0.9999
INDEXED = {"key": pl.UInt64, "evidence": pl.Float64, "exactness": pl.Float64}

Pairs = Sequence[tuple[Term, Sense]]


@dataclass(frozen=True)
class Priors:
    vocabulary: Vocabulary
    weights: dict[str, float] = field(default_factory=lambda: USUAL_WEIGHTS)
    usually_exact: float = float(chance_of_exact(0, 0))
    indexed: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=INDEXED))  # phrases that indexers met
    nodes: Indices | None = None  # the number under which each sense was learnt, if that is another

    @classmethod
    def fit(cls, indexing: Indexing, vocabulary: Vocabulary) -> Self:
        counts = indexing.counts()
        evidence = log_odds(counts)
        weights = fitted_weights(_features(indexing.pairs, vocabulary), evidence).round(3).tolist()
        exact = chance_of_exact(counts["related"].to_numpy(), counts["same"].to_numpy())
        indexed = pl.DataFrame({"key": _keys(indexing.pairs, None), "evidence": evidence, "exactness": exact})
        return cls(vocabulary, dict(zip(USUAL_WEIGHTS, weights, strict=True)), indexed=indexed.sort("key"))

    @classmethod
    def open(cls, folder: Path, vocabulary: Vocabulary, nodes: Indices) -> Self:
        learnt = read_json(folder / "priors.json")
        return cls(vocabulary, learnt["weights"], learnt["exactness"], read_mapped(folder / "indexing"), nodes)

    def save(self, folder: Path) -> None:
        write_json(folder / "priors.json", {"weights": self.weights, "exactness": self.usually_exact})
        write_mapped(self.indexed, folder / "indexing")

    def weigh(self, terms: Iterable[Term]) -> None:
        """Fill in the `priors` and `exact` of the terms that lack them."""
        pairs = [(term, sense) for term in set(terms) if not term.priors for sense in term.senses]
        if not pairs:
            return
        weights = np.array([self.weights.get(name, 0) for name in USUAL_WEIGHTS], float)
        scores = (_features(pairs, self.vocabulary) * weights).sum(1)
        exact = np.full(len(pairs), self.usually_exact)
        rows = places_of(self.indexed["key"].to_numpy(), _keys(pairs, self.nodes))
        scores[rows >= 0] += self.indexed["evidence"].to_numpy()[rows[rows >= 0]]
        exact[rows >= 0] = self.indexed["exactness"].to_numpy()[rows[rows >= 0]]
        for (term, sense), prior, share in zip(pairs, logistic(scores).tolist(), exact.tolist(), strict=True):
            is_decided = sense.decided and term.kind == Kind.NAME
            if is_decided:
                prior = BY_DECISION
            elif term.kind != Kind.MISSPELT:  # a typo lowers the similarity, and says nothing of the meaning
                prior *= sense.similarity
            term.priors.append(prior)
            term.exact.append(1.0 if is_decided or term.kind == Kind.ACRONYM else share)


def fitted_weights(values: Floats, evidence: Floats) -> Floats:
    """Those under which the evidence is likeliest, when each row is right or wrong and nobody says which."""
    from scipy.optimize import minimize  # slow to import, and answering does without it

    usual = np.array(list(USUAL_WEIGHTS.values()))

    def loss(weights: Floats) -> tuple[float, Floats]:
        before = values @ weights
        shift = weights - usual
        value = np.sum(np.logaddexp(0, before) - np.logaddexp(0, before + evidence)) + STRENGTH * shift @ shift
        return value, (logistic(before) - logistic(before + evidence)) @ values + 2 * STRENGTH * shift

    return np.asarray(minimize(loss, usual, jac=True, method="L-BFGS-B").x)


def logistic(scores: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -scores)))


def _features(pairs: Pairs, vocabulary: Vocabulary) -> Floats:
    """A column for each of the USUAL_WEIGHTS."""
    wordings = [term.wording for term, _ in pairs]
    kinds = np.array([term.kind for term, _ in pairs], int)
    senses = dict(
        zip(
            Sense._fields, np.array([sense for _, sense in pairs], float).reshape(-1, len(Sense._fields)).T, strict=True
        )
    )
    is_disorder = senses["disorder"] > 0
    columns: dict[str, NDArray[Any]] = vocabulary.behaviour(wordings)  # of phrases of one word
    # A symptom is often named just once, in a list, and is a name for all that.
    columns["repeated"] = np.where(is_disorder, columns["repeated"].clip(0), columns["repeated"])
    # An adjective, such as "severe", hardly ever ends a noun phrase. Alone it qualifies a mention, and is none.
    ends_phrases = (columns["before_pause"] + columns["before_verb"]) / 2
    may_qualify = ((senses["main"] > 0) | ~is_disorder) & (senses["in_preferred_source"] == 0)
    is_linked = np.array([not set(wording.split()).isdisjoint(LINKING_WORDS) for wording in wordings], bool)
    columns |= {
        "qualifier": (-0.8 - ends_phrases).clip(0, 1) * may_qualify,
        "any": np.ones(len(pairs)),
        "one_word": np.array([" " not in wording for wording in wordings]),
        "short": np.array([len(wording) <= 4 for wording in wordings]),
        "disorder": is_disorder,
        "main_name": senses["main"],
        "sources": np.log(senses["codes"].clip(1, 4)),
        "senses": np.log([min(len(term.senses), 4) for term, _ in pairs]),
        "variant": kinds == Kind.VARIANT,
        "with_linking_word": (kinds == Kind.VARIANT) & is_linked,
        "misspelt": kinds == Kind.MISSPELT,
        "coordinated": kinds == Kind.COORDINATED,
        "long_form": kinds == Kind.LONG_FORM,
        "distance": 1 - senses["similarity"],
    }
    return np.stack([columns[name] for name in USUAL_WEIGHTS], 1, dtype=float)


def _keys(pairs: Pairs, nodes: Indices | None) -> Keys:
    concepts = np.array([sense.concept for _, sense in pairs], np.int64)
    learnt_as = (concepts if nodes is None else nodes[concepts]).tolist()
    keys = [word_key(f"{term.wording}|{term.kind:d}|{node}") for (term, _), node in zip(pairs, learnt_as, strict=True)]
    return np.array(keys, np.uint64)
