"""What every SAR reader offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from datetime import datetime
from pathlib import Path

import numpy as np

from sicmix.formats.grid import Grid
from sicmix.reporting import Reporter
from sicmix.settings import GridSettings

# Noise removal leaves calm water at or below zero power. It is data, so it gets a floor.
FLOOR_DB = -50.0
NEPERS_A_DECIBEL = np.float32(np.log(10) / 10)


class SarImage(ABC):
    paths: list[Path]
    name: str  # the same for one acquisition, in whatever form it comes
    sensor: str | None = None
    channels: tuple[str, ...]
    time: datetime | None
    simulated: bool

    @abstractmethod
    def grid(self, settings: GridSettings) -> Grid:
        """The grid that a scene of this image gets."""

    @abstractmethod
    def outline(self, crs: str) -> np.ndarray:
        """Points [N, 2] round the image."""

    def stage(self, grid: Grid, scratch: Path, reporter: Reporter) -> None:  # noqa: B027
        """Do what must precede `read` of parts of this grid. `scratch` lasts until `close`."""

    @abstractmethod
    def read(self, grid: Grid) -> np.ndarray:
        """Channels [C, H, W] on a grid of modest size: dB and degrees, NaN for no data."""

    @abstractmethod
    def close(self) -> None: ...


def from_decibels(decibels: np.ndarray | float) -> np.ndarray:
    """Linear power, as float32."""
    return np.exp(np.asarray(decibels, np.float32) * NEPERS_A_DECIBEL)


def to_decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 10 ** (FLOOR_DB / 10)))
