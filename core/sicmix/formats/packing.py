"""Real values in 16-bit bands, with the scale and offset that GDAL and QGIS apply on reading."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

NO_DATA = 65535


class Packing(NamedTuple):
    """value = offset + scale × stored"""

    offset: float
    scale: float

    @classmethod
    def spanning(cls, least: float, most: float) -> Packing:
        return cls(least, (most - least) / (NO_DATA - 1))


def pack(values: np.ndarray, packings: Sequence[Packing]) -> np.ndarray:
    """Bands [B, ...] to uint16. NaN becomes no-data, and values beyond the range its ends."""
    stored = np.empty(values.shape, np.uint16)
    for band, (offset, scale) in enumerate(packings):
        steps = np.rint((values[band] - offset) / scale).clip(0, NO_DATA - 1)
        stored[band] = np.where(np.isnan(steps), NO_DATA, steps)
    return stored
