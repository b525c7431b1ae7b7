"""An ensemble of Beta mixtures, and the split of its variance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from sicmix.distributions.beta import beta_cdf


@dataclass(frozen=True)
class Decomposition:
    """The ensemble's mean, and three variances that add up to its own. Shape [...]."""

    mean: np.ndarray
    within_variance: np.ndarray  # u_w²: coarse labels
    between_variance: np.ndarray  # u_b²: disagreement between agencies
    member_variance: np.ndarray  # u_m²: spread among members

    def summary(self) -> dict[str, np.ndarray]:
        """The mean and the standard deviations, under the names that outputs use."""
        total = self.within_variance + self.between_variance + self.member_variance
        return {
            "mean": self.mean,
            "u_w": np.sqrt(self.within_variance),
            "u_b": np.sqrt(self.between_variance),
            "u_m": np.sqrt(self.member_variance),
            "total": np.sqrt(total),
        }


@dataclass(frozen=True)
class MixtureEnsemble:
    """R equally likely members of K components each. Arrays have shape [R, K, ...]."""

    kind: ClassVar[str] = "beta-mixture"

    weight: np.ndarray
    alpha: np.ndarray
    beta: np.ndarray

    def take(self, pixels: np.ndarray) -> MixtureEnsemble:
        """Some of the pixels along the last axis."""
        return MixtureEnsemble(*(p.take(pixels, -1) for p in (self.weight, self.alpha, self.beta)))

    def member_means(self) -> np.ndarray:
        """[R, ...]."""
        return (self.weight * self.alpha / (self.alpha + self.beta)).sum(1)

    def decompose(self) -> Decomposition:
        concentration = self.alpha + self.beta
        component_mean = self.alpha / concentration
        component_variance = component_mean * (self.beta / concentration) / (concentration + 1)
        member_mean = (self.weight * component_mean).sum(1)
        offset = component_mean - member_mean[:, None]
        return Decomposition(
            mean=member_mean.mean(0),
            within_variance=(self.weight * component_variance).sum(1).mean(0),
            between_variance=(self.weight * offset**2).sum(1).mean(0),
            member_variance=member_mean.var(0),
        )

    def member_cdfs(self, at: ArrayLike) -> np.ndarray:
        """Each member's CDF at P points: [R, ..., P]."""
        components = beta_cdf(at, self.alpha[..., None], self.beta[..., None])
        return (self.weight[..., None] * components).sum(1)

    def cdf(self, at: ArrayLike) -> np.ndarray:
        """The ensemble's CDF at P points: [..., P]."""
        return self.member_cdfs(at).mean(0)
