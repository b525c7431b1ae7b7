"""`series_torch` as one compiled loop, for the CPU.

Pixels go through in blocks that stay in the cache. The innermost loops run along a block, so
that they become vector instructions.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from sicmix.losses.legendre import SCALE, TERMS

_LANES = 64
_LEAST_FOR_A_THREAD = 2**16


def series_distance(
    parameters: Tensor, coefficients: Tensor, rows: Tensor, gradients: Tensor | None
) -> Tensor:
    """As `series_torch.series_distance`."""
    count = len(rows)
    distance = parameters.new_empty(count)
    slopes = parameters.new_empty(0, 0, 0) if gradients is None else gradients
    order = torch.arange(TERMS + 2, dtype=parameters.dtype)
    constants = torch.stack([order, (2 * order + 1) / (order + 1), order / (order + 1)])
    scale = torch.from_numpy(SCALE).to(parameters.dtype)
    tensors = (parameters, coefficients.to(parameters.dtype), rows, constants, scale)
    arrays = [tensor.detach().contiguous().numpy() for tensor in (*tensors, distance, slopes)]

    threads = max(1, min(torch.get_num_threads(), count // _LEAST_FOR_A_THREAD))
    if threads == 1:
        _run(0, count, *arrays)
    else:
        ends = [count * part // threads for part in range(threads + 1)]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda start, stop: _run(start, stop, *arrays), ends, ends[1:]))
    return distance


def _compiled(function: Any) -> Any:
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # there is no folder to cache in
        return numba.njit(**options)(function)


@_compiled
def _run(
    start: int,
    stop: int,
    parameters: np.ndarray,
    coefficients: np.ndarray,
    rows: np.ndarray,
    constants: np.ndarray,
    scale: np.ndarray,
    distance: np.ndarray,
    gradients: np.ndarray,
) -> None:
    components, real = parameters.shape[1], parameters.dtype
    block = np.ones((components, 3, _LANES), real)  # weight, s and d
    moments = np.ones((components, TERMS + 2, _LANES), real)  # from m_{−1}
    inverses = np.zeros((components, TERMS, _LANES), real)  # 1 / (n + s)
    residual = np.zeros((TERMS + 2, _LANES), real)
    sums = np.zeros((5, _LANES), real)

    for first in range(start, stop, _LANES):
        used = min(_LANES, stop - first)
        for lane in range(used):
            target = coefficients[rows[first + lane]]
            for n in range(TERMS):
                residual[n, lane] = -target[n]
        for k in range(components):
            for lane in range(used):
                alpha, beta = parameters[1, k, first + lane], parameters[2, k, first + lane]
                block[k, 0, lane] = parameters[0, k, first + lane]
                block[k, 1, lane] = alpha + beta
                block[k, 2, lane] = alpha - beta
            _add_component(used, block[k], constants, scale, moments[k], inverses[k], residual)

        sums[0] = 0
        for n in range(TERMS):
            twice = scale[n] + scale[n]
            for lane in range(used):
                value = residual[n, lane]
                sums[0, lane] += value * value
                residual[n, lane] = value * twice  # now ∂D/∂(m_{n−1} − m_{n+1})
        distance[first : first + used] = sums[0, :used]

        for k in range(components if gradients.size else 0):
            _differentiate(used, block[k], constants, moments[k], inverses[k], residual, sums)
            for lane in range(used):
                weight, by_total, by_difference = block[k, 0, lane], sums[1, lane], sums[2, lane]
                gradients[0, k, first + lane] = sums[0, lane]
                gradients[1, k, first + lane] = weight * (by_total + by_difference)
                gradients[2, k, first + lane] = weight * (by_total - by_difference)


@_compiled
def _add_component(
    used: int,
    block: np.ndarray,
    constants: np.ndarray,
    scale: np.ndarray,
    moments: np.ndarray,
    inverses: np.ndarray,
    residual: np.ndarray,
) -> None:
    one, weight, total, difference = constants[0, 1], block[0], block[1], block[2]
    for n in range(TERMS):
        order, near, far, factor = constants[0, n], constants[1, n], constants[2, n], scale[n]
        before, now, after = moments[n], moments[n + 1], moments[n + 2]
        inverse, series = inverses[n], residual[n]
        for lane in range(used):
            inverse[lane] = one / (order + total[lane])
        for lane in range(used):
            after[lane] = inverse[lane] * (
                near * difference[lane] * now[lane]
                + far * (order + one - total[lane]) * before[lane]
            )
        for lane in range(used):
            series[lane] += factor * weight[lane] * (before[lane] - after[lane])


@_compiled
def _differentiate(
    used: int,
    block: np.ndarray,
    constants: np.ndarray,
    moments: np.ndarray,
    inverses: np.ndarray,
    slope: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Leave ∂D/∂weight, and ∂D/∂s and ∂D/∂d but for the weight, in the first rows of `sums`."""
    sums[:] = 0
    total, difference = block[1], block[2]
    by_weight, by_total, by_difference = sums[0], sums[1], sums[2]
    for n in range(TERMS - 1, -1, -1):
        # The adjoints of the two later steps, each over its n + s; the older is overwritten.
        adjoint, later = sums[3 + n % 2], sums[4 - n % 2]
        near, far = constants[1, n], constants[2, n]
        next_near, next_far = constants[1, n + 1], constants[2, n + 2]
        next_order = constants[0, n + 2] + constants[0, 1]
        before, now, after = moments[n], moments[n + 1], moments[n + 2]
        own, beyond, inverse = slope[n], slope[n + 2], inverses[n]
        for lane in range(used):
            adjoint[lane] = inverse[lane] * (
                (beyond[lane] - own[lane])
                + next_near * difference[lane] * later[lane]
                + next_far * (next_order - total[lane]) * adjoint[lane]
            )
        for lane in range(used):
            by_weight[lane] += own[lane] * (before[lane] - after[lane])
        for lane in range(used):
            by_difference[lane] += adjoint[lane] * near * now[lane]
        for lane in range(used):
            by_total[lane] -= adjoint[lane] * (after[lane] + far * before[lane])
