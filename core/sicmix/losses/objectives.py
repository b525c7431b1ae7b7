"""What training minimizes. Each takes the mixtures [P, K] of the labelled items."""

from __future__ import annotations

from torch import Tensor

from sicmix.losses.cramer import distance_to_targets
from sicmix.losses.targets import IntervalTargets
from sicmix.networks.heads import BetaMixture

_EPSILON = 1e-6  # keeps the slope of the square root finite at zero variance


def mixture_loss(
    mixture: BetaMixture, targets: IntervalTargets, matching_weight: float = 1.0
) -> Tensor:
    """The mean Cramér distance, plus λ times decomposition matching. Zero with no labels."""
    loss = distance_to_targets(mixture, targets).sum() / max(len(targets.rows), 1)
    if matching_weight:
        loss = loss + matching_weight * decomposition_matching(mixture, targets)
    return loss


def decomposition_matching(mixture: BetaMixture, targets: IntervalTargets) -> Tensor:
    """Pull s_w toward t_w wherever there is a label, and s_b toward t_b where there are two."""
    within, between = mixture.variances()
    within_gap = _spread_gap(within, targets.within_variance[targets.rows])
    between_gap = _spread_gap(between, targets.between_variance[targets.rows])
    shared = targets.shared[targets.rows]
    within_term = within_gap.sum() / max(len(targets.rows), 1)
    return within_term + (shared * between_gap).sum() / shared.sum().clamp(min=1)


def _spread_gap(predicted: Tensor, labelled: Tensor) -> Tensor:
    return ((predicted + _EPSILON).sqrt() - (labelled + _EPSILON).sqrt()) ** 2
