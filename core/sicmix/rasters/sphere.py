"""Rough geometry on the unit sphere, which knows no 180° and no pole."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sicmix.formats.grid import Bounds
from sicmix.rasters.projections import LONLAT, lattice, transformer

EARTH_METRES = 6_371_000


def unit_vectors(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """[..., 3], NaN for fill values."""
    known = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 360)
    lon, lat = (np.radians(np.where(known, a, np.nan), dtype=float) for a in (longitude, latitude))
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)


def lonlat_of(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def angle_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return 2 * np.arcsin(np.minimum(np.linalg.norm(first - second, axis=-1) / 2, 1))


@dataclass(frozen=True, eq=False)
class Caps:
    """Circles that together hold a region: rows of a centre's x, y, z and a radius in radians."""

    rows: np.ndarray

    @classmethod
    def around(cls, groups: Iterable[np.ndarray]) -> Caps:
        """One circle for each group of unit vectors."""
        rows = []
        for group in groups:
            points = group[np.isfinite(group).all(-1)]
            if len(points):
                centre = points.mean(0) / max(np.linalg.norm(points.mean(0)), 1e-12)
                rows.append([*centre, angle_between(points, centre).max()])
        return cls(np.array(rows).reshape(-1, 4))

    @classmethod
    def of_rectangle(cls, crs: str, bounds: Bounds) -> Caps:
        return cls.around([unit_vectors(*transformer(crs, LONLAT).transform(*lattice(bounds)))])

    def holds(self, points: np.ndarray, margin: float | np.ndarray = 0.0) -> np.ndarray:
        near = [angle_between(points, row[:3]) <= row[3] + margin for row in self.rows]
        return np.any(near, 0) if near else np.zeros(points.shape[:-1], bool)

    def meets(self, other: Caps) -> bool:
        return bool(self.holds(other.rows[:, :3], other.rows[:, 3]).any())
