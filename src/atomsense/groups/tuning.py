"""What Optuna searches: the fused model's experts, the ranker of concepts, and the paper's network."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from atomsense.concepts.examples import examples as concept_examples
from atomsense.concepts.fit import held_out_loss
from atomsense.errors import InputError
from atomsense.groups.fit import Inputs
from atomsense.groups.fused.fit import held_out_examples, prepared
from atomsense.groups.paper import network
from atomsense.groups.paper.fit import Examples
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.groups.settings import GroupSettings
from atomsense.learning.splits import balanced_rates, training_atoms
from atomsense.learning.tuning import Figures, Objective, Search, Values
from atomsense.text.draws import draw

# A trial of the fused model sees a balanced sample of the concepts, of this many atoms at `sample: 1`.
TRIAL_ATOMS = 130_000


def fused_search(inputs: Inputs, settings: GroupSettings) -> Search:
    """By the log loss on the groups of the first holdout."""
    sampling = settings.sampling

    def prepare() -> Objective:
        atoms = training_atoms(inputs.release)
        fold = inputs.first_fold(atoms, settings)
        some = draw(atoms["concept"], sampling.seed, "trial") < balanced_rates(atoms, sampling.share(TRIAL_ATOMS))
        atoms, _ = prepared(atoms.filter(some), sampling)
        holdout = fold.hidden, inputs.fused_encoders(fold.names, settings)

        def objective(values: Values) -> Iterator[Figures]:
            tried = replace(settings.fused, **values)
            judged = held_out_examples(atoms, holdout, tried, sampling).cross_validated(tried.ranker, sampling)
            yield judged.select(log_loss=pl.mean("loss"), accuracy=pl.mean("right")).row(0, named=True)

        return objective

    space = {
        "ngram_learning_rate": FloatDistribution(0.05, 0.8, log=True),
        "network_learning_rate": FloatDistribution(0.001, 0.015, log=True),
        "network_dropout": FloatDistribution(0.2, 0.8),
        "neighbours": IntDistribution(5, 40, log=True),
    }
    return Search(space, asdict(settings.fused), prepare)


def suggest_search(inputs: Inputs, settings: GroupSettings) -> Search:
    """By the log loss on the concepts of the first holdout."""
    seed = settings.sampling.seed

    def prepare() -> Objective:
        fold = inputs.first_fold(training_atoms(inputs.release), settings)
        examples = concept_examples([fold], settings.suggest, seed)
        return lambda values: iter([{"log_loss": held_out_loss(examples, replace(settings.suggest, **values), seed)}])

    space = {
        "hidden": IntDistribution(16, 96, log=True),
        "learning_rate": FloatDistribution(0.002, 0.03, log=True),
        "weight_decay": FloatDistribution(0.01, 1, log=True),
    }
    return Search(space, asdict(settings.suggest), prepare)


def network_search(inputs: Inputs, settings: GroupSettings) -> Search:
    """As in the paper, on an 80/20 split."""

    def data() -> tuple[Examples, NDArray[np.bool_]]:
        atoms = settings.sampling.for_training(training_atoms(inputs.release))
        in_validation = settings.sampling.in_validation(atoms).to_numpy()
        if not 0 < in_validation.sum() < len(atoms) - 1:
            raise InputError(f"{inputs.name}: has too few concepts for an 80/20 split. Set tuning.trials to 0.")
        return Examples.of(atoms, inputs.encoders()), in_validation

    return search_of_network(data, settings.network, settings.sampling.seed)


def search_of_network(
    data: Callable[[], tuple[Examples, NDArray[np.bool_]]], settings: NetworkSettings, seed: int
) -> Search:
    """By the accuracy on the examples that `data` marks."""

    def prepare() -> Objective:
        examples, in_validation = data()
        training = np.flatnonzero(~in_validation)
        validation = np.flatnonzero(in_validation)
        weights = 1 / examples.rates.to_numpy()[validation]

        def objective(values: Values) -> Iterator[Figures]:
            for trained, loss in examples.train(training, replace(settings, **values), seed):
                # With all of its context, nearly every atom is right, and trials could not be told apart.
                scores = network.logits(trained, examples.inputs, validation, settings.context_dropout)
                right = scores.argmax(1) == examples.labels[validation]
                yield {"loss": loss, "validation_accuracy": float(np.average(right, weights=weights))}

        return objective

    space = {
        "learning_rate": FloatDistribution(3e-4, 2e-2, log=True),
        "weight_decay": FloatDistribution(1e-3, 1.0, log=True),
        "batch_size": CategoricalDistribution([256, 512, 1024]),
    }
    return Search(space, asdict(settings), prepare, "validation_accuracy", "maximize", settings.epochs)


# By the section of params.yaml that each one tunes.
SEARCHES = {"fused": fused_search, "suggest": suggest_search, "network": network_search}
