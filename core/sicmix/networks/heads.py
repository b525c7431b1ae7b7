"""Heads turn feature vectors into distributions on [0, 1]."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

MEAN_MARGIN = 1e-4  # μ stays this far inside (0, 1)
LEAST_CONCENTRATION, MOST_CONCENTRATION = 0.5, 1000.0  # bounds on κ = α + β


class BetaMixture(NamedTuple):
    """K weighted Beta components; each tensor is [..., K]."""

    weight: Tensor
    alpha: Tensor
    beta: Tensor

    def mean(self) -> Tensor:
        """μ, [...]."""
        return (self.weight * self.alpha / (self.alpha + self.beta)).sum(-1)

    def variances(self) -> tuple[Tensor, Tensor]:
        """s_w² within the components and s_b² between them, each [...]."""
        concentration = self.alpha + self.beta
        means = self.alpha / concentration
        within = means * (self.beta / concentration) / (concentration + 1)
        between = (means - self.mean()[..., None]) ** 2
        return (self.weight * within).sum(-1), (self.weight * between).sum(-1)


class BetaMixtureHead(nn.Module):
    """Features [..., F] to a mixture of `components` Betas [..., K]."""

    def __init__(self, features: int, components: int = 2) -> None:
        super().__init__()
        self.linear = nn.Linear(features, 3 * components)
        with torch.no_grad():
            # Components that start alike get alike gradients and never part.
            spread = (torch.arange(components) + 0.5) / components
            self.linear.bias.zero_()
            self.linear.bias[components : 2 * components] = torch.logit(spread)

    def forward(self, features: Tensor) -> BetaMixture:
        raw_weight, raw_mean, raw_concentration = self.linear(features).chunk(3, -1)
        log_range = math.log(MOST_CONCENTRATION / LEAST_CONCENTRATION)
        concentration = LEAST_CONCENTRATION * torch.exp(log_range * raw_concentration.sigmoid())
        # 1 − μ gets a sigmoid of its own, since subtraction would lose β near full cover.
        mean = MEAN_MARGIN + (1 - 2 * MEAN_MARGIN) * raw_mean.sigmoid()
        rest = MEAN_MARGIN + (1 - 2 * MEAN_MARGIN) * (-raw_mean).sigmoid()
        return BetaMixture(raw_weight.softmax(-1), mean * concentration, rest * concentration)


HEADS = {"beta-mixture": BetaMixtureHead}
