"""Scores of whole distributions against labels, pixel by pixel."""

from __future__ import annotations

import numpy as np
import torch
from scipy.special import entr

from sicmix.distributions.mixture import MixtureEnsemble
from sicmix.losses.cramer import cramer_distance

# Calibration is measured at these probabilities, which hold the ends of the central intervals.
LEVELS = np.arange(1, 20) / 20


def cramer(ensemble: MixtureEnsemble, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """D between the whole ensemble [R, K, P] and labels [P, A]."""
    members, components, pixels = ensemble.weight.shape
    parts = ensemble.weight / members, ensemble.alpha, ensemble.beta
    pooled = [part.reshape(members * components, pixels).T for part in parts]
    return cramer_distance(*map(torch.from_numpy, [*pooled, lower, upper])).numpy()


def entropy(masses: np.ndarray) -> np.ndarray:
    """In nats, of bin masses [..., J]."""
    return entr(np.maximum(masses, 0)).sum(-1)


def share_below_quantiles(predicted: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """The labels' mass below the prediction's quantile at each of LEVELS: [P, J] to [P, L].

    Within a bin both count as even. So an exact label, such as ice free, can be covered by a
    Beta, and every kind of prediction is treated alike. A calibrated model gives LEVELS.
    """
    before = np.cumsum(predicted, -1) - predicted
    width = np.maximum(predicted, 1e-12)
    shares = [(labelled * ((level - before) / width).clip(0, 1)).sum(-1) for level in LEVELS]
    return np.stack(shares, -1)
