"""The paper's network and its training loop. Needs only torch and numpy."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from atomsense.groups.paper.settings import NetworkSettings
from atomsense.runtime import hardware

Rows = NDArray[np.int64]
MIN_STEPS, MIN_BATCH = 50, 16  # a small release gets smaller batches, or an epoch would be a step or two
SHARED_FROM = 1024  # hidden units; the steps of a smaller network are too short to share between threads
ROWS_AT_ONCE, COPIED_AT_ONCE = 2048, 100_000


class Column(Protocol):
    """Vectors that are read on demand, such as an array mapped from disk."""

    def __getitem__(self, index: Rows, /) -> NDArray[np.float16]: ...


@dataclass(frozen=True)
class Inputs:
    """The name under each encoder, and then the source and the hierarchy."""

    columns: Sequence[Column]

    def batch(self, rows: Rows, context_dropout: float, rng: np.random.Generator) -> torch.Tensor:
        """The vectors joined. Source and hierarchy are each zeroed at random, as when they are unknown."""
        *names, source, hierarchy = (_on_device(column, rows) for column in self.columns)
        contexts = (context * _sent(rng.random((len(rows), 1)) >= context_dropout) for context in (source, hierarchy))
        return torch.cat([*names, *contexts], 1).float()

    def resident(self, size: int) -> "Inputs":
        """Copied to the GPU if it has room, since gathering batches on the CPU would keep it waiting."""
        widths = [column[np.arange(1)].shape[1] for column in self.columns]
        if not hardware.has_room(2 * size * sum(widths)):
            return self
        copies: list[Any] = [
            torch.empty(size, width, dtype=torch.float16, device=hardware.device()) for width in widths
        ]
        for rows in np.array_split(np.arange(size), size // COPIED_AT_ONCE + 1):
            for copy, column in zip(copies, self.columns, strict=True):
                copy[_sent(rows)] = _sent(column[rows])
        return Inputs(copies)


def build(width: int, hidden: int, dropout: float, classes: int) -> nn.Sequential:
    layers = nn.Linear(width, hidden), nn.BatchNorm1d(hidden), nn.ReLU(), nn.Dropout(dropout)
    return nn.Sequential(*layers, nn.Linear(hidden, classes)).to(hardware.device())


def train(
    inputs: Inputs,
    labels: Rows,
    rows: Rows,
    rates: NDArray[np.float32],
    settings: NetworkSettings,
    seed: int,
    advance: Callable[[float], None] = lambda _: None,
) -> Iterator[tuple[nn.Sequential, float]]:
    """Train on `rows`, and yield the network and its mean loss after each epoch.

    `rates` is the share of each class that sampling kept. Its logarithm is added to the logits in training
    only, so that the network learns the odds of the whole release and not those of the sample.
    """
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    device = hardware.device()
    in_bfloat16 = hardware.has_bfloat16()
    network = build(inputs.batch(rows[:1], 0, rng).shape[1], settings.hidden, settings.dropout, len(rates))
    steps = math.ceil(len(rows) / min(settings.batch_size, max(MIN_BATCH, len(rows) // MIN_STEPS)))
    steps = min(steps, len(rows) // 2)  # batch norm needs two rows
    optimizer = torch.optim.AdamW(
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: 1 if settings.recipe == "paper" else _ramp(step, steps * settings.epochs)
    )
    offsets = torch.from_numpy(np.log(rates)).to(device)
    targets = torch.tensor(labels, device=device)
    inputs = inputs.resident(len(labels))
    threads = torch.get_num_threads()
    for _ in range(settings.epochs):
        network.train()
        torch.set_num_threads(threads if settings.hidden >= SHARED_FROM else 1)
        total = torch.zeros((), device=device)
        for batch in np.array_split(rng.permutation(rows), steps):
            vectors = inputs.batch(batch, settings.context_dropout, rng)
            with torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16):
                scores = network(vectors)
            loss = nn.functional.cross_entropy(scores.float() + offsets, targets[_sent(batch)])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.detach()
            advance(len(batch))
        torch.set_num_threads(threads)
        yield network, total.item() / steps


def logits(network: nn.Sequential, inputs: Inputs, rows: Rows, context_dropout: float = 0) -> NDArray[np.float32]:
    """In the precision of the weights, since bf16 would blur the gap between the top two."""
    rng = np.random.default_rng(0)
    precision = next(network.parameters()).dtype
    network.eval()
    with torch.inference_mode():
        batches = np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)
        scores = [network(inputs.batch(batch, context_dropout, rng).to(precision)) for batch in batches]
        return torch.cat(scores).cpu().numpy()


def weights_of(network: nn.Sequential) -> dict[str, NDArray[Any]]:
    return {name: values.cpu().numpy() for name, values in network.state_dict().items()}


def _on_device(column: Any, rows: Rows) -> torch.Tensor:
    return column[_sent(rows)] if isinstance(column, torch.Tensor) else _sent(column[rows])


def _sent(values: NDArray[Any]) -> torch.Tensor:
    return torch.from_numpy(values).to(hardware.device(), non_blocking=True)


def _ramp(step: int, steps: int) -> float:
    """Rise over the first tenth of training, then fall to zero."""
    return min((step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps), 1)
