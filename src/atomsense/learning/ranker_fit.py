"""Fit a ranker's weights, in torch."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from atomsense.learning.ranker import Features, RankerSettings, Weights, log_odds, shapes, standardised

BATCH = 256
FEWEST_STEPS = 150
PLENTY = 64_000  # questions; further ones add few steps
SAMPLED = 20_000  # questions, for the features' means and spreads
WARM_UP = 0.1  # of the steps


def fitted(
    features: Features,
    right: NDArray[np.bool_],
    importance: NDArray[Any],
    settings: RankerSettings,
    seed: int,
    several: bool,
) -> Weights:
    rng = np.random.default_rng(seed)
    fixed = _fixed(features)
    learnt = {name: _initial(shape, rng) for name, shape in shapes(features.shape[2], settings.hidden).items()}
    steps = max(FEWEST_STEPS, int(settings.passes * min(len(features), PLENTY + len(features) / 20) / BATCH))
    optimiser = torch.optim.AdamW(learnt.values(), weight_decay=settings.weight_decay, fused=True)
    # Half of an importance is spent on drawing the question and half on its loss, so light ones are still seen.
    roots = np.sqrt(importance / importance.mean())
    for step, batch in enumerate(rng.choice(len(features), (steps, BATCH), p=roots / roots.sum()), 1):
        inputs, present = map(torch.from_numpy, standardised(fixed, features[batch].astype(np.float32)))
        losses = _losses(log_odds(torch, learnt, inputs, present), torch.from_numpy(right[batch]).float(), several)
        optimiser.zero_grad()
        torch.autograd.backward((losses * torch.from_numpy(roots[batch])).mean())
        torch.nn.utils.clip_grad_norm_(learnt.values(), 1.0)
        optimiser.param_groups[0]["lr"] = settings.learning_rate * _pace(step / steps)
        optimiser.step()
    weights = fixed | {name: values.detach().numpy() for name, values in learnt.items()}
    return {name: values.astype(float) for name, values in weights.items()}


def _losses(scores: torch.Tensor, right: torch.Tensor, several: bool) -> torch.Tensor:
    """Each question's cross-entropy. That none is right has the log odds 0."""
    if several:
        return functional.binary_cross_entropy_with_logits(scores, right, reduction="none").sum(1)
    return functional.pad(scores, (0, 1)).logsumexp(1) - (scores * right).sum(1)


def _pace(done: float) -> float:
    """A warm-up, and then half a cosine wave."""
    return min(done / WARM_UP, (1 + float(np.cos(np.pi * done))) / 2)


def _fixed(features: Features) -> Weights:
    width = features.shape[2]
    some = features[:: len(features) // SAMPLED + 1].reshape(-1, width).astype(np.float32)
    some = np.nan_to_num(some[~np.isnan(some[:, 0])])
    some = some if len(some) else np.zeros((1, width), np.float32)
    ceiling = np.array(1 - 1 / min(len(features) + 2, SAMPLED), np.float32)
    return {"centre": some.mean(0), "scale": some.std(0) + 0.1, "ceiling": ceiling}


def _initial(shape: tuple[int, ...], rng: np.random.Generator) -> torch.Tensor:
    is_bias = len(shape) == 1
    values = np.zeros(shape) if is_bias else rng.uniform(-1, 1, shape) / shape[1] ** 0.5
    return torch.tensor(values, dtype=torch.float32, requires_grad=True)
