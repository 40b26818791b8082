"""The probability that a phrase means a concept, wherever it stands.

A logistic model reads how the phrase matched and how its word behaves in the corpus. Nobody labels its examples: it
is fitted so as to explain MEDLINE's indexing, which then also corrects each phrase that indexers have met.
"""

from collections.abc import Iterable, Sequence
from math import log
from pathlib import Path

import numpy as np
import polars as pl

from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.runtime.storage import read_json, write_json
from atomsense.senses.choices import Floats
from atomsense.senses.confidence.indexing import Indexing, exactness, log_odds
from atomsense.senses.context.vocabulary import BEHAVIOURS, Vocabulary
from atomsense.senses.sparse import places_of
from atomsense.senses.tagger.mentions import Kind, Sense, Term
from atomsense.senses.tagger.variants import LINKING_WORDS, Hashes, hash_of

# Log odds. Fitting starts from them, and keeps them for a corpus without headings or a release without MeSH.
PRIOR_WEIGHTS = dict.fromkeys(BEHAVIOURS, 0.0) | {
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
PRIOR_STRENGTH = 3
INDEXED = {"key": pl.UInt64, "evidence": pl.Float64, "exactness": pl.Float64}

Pairs = Sequence[tuple[Term, Sense]]


def features(pairs: Pairs, vocabulary: Vocabulary) -> Floats:
    """A column for each of the PRIOR_WEIGHTS."""
    behaviour = vocabulary.behaviour(vocabulary.ids([term.key for term, _ in pairs]))  # of phrases of one word
    # A symptom is often named just once, in a list, and is a name for all that.
    disorders, repeated = np.array([sense.disorder for _, sense in pairs], bool), BEHAVIOURS.index("repeated")
    behaviour[disorders, repeated] = behaviour[disorders, repeated].clip(0)
    # An adjective, such as "severe", hardly ever ends a noun phrase. Alone it qualifies a mention, and is none.
    ends_phrases = behaviour[:, [BEHAVIOURS.index("before_pause"), BEHAVIOURS.index("before_verb")]].mean(1)
    qualifier = (-0.8 - ends_phrases).clip(0, 1) * [
        (sense.main or not sense.disorder) and not sense.standing for _, sense in pairs
    ]
    rows = [
        (
            1,
            " " not in term.key,
            len(term.key) <= 4,
            sense.disorder,
            sense.main,
            log(min(max(sense.sources, 1), 4)),
            log(min(len(term.senses), 4)),
            term.kind == Kind.VARIANT,
            term.kind == Kind.VARIANT and any(word in LINKING_WORDS for word in term.key.split()),
            term.kind == Kind.MISSPELT,
            term.kind == Kind.COORDINATED,
            term.kind == Kind.LONG_FORM,
            1 - sense.similarity,
        )
        for term, sense in pairs
    ]
    matching = np.array(rows, float).reshape(len(pairs), len(PRIOR_WEIGHTS) - len(BEHAVIOURS) - 1)
    return np.column_stack([behaviour, qualifier, matching])


def fit_trust(indexing: Indexing, vocabulary: Vocabulary, folder: Path) -> None:
    counts = indexing.counts()
    evidence = log_odds(counts)
    weights = fitted_weights(features(indexing.pairs, vocabulary), evidence).round(3).tolist()
    exact = exactness(counts["related"].to_numpy(), counts["same"].to_numpy())
    phrases = pl.DataFrame({"key": _keys(indexing.pairs), "evidence": evidence, "exactness": exact})
    write_trust(dict(zip(PRIOR_WEIGHTS, weights, strict=True)), float(exactness(0, 0)), phrases, folder)


def fitted_weights(values: Floats, evidence: Floats) -> Floats:
    """Those under which the evidence is likeliest, when each row is right or wrong and nobody says which."""
    from scipy.optimize import minimize  # slow to import, and answering does without it

    prior = np.array(list(PRIOR_WEIGHTS.values()))

    def loss(weights: Floats) -> tuple[float, Floats]:
        before, shift = values @ weights, weights - prior
        value = np.sum(np.logaddexp(0, before) - np.logaddexp(0, before + evidence)) + PRIOR_STRENGTH * shift @ shift
        return value, (logistic(before) - logistic(before + evidence)) @ values + 2 * PRIOR_STRENGTH * shift

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B").x)


def write_trust(weights: dict[str, float], usual_exactness: float, phrases: pl.DataFrame, folder: Path) -> None:
    """`phrases` has the INDEXED columns, for those that indexers have met."""
    write_json(folder / "trust.json", {"weights": weights, "exactness": usual_exactness})
    write_mapped(phrases.sort("key"), folder / "indexing")


class Trust:
    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        learnt = read_json(folder / "trust.json")
        self._weights = np.array([learnt["weights"].get(name, 0) for name in PRIOR_WEIGHTS], float)
        self._exactness, self._vocabulary = learnt["exactness"], vocabulary
        indexed = read_mapped(folder / "indexing")
        self._keys, self._evidence, self._exact = (indexed[name].to_numpy() for name in INDEXED)

    def judge(self, terms: Iterable[Term]) -> None:
        """Fill in the `trust` and `exactness` of the terms that lack them."""
        new = [term for term in set(terms) if not term.trust]
        if pairs := [(term, sense) for term in new for sense in term.senses]:
            rows = places_of(self._keys, _keys(pairs))
            scores, exact = (
                (features(pairs, self._vocabulary) * self._weights).sum(1),
                np.full(len(pairs), self._exactness),
            )
            scores[rows >= 0] += self._evidence[rows[rows >= 0]]
            exact[rows >= 0] = self._exact[rows[rows >= 0]]
            for (term, sense), trust, share in zip(pairs, logistic(scores).tolist(), exact.tolist(), strict=True):
                term.trust.append(trust if term.kind == Kind.MISSPELT else trust * sense.similarity)
                term.exactness.append(share)


def logistic(scores: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -scores)))


def _keys(pairs: Pairs) -> Hashes:
    return np.array([hash_of(f"{term.key}|{term.kind:d}|{sense.concept}") for term, sense in pairs], np.uint64)
