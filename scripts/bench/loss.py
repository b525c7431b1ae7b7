"""The loss, forward and backward, beside a density summed on a grid."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import sicmix
from bench.measuring import apart, report, timed
from sicmix.intervals import distinct_sets, target_cdf
from sicmix.losses.objectives import mixture_loss
from sicmix.losses.targets import IntervalTargets
from sicmix.networks.heads import BetaMixture
from sicmix.simulation.agencies import AGENCIES

_SHAPE, _POINTS, _CHUNK = (16, 256, 256), 128, 2048


def run(_folder: Path) -> None:
    baseline = apart(_measure, "grid")
    report("a density on 128 points, in chunks", baseline)
    for name, title in (("function", "sicmix.cramer_distance"), ("training", "in training")):
        found = apart(_measure, name)
        report(title, f"{found}, {baseline.seconds / found.seconds:.1f}× as fast")


def _measure(name: str) -> object:
    """Labels differ from pixel to pixel, which is the hardest case."""
    random = np.random.default_rng(0)
    sets, rows = distinct_sets(random.integers(0, 6, (len(AGENCIES), *_SHAPE)))
    lower = np.array([np.nan, 0, 0.1, 0.4, 0.7, 0.9])[sets]
    upper = np.array([np.nan, 0.1, 0.3, 0.6, 0.8, 1])[sets]
    bounds = [torch.from_numpy(part.astype(np.float32)[rows]) for part in (lower, upper)]
    raw = torch.randn(3, *_SHAPE, 2)
    mixture = [part.requires_grad_() for part in (raw[0].softmax(-1), *(2 + raw[1:]).exp())]

    def in_training(count: int) -> Tensor:
        targets = IntervalTargets.from_sets(rows[:count], lower, upper)
        return mixture_loss(BetaMixture(*(targets.select(p[:count]) for p in mixture)), targets)

    ways: dict[str, Callable[[int], object]] = {
        "grid": lambda count: _on_grid(mixture, rows[:count].ravel(), lower, upper),
        "function": lambda n: (
            sicmix.cramer_distance(*(p[:n] for p in mixture + bounds)).sum().backward()
        ),
        "training": lambda count: in_training(count).backward(),
    }
    ways[name](1)
    return timed(lambda: ways[name](_SHAPE[0]), 5)


def _on_grid(mixture: list[Tensor], rows: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    at = (torch.arange(_POINTS) + 0.5) / _POINTS
    logs = torch.stack([at.log(), (-at).log1p()])
    targets = torch.from_numpy(target_cdf(at + 0.5 / _POINTS, lower, upper)).float().nan_to_num()
    for start in range(0, len(rows), _CHUNK):
        part = slice(start, start + _CHUNK)
        weight, alpha, beta = (p.detach().view(-1, 2)[part].requires_grad_() for p in mixture)
        density = (torch.stack([alpha - 1, beta - 1], -1) @ logs).softmax(-1)
        cdf = (weight[..., None] * density).sum(1).cumsum(-1)
        (cdf - targets[rows[part]]).square().mean(-1).sum().backward()
