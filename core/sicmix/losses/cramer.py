"""The Cramér distance D = ∫₀¹ (F − Q)² between a Beta mixture and interval labels.

torch has no differentiable Beta CDF, and a density summed on a grid fails for shapes below 1.
Expanding both CDFs in Legendre polynomials needs neither; docs/method.md has the derivation.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from sicmix.errors import InputError
from sicmix.losses.kernels import kernel_for
from sicmix.losses.targets import IntervalTargets
from sicmix.networks.heads import BetaMixture


def cramer_distance(
    weight: Tensor, alpha: Tensor, beta: Tensor, lower: Tensor, upper: Tensor
) -> Tensor:
    """D between Beta mixtures and the equal-weight mixture of uniform labels.

    weight, alpha, beta: [..., K].  lower, upper: [..., A], NaN where a source is absent.
    Returns [...], differentiable in the first three. An item with no source at all has a
    distance and a gradient of zero, so divide a sum by the number of labelled items.
    Accurate to 1e-4 for α + β ≤ 1000, or to 2e-3 against an exact label inside (0, 1).

    >>> one = torch.ones(1)
    >>> round(cramer_distance(one, one, one, 0 * one, 0 * one).item(), 4)  # ∫(y − 1)² = 1/3
    0.3333
    """
    try:
        weight, alpha, beta = torch.broadcast_tensors(weight, alpha, beta)
        lower, upper = torch.broadcast_tensors(lower, upper)
        shape = torch.broadcast_shapes(weight.shape[:-1], lower.shape[:-1])
    except RuntimeError as error:
        raise InputError(f"Give mixtures as [..., K] and labels as [..., A]: {error}") from None

    dtype = torch.promote_types(alpha.dtype, torch.float32)
    targets = IntervalTargets.from_bounds(lower.expand(*shape, -1), upper.expand(*shape, -1), dtype)
    targets = targets.to(alpha.device)
    parts = [part.expand(*shape, -1).to(dtype) for part in (weight, alpha, beta)]
    distance = distance_to_targets(BetaMixture(*map(targets.select, parts)), targets)
    return distance.new_zeros(shape.numel()).index_copy(0, targets.positions, distance).view(shape)


def distance_to_targets(mixture: BetaMixture, targets: IntervalTargets) -> Tensor:
    """D for the labelled items alone: a mixture [P, K] to [P]."""
    wanted = torch.is_grad_enabled() and any(part.requires_grad for part in mixture)
    distance = _SeriesDistance.apply(*mixture, targets.coefficients, targets.rows, wanted)
    return distance + targets.tail[targets.rows]


class _SeriesDistance(torch.autograd.Function):
    """Takes the gradient together with the value, so that no moments are kept."""

    @staticmethod
    def forward(
        context: Any,
        weight: Tensor,
        alpha: Tensor,
        beta: Tensor,
        coefficients: Tensor,
        rows: Tensor,
        with_gradient: bool,
    ) -> Tensor:
        parameters = torch.stack([weight.T, alpha.T, beta.T])
        gradients = torch.empty_like(parameters) if with_gradient else None
        distance = kernel_for(weight.device, weight.shape[1])(
            parameters, coefficients, rows, gradients
        )
        context.save_for_backward(gradients)
        return distance

    @staticmethod
    @once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        (gradients,) = context.saved_tensors
        return (*(gradients * upstream).transpose(1, 2), None, None, None)
