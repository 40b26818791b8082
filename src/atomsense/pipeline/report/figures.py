"""The headline figures of a set of predictions."""

from typing import Any

import polars as pl

from atomsense.groups.evaluation import methods_in, summarise
from atomsense.groups.methods import KNOWN_SOURCE
from atomsense.groups.settings import Slice


def headline(predictions: pl.DataFrame, slices: dict[str, Slice]) -> dict[str, dict[str, float]]:
    """By method: the figures on all atoms, then the accuracy on each slice and on bare names."""
    overall = summarise(predictions.filter(view="as given"))
    harder = {name: summarise(atoms) for name, atoms in subsets(predictions, slices).items() if name != "all"}
    by_method: dict[str, Any] = {}
    for method in methods_in(predictions) if overall["atoms"] else ():
        accuracies = {f"{name}_accuracy": part[method]["accuracy"] for name, part in harder.items()}
        by_method[method.value] = overall[method] | accuracies
    return by_method


def subsets(predictions: pl.DataFrame, slices: dict[str, Slice]) -> dict[str, pl.DataFrame]:
    """The sets of atoms that are scored, less any that is empty."""
    found = {
        "all": predictions.filter(view="as given"),
        **{name: definition.of(predictions) for name, definition in slices.items()},
        "unseen_source": predictions.filter(pl.col("context") < KNOWN_SOURCE, view="as given"),
        "name_only": predictions.filter(view="name only"),
    }
    return {name: atoms for name, atoms in found.items() if len(atoms)}
