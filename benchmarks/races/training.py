"""Training the paper's network. Both sides have the same inputs, learning rate, batch size and epochs."""

from functools import partial

import numpy as np

from atomsense.encoders.transformer import TransformerEncoder
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.release.semantic_types import GROUPS, group_numbers
from atomsense.release.tables import Release
from races.timing import MINILM, NEWEST, alone, show

SETTINGS = NetworkSettings(context_dropout=0)


def training(rules):
    atoms = Release(NEWEST).labelled().sample(rules.scaled(32_000), shuffle=True, seed=0)
    encoder = TransformerEncoder(MINILM, in_bulk=True)
    columns = [encoder.encode(atoms[field].fill_null("").to_list()) for field in ("name", "source", "hierarchy")]
    held_out, rows = np.split(np.arange(len(atoms)), [len(atoms) // 5])
    data = columns, group_numbers(atoms["group"]).astype(np.int64), held_out
    rounds = [rows[:1024], *[rows] * rules.runs]
    ours = alone(partial(_ours, *data), rounds, rate=False)
    work = f"Training on {len(rows):,} atoms for {SETTINGS.epochs} epochs, to {ours.result:.1%}"
    for baseline, at_best in (("A plain PyTorch loop", False), ("The same in bf16, with fused AdamW", True)):
        theirs = alone(partial(_plain_loop, *data, at_best), rounds, rate=False)
        show(work, ours, f"{baseline}, to {theirs.result:.1%}", theirs)


def _ours(columns, labels, held_out):
    from atomsense.groups.paper import network

    inputs = network.Inputs(columns)

    def train(rows):
        *_, (trained, _) = network.train(inputs, labels, rows, np.ones(len(GROUPS), np.float32), SETTINGS, 0)
        return (network.logits(trained, inputs, held_out).argmax(1) == labels[held_out]).mean()

    return train


def _plain_loop(columns, labels, held_out, at_best):
    import torch
    from torch import nn

    inputs, labels, hidden = torch.tensor(np.hstack(columns)).float(), torch.tensor(labels), SETTINGS.hidden

    def train(rows):
        torch.manual_seed(0)
        layers = nn.Linear(inputs.shape[1], hidden), nn.BatchNorm1d(hidden), nn.ReLU(), nn.Dropout(SETTINGS.dropout)
        network = nn.Sequential(*layers, nn.Linear(hidden, len(GROUPS)))
        optimizer = torch.optim.AdamW(
            network.parameters(), SETTINGS.learning_rate, weight_decay=SETTINGS.weight_decay, fused=at_best
        )
        for _ in range(SETTINGS.epochs):
            for batch in torch.tensor(rows)[torch.randperm(len(rows))].split(SETTINGS.batch_size):
                with torch.autocast("cpu", torch.bfloat16, enabled=at_best):
                    loss = nn.functional.cross_entropy(network(inputs[batch]), labels[batch])
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
        with torch.no_grad():
            return (network.eval()(inputs[held_out]).argmax(1) == labels[held_out]).float().mean().item()

    return train
