"""The probability that a phrase means a concept, wherever it stands.

A logistic model reads how the phrase matched and how its word behaves in the corpus. Nobody labels its examples: it
is fitted so as to explain MEDLINE's indexing, which then also corrects each phrase that indexers have met.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from atomsense.runtime.lookup import positions
from atomsense.runtime.mapped import read_mapped, write_mapped
from atomsense.runtime.storage import read_json, write_json
from atomsense.senses.choices import Floats
from atomsense.senses.confidence.indexing import Indexing, log_odds
from atomsense.senses.context.vocabulary import BEHAVIOURS, Vocabulary
from atomsense.senses.tagger.mentions import Kind, Sense, Term
from atomsense.senses.tagger.variants import LINKING_WORDS

# What fitting starts from, and keeps for a corpus without headings or a release without MeSH.
PRIOR_WEIGHTS = {
    "any": 3.0,
    "one_word": -1.0,
    "short": 0.0,
    "main_name": 0.0,
    "sources": 0.0,
    "senses": 0.0,
    "rivals": 0.0,
    "variant": -1.0,
    "derived_word": 0.0,
    "with_linking_word": 0.0,
    "misspelt": -1.0,
    "coordinated": -1.0,
    "long_form": -1.0,
    "distance": -4.0,
    "known_word": 0.0,
} | dict.fromkeys(BEHAVIOURS, 0.0)
PRIOR_STRENGTH = 3

Pairs = Sequence[tuple[Term, Sense]]


def features(pairs: Pairs, vocabulary: Vocabulary) -> Floats:
    """A column for each of the PRIOR_WEIGHTS."""
    rows = []
    for term, sense in pairs:
        words, kind = term.key.split(), term.kind
        one_word = len(words) == 1
        name = one_word, len(term.key) <= 4, sense.main, sense.sources, len(term.senses), term.rivals > 0
        variant = kind == Kind.VARIANT
        variety = variant, variant and one_word, variant and any(word in LINKING_WORDS for word in words)
        other = kind == Kind.MISSPELT, kind == Kind.COORDINATED, kind == Kind.LONG_FORM, 1 - sense.similarity
        rows.append((1, *name, *variety, *other))
    values = np.array(rows, float).reshape(len(pairs), len(PRIOR_WEIGHTS) - len(BEHAVIOURS) - 1)
    values[:, 4:6] = np.log(values[:, 4:6].clip(1, 4))
    word = vocabulary.ids([term.key for term, _ in pairs])  # which only a phrase of one word is
    return np.column_stack([values, word >= 0, vocabulary.behaviour(word)])


def fit_trust(indexing: Indexing, vocabulary: Vocabulary, folder: Path) -> None:
    evidence = log_odds(indexing.counts())
    weights = fitted_weights(features(indexing.pairs, vocabulary), evidence)
    write_trust(
        dict(zip(PRIOR_WEIGHTS, weights.round(3).tolist(), strict=True)), _keys(indexing.pairs), evidence, folder
    )


def fitted_weights(values: Floats, evidence: Floats) -> Floats:
    """Those under which the evidence is likeliest, when each row is right or wrong and nobody says which."""
    from scipy.optimize import minimize  # slow to import, and answering does without it

    prior = np.array(list(PRIOR_WEIGHTS.values()))

    def loss(weights: Floats) -> tuple[float, Floats]:
        before, shift = values @ weights, weights - prior
        value = np.sum(np.logaddexp(0, before) - np.logaddexp(0, before + evidence)) + PRIOR_STRENGTH * shift @ shift
        return value, (logistic(before) - logistic(before + evidence)) @ values + 2 * PRIOR_STRENGTH * shift

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B").x)


def write_trust(weights: dict[str, float], keys: pl.Series, evidence: Floats, folder: Path) -> None:
    write_json(folder / "trust.json", weights)
    write_mapped(pl.DataFrame({"key": keys, "evidence": evidence.astype(np.float32)}).sort("key"), folder / "indexing")


class Trust:
    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        weights = read_json(folder / "trust.json")
        self._weights = np.array([weights.get(name, 0) for name in PRIOR_WEIGHTS], float)
        self._indexing, self._vocabulary = read_mapped(folder / "indexing"), vocabulary

    def judge(self, terms: Iterable[Term]) -> None:
        """Fill in the `trust` of the terms that lack it."""
        new = [term for term in set(terms) if not term.trust]
        if pairs := [(term, sense) for term in new for sense in term.senses]:
            rows = positions(self._indexing["key"], _keys(pairs))
            scores = (features(pairs, self._vocabulary) * self._weights).sum(1)
            scores[rows >= 0] += self._indexing["evidence"].to_numpy()[rows[rows >= 0]]
            for (term, _), trust in zip(pairs, logistic(scores).tolist(), strict=True):
                term.trust.append(trust)


def logistic(scores: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -scores)))


def _keys(pairs: Pairs) -> pl.Series:
    return pl.Series([f"{term.key}|{term.kind:d}|{sense.concept}" for term, sense in pairs], dtype=pl.String)
