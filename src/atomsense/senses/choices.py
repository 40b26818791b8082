"""From a score for every candidate to probabilities and answers. `question` is sorted, and skips no question."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from atomsense.runtime.lookup import Indices

TIE = 1e-9
PRIOR_STRENGTH = 10  # the cost of doubling a weight is about that of this many wrong answers
Floats = NDArray[np.float64]


def highest(question: Indices, scores: Floats) -> Floats:
    """The best score of each candidate's question."""
    best = np.full(question.max(initial=-1) + 1, -np.inf)
    np.maximum.at(best, question, scores)
    return best[question]


def probabilities(question: Indices, scores: Floats) -> Floats:
    odds = np.exp(scores - highest(question, scores))
    return np.asarray(odds / np.bincount(question, odds)[question])


def tied_for_first(question: Indices, scores: Floats) -> NDArray[np.bool_]:
    return scores >= highest(question, scores) - TIE


def credit(question: Indices, sense: Indices, scores: Floats, right: Indices) -> Floats:
    """For each question, 1 if the right sense wins, or 1/k if it is among k that tie."""
    first = tied_for_first(question, scores)
    return np.asarray(np.bincount(question, first & (sense == right[question])) / np.bincount(question, first))


def ranking(question: Indices, scores: Floats) -> tuple[Indices, Indices]:
    """The rows of each question's best and second candidates. Ties go to the earlier row; a lone one is both."""
    order = np.lexsort((-np.where(tied_for_first(question, scores), np.inf, scores), question))
    sizes = np.bincount(question)
    first = sizes.cumsum() - sizes
    return order[first], order[first + (sizes > 1)]


def padded(question: Indices, values: NDArray[Any], filler: float) -> tuple[NDArray[Any], Indices]:
    """The candidates' values in a row for each question, as a ranker takes them, and each candidate's place there."""
    place = np.arange(len(question)) - question.searchsorted(question)
    rows = np.full((question.max(initial=-1) + 1, place.max(initial=0) + 1, *values.shape[1:]), filler, values.dtype)
    rows[question, place] = values
    return rows, place


def fit_weights(question: Indices, signals: Floats, is_right: NDArray[np.bool_], prior: Floats) -> Floats:
    """The weights of a conditional logit. With few questions they stay near `prior`, and none turns negative."""
    from scipy.optimize import minimize  # slow to import, and answering does without it

    def loss(scales: Floats) -> tuple[float, Floats]:
        probability = probabilities(question, signals @ (scales * prior))
        value = -np.log(probability[is_right] + 1e-300).sum() + PRIOR_STRENGTH * np.square(scales - 1).sum()
        return value, (probability - is_right) @ signals * prior + 2 * PRIOR_STRENGTH * (scales - 1)

    return np.asarray(prior * minimize(loss, np.ones(len(prior)), jac=True, bounds=[(0.01, None)] * len(prior)).x)
