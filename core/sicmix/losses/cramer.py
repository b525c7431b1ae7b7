"""The Cramér distance D = ∫₀¹ (F − Q)² between a Beta mixture and interval labels.

torch has no differentiable Beta CDF, and a density summed on a grid fails for shapes below 1.
A Beta's Legendre moments need neither: with s = α + β and d = α − β,

    m_0 = 1,   m_{n+1} = ((2n + 1)·d·m_n + n·(n + 1 − s)·m_{n−1}) / ((n + 1)(n + s)).
"""

from __future__ import annotations

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from sicmix.errors import InputError
from sicmix.losses.legendre import SCALE, TERMS
from sicmix.losses.targets import IntervalTargets
from sicmix.networks.heads import BetaMixture

# Components in one pass: what stays in a CPU's cache, and what keeps a GPU busy.
_CPU_CHUNK, _GPU_CHUNK = 2**14, 2**20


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
    parts = (targets.select(part.expand(*shape, -1)).to(dtype) for part in (weight, alpha, beta))
    distance = distance_to_targets(BetaMixture(*parts), targets)
    return distance.new_zeros(shape.numel()).index_copy(0, targets.positions, distance).view(shape)


def distance_to_targets(mixture: BetaMixture, targets: IntervalTargets) -> Tensor:
    """D for the labelled items alone: a mixture [P, K] to [P]."""
    wanted = torch.is_grad_enabled() and any(part.requires_grad for part in mixture)
    distance = _SeriesDistance.apply(*mixture, targets.coefficients, targets.rows, wanted)
    return distance + targets.tail[targets.rows]


class _SeriesDistance(torch.autograd.Function):
    """Takes the gradient chunk by chunk with the value, so that no moments are kept."""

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
        count, components = weight.shape
        distance = weight.new_empty(count)
        gradients = weight.new_empty(3, components, count) if with_gradient else None
        parameters = torch.stack([weight.T, alpha.T, beta.T])
        step = max(1, (_CPU_CHUNK if weight.is_cpu else _GPU_CHUNK) // components)
        for start in range(0, count, step):
            part = slice(start, start + step)
            distance[part] = _chunk_distance(
                parameters[..., part],
                coefficients.T[:, rows[part]],
                None if gradients is None else gradients[..., part],
            )
        context.save_for_backward(gradients)
        return distance

    @staticmethod
    @once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        (gradients,) = context.saved_tensors
        return (*(gradients * upstream).transpose(1, 2), None, None, None)


def _chunk_distance(parameters: Tensor, target: Tensor, gradients: Tensor | None) -> Tensor:
    """Parameters [3, K, P] and target [TERMS, P] to D [P], filling `gradients` [3, K, P]."""
    weight, alpha, beta = parameters
    total, difference = alpha + beta, alpha - beta
    order, scale = _constants(weight.device, weight.dtype)

    # m_{n+1} = near_n · m_n + far_n · m_{n−1}, for n = 0 … TERMS − 1
    inverse = (order + total).reciprocal_()
    near_factor, far_factor = (2 * order + 1) / (order + 1), order / (order + 1)
    near = (near_factor * difference).mul_(inverse)
    far = (order + 1 - total).mul_(far_factor).mul_(inverse)
    moments = weight.new_empty(TERMS + 2, *weight.shape)  # from m_{−1}, which c_0 takes as 1
    moments[:2] = 1
    m, near_rows, far_rows = moments.unbind(), near.unbind(), far.unbind()
    for n in range(TERMS):
        torch.mul(near_rows[n], m[n + 1], out=m[n + 2]).addcmul_(far_rows[n], m[n])

    series = moments[:-2] - moments[2:]
    residual = (series * weight).sum(1).mul_(scale).sub_(target)
    distance = residual.square().sum(0)
    if gradients is None:
        return distance

    # The adjoint of the recurrence: adjoint[n] is ∂D/∂m_{n+1}, but for the component's weight.
    slope = residual.mul_(2 * scale)
    gradients[0] = series.mul_(slope[:, None]).sum(0)
    direct = -slope
    direct[:-2] += slope[2:]
    adjoint = series.copy_(direct[:, None])
    a = adjoint.unbind()
    a[-2].addcmul_(near_rows[-1], a[-1])
    for n in range(TERMS - 3, -1, -1):
        a[n].addcmul_(near_rows[n + 1], a[n + 1]).addcmul_(far_rows[n + 2], a[n + 2])

    adjoint.mul_(inverse)
    by_difference = torch.mul(moments[1:-1], near_factor, out=near).mul_(adjoint).sum(0)
    by_total = -torch.addcmul(moments[2:], moments[:-2], far_factor, out=far).mul_(adjoint).sum(0)
    gradients[1] = weight * (by_total + by_difference)
    gradients[2] = weight * (by_total - by_difference)
    return distance


@cache
def _constants(device: torch.device, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    order = torch.arange(TERMS, device=device, dtype=dtype).view(-1, 1, 1)
    return order, torch.tensor(SCALE, dtype=dtype).to(device).view(-1, 1)
