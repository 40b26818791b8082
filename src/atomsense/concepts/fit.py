"""Train the rankers of `suggest`."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atomsense.concepts.candidates import column
from atomsense.concepts.examples import Examples, examples
from atomsense.concepts.model import KIND
from atomsense.concepts.settings import SuggestSettings
from atomsense.learning.folds import Fold
from atomsense.learning.ranker import Ranker, RankerSettings
from atomsense.runtime.storage import stored

THRESHOLDS = np.linspace(0.3, 1.01, 143)


def fit(folds: list[Fold], settings: SuggestSettings, seed: int, out: Path) -> None:
    save(examples(folds, settings, seed), settings, seed, out)


def save(found: Examples, settings: SuggestSettings, seed: int, out: Path) -> None:
    """Fit on examples that are at hand. One ranker finds a term's concept, and one the closest for `always_match`."""
    facts: dict[str, Any] = {"homonymous": found.homonymous, "same_wording": found.same_wording}
    facts["threshold"] = _nearest_threshold(found)
    with stored(out, KIND, **facts) as (folder, _):
        for name, right in (("same", found.same), ("closest", found.closest)):
            _ranker(found, right, slice(None), settings, seed).save(folder / f"{name}.safetensors")


def held_out_loss(found: Examples, settings: SuggestSettings, seed: int) -> float:
    """The log loss on a fifth of the examples, of a ranker that learnt from the others."""
    held = found.held_out
    probabilities = _ranker(found, found.same, ~held, settings, seed).probabilities(found.features[held])
    right = np.where(found.same[held].any(1), (probabilities * found.same[held]).sum(1), 1 - probabilities.sum(1))
    return float(np.average(-np.log(right.clip(1e-6)), weights=found.importance[held]))


def _ranker(found: Examples, right: NDArray[np.bool_], rows: Any, settings: SuggestSettings, seed: int) -> Ranker:
    own = RankerSettings(settings.hidden, settings.passes, settings.learning_rate, settings.weight_decay)
    return Ranker.fit(found.features[rows], right[rows], found.importance[rows], own, seed)


def _nearest_threshold(found: Examples) -> float:
    """The cosine from which the baseline had best accept the nearest name."""
    cosines = np.nan_to_num(column(found.features, "whole_cosine")[found.as_given])
    same = found.same[found.as_given]
    importance = found.importance[found.as_given]
    nearest_right = same[np.arange(len(same)), cosines[:, :-1].argmax(1)]
    none_right = ~same.any(1)
    scores = [importance @ np.where(cosines.max(1) >= cut, nearest_right, none_right) for cut in THRESHOLDS]
    return float(THRESHOLDS[np.argmax(scores)])
