"""A small network that weighs the evidence for each of a few candidates, and for none of them being right.

It chooses groups, types and concepts. All candidates share its weights, so what it learns from common labels about
trusting a kind of evidence serves the rare ones too.
"""

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import nn

HIDDEN, BATCH, PASSES, FEWEST_STEPS, MOST_STEPS = 48, 256, 6, 150, 1500
LEARNING_RATE, WEIGHT_DECAY = 0.01, 0.1
ROWS_AT_ONCE = 4096

# Questions by candidates by features. A question with fewer candidates is padded with NaN.
Features = NDArray[Any]


class Ranker(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.centre, self.scale = nn.Buffer(torch.zeros(width)), nn.Buffer(torch.ones(width))
        self.ceiling = nn.Buffer(torch.ones(()))  # no run of right answers proves more than its length allows
        self.own, self.rivals = nn.Linear(width, HIDDEN), nn.Linear(HIDDEN, HIDDEN)
        self.joint, self.score, self.direct = nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, 1), nn.Linear(width, 1)

    @classmethod
    def fit(cls, features: Features, right: NDArray[np.bool_], weights: NDArray[Any], seed: int, several: bool) -> Self:
        """`right` marks the right candidates, of which a question has one at most unless `several`."""
        torch.manual_seed(seed)
        ranker, inputs = cls(features.shape[2]), torch.from_numpy(features)
        some = inputs[:: len(inputs) // 20_000 + 1].flatten(0, 1).float()
        ranker.centre[:] = some.nanmean(0).nan_to_num()
        ranker.scale[:] = (some - ranker.centre).square().nanmean(0).nan_to_num().sqrt() + 0.1
        ranker.ceiling.fill_(1 - 1 / min(len(inputs) + 2, 20_000))
        targets = torch.from_numpy(right if several else np.c_[right, ~right.any(1)]).float()
        # Half of a weight is spent on drawing the question and half on its loss, so that light ones are still seen.
        roots = np.sqrt(weights / weights.mean())
        steps = int(np.clip(PASSES * len(inputs) / BATCH, FEWEST_STEPS, MOST_STEPS))
        batches = np.random.default_rng(seed).choice(len(inputs), (steps, BATCH), p=roots / roots.sum())
        optimizer = torch.optim.AdamW(ranker.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps, pct_start=0.1)
        for batch, factors in zip(torch.from_numpy(batches), torch.from_numpy(roots[batches]).float(), strict=True):
            scores = ranker(inputs[batch].float())
            if several:
                losses = nn.functional.binary_cross_entropy_with_logits(scores, targets[batch], reduction="none").sum(1)
            else:
                losses = nn.functional.cross_entropy(
                    nn.functional.pad(scores, (0, 1)), targets[batch], reduction="none"
                )
            optimizer.zero_grad()
            (losses * factors).mean().backward()
            nn.utils.clip_grad_norm_(ranker.parameters(), 1)
            optimizer.step()
            schedule.step()
        return ranker.double()

    @classmethod
    def open(cls, path: Path) -> Self:
        weights = load_file(path)
        ranker = cls(len(weights["centre"])).double()
        ranker.load_state_dict(weights)
        return ranker

    def save(self, path: Path) -> None:
        save_file(self.state_dict(), path)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Log odds against there being no right candidate."""
        absent = features[..., :1].isnan()
        inputs = ((features - self.centre) / self.scale).nan_to_num()
        own = self.own(inputs).relu().masked_fill(absent, 0)
        joint = (self.joint(own) + self.rivals(own.amax(1, keepdim=True))).relu()
        scores: torch.Tensor = (self.score(joint) + self.direct(inputs)).masked_fill(absent, -1e4)[..., 0]
        return scores

    @torch.inference_mode()
    def chances(self, features: Features, several: bool = False) -> NDArray[np.float64]:
        """Each candidate's probability of being right. In fp64, so that the other questions leave no trace."""
        scores = torch.cat([self(part.double()) for part in torch.from_numpy(features).split(ROWS_AT_ONCE)])
        chances = scores.sigmoid() if several else nn.functional.pad(scores, (0, 1)).softmax(1)[:, :-1]
        return (chances * self.ceiling).numpy()
