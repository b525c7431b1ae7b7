"""Brightness temperatures in GeoTIFFs."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

from sicmix.errors import InputError
from sicmix.formats.grid import Grid, Window
from sicmix.formats.scene import AMSR2_CHANNELS
from sicmix.rasters.files import is_simulated, open_georeferenced
from sicmix.rasters.warping import Placement
from sicmix.reporting import Reporter
from sicmix.sensors.bands import Band, named_bands

COLDEST, WARMEST = 30.0, 350.0  # kelvin; anything beyond is a fill value

_FREQUENCIES = {"18.7": r"(18([._]?7)?|19)", "36.5": r"(36([._]?5)?|37)"}
_PATTERNS = {
    name: rf"(?<![\d.]){_FREQUENCIES[name[:4]]}[ _,-]*(ghz)?[ _,-]*{name[4].lower()}(?![a-z])"
    for name in AMSR2_CHANNELS
}


def read_amsr2_geotiff(path: Path, grid: Grid, reporter: Reporter) -> tuple[np.ndarray, bool]:
    """Kelvin [4, H, W] on `grid`, NaN for what the file lacks; and whether it is simulated."""
    with open_georeferenced(path) as dataset:
        bands = named_bands(dataset, _PATTERNS)
        if dataset.count == len(AMSR2_CHANNELS) and not any(dataset.descriptions):
            order = ", ".join(AMSR2_CHANNELS)
            reporter.warning(f"{path} does not describe its bands. They are taken as {order}.")
            bands = {name: Band(dataset, i + 1) for i, name in enumerate(AMSR2_CHANNELS)}
        if not bands:
            raise InputError(
                f"{path} has no AMSR2 band. Describe its bands as {', '.join(AMSR2_CHANNELS)}."
            )

        placement = Placement(dataset)
        kelvin = np.full((len(AMSR2_CHANNELS), grid.height, grid.width), np.nan, np.float32)
        for name, band in bands.items():
            values = band.sample()
            if len(values) and not ((values > COLDEST) & (values < WARMEST)).any():
                raise InputError(
                    f"{path}: {name} is typically {np.median(values):.4g}. "
                    "Give brightness temperatures in kelvin, or store the scale factor."
                )
            kelvin[AMSR2_CHANNELS.index(name)] = placement.warp(partial(_read, band), 1, grid)[0]
        return kelvin, is_simulated(dataset)


def _read(band: Band, window: Window) -> np.ndarray:
    values = band.read(window)
    return np.where((values > COLDEST) & (values < WARMEST), values, np.nan)[None]
