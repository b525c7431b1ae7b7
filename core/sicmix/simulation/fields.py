"""Random fields."""

from __future__ import annotations

import numpy as np
from scipy import fft, ndimage

from sicmix.formats.grid import Grid


class Fields:
    """Draws fields on one grid. Lengths are in kilometres."""

    def __init__(self, grid: Grid, random: np.random.Generator) -> None:
        self.grid, self.random = grid, random
        self.shape = (grid.height, grid.width)
        self.pixel_km = grid.pixel_size / 1000
        self.side_km = max(self.shape) * self.pixel_km

    def noise(self, length: float) -> np.ndarray:
        """Zero mean and unit variance, with features about `length` across."""
        sigma = min(length, 2 * self.side_km) / self.pixel_km / 3
        padded = [fft.next_fast_len(side + int(3 * sigma), True) for side in self.shape]
        spectrum = fft.rfft2(self.random.standard_normal(padded, np.float32))
        field = fft.irfft2(ndimage.fourier_gaussian(spectrum, sigma, padded[1]), padded)
        field = field[: self.shape[0], : self.shape[1]]
        return (field - field.mean()) / field.std()

    def ramp(self, angle: float | None = None) -> np.ndarray:
        """Distance from the centre along a direction, random by default."""
        angle = self.random.uniform(0, 2 * np.pi) if angle is None else angle
        down, across = (np.arange(side) - (side - 1) / 2 for side in self.shape)
        return (down[:, None] * np.sin(angle) + across * np.cos(angle)) * self.pixel_km

    def blur(self, values: np.ndarray, sigma: float) -> np.ndarray:
        return ndimage.gaussian_filter(values.astype(float), sigma / self.pixel_km, mode="nearest")

    def cells(self, length: float) -> np.ndarray:
        """A mosaic of cells about `length` across, each holding one uniform random number."""
        seeds = self.random.random(self.shape) < min((self.pixel_km / length) ** 2, 0.5)
        seeds[0, 0] = True
        nearest = ndimage.distance_transform_edt(
            ~seeds, return_distances=False, return_indices=True
        )
        return self.random.random(self.shape)[tuple(nearest)]
