"""The hidden state of the sea, from which both the sensors and the agencies start."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sicmix.charts.drawing import ChartStack
from sicmix.intervals import mean_of_present
from sicmix.simulation.fields import Fields


@dataclass(frozen=True)
class Truth:
    concentration: np.ndarray  # the share of ice over a few kilometres
    ice: np.ndarray  # the share of ice in each pixel, floe by floe
    land: np.ndarray


def invented_truth(fields: Fields) -> Truth:
    """Pack ice with polynyas, a meandering edge, open water, and usually a coast."""
    random, side = fields.random, fields.side_km
    inward = fields.ramp() + side * random.uniform(-0.12, 0.2)
    inward += side * (0.1 * fields.noise(side / 2.5) + 0.025 * fields.noise(side / 10))
    zone_width = side * random.uniform(0.15, 0.4) * np.exp(0.3 * fields.noise(side / 2))
    pack = 1 - 0.35 * np.clip(fields.noise(side / 4) - 0.3, 0, 2)
    concentration = np.clip(inward / zone_width + 0.3, 0, 1) * pack

    coast = fields.ramp() / side + 0.05 * fields.noise(side / 4) + 0.012 * fields.noise(side / 20)
    return _with_floes(fields, concentration, coast > random.uniform(0.36, 0.55))


def charted_truth(fields: Fields, charts: ChartStack) -> Truth:
    """A truth that real charts could have been drawn from. NaN where they have no label.

    It wanders within each interval, and from one source's view to another's.
    """
    numbers, land = charts.draw(fields.grid.whole)
    lower, upper = charts.table.bounds(numbers)
    views, weights = [], []
    for low, high in zip(lower, upper):
        views.append(low + (high - low) * np.clip(0.5 + 0.25 * fields.noise(10), 0, 1))
        weights.append(np.where(np.isnan(low), np.nan, np.exp(0.5 * fields.noise(40))))
    weight = np.stack(weights, -1)
    concentration = mean_of_present(np.stack(views, -1) * weight) / mean_of_present(weight)
    return _with_floes(fields, np.where(land, 0, concentration), land)


def _with_floes(fields: Fields, concentration: np.ndarray, land: np.ndarray) -> Truth:
    # A cell is ice where its number is below the concentration, so the expected cover is exact.
    floes = np.where(fields.cells(4.0) < 0.3, fields.cells(2.0), fields.cells(0.7))
    ice = fields.blur(floes < concentration, 0.4 * fields.pixel_km)
    return Truth(concentration, np.where(np.isnan(concentration), np.nan, ice), land)
