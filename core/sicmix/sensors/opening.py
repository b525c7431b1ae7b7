"""Choose the reader for a file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from sicmix.errors import InputError
from sicmix.reporting import Reporter
from sicmix.sensors import hdf
from sicmix.sensors.ai4arctic.image import Ai4Arctic
from sicmix.sensors.radiometers.daily_grids import GRIDS, DailyGrid
from sicmix.sensors.radiometers.geotiff import BrightnessGeoTiff
from sicmix.sensors.radiometers.source import Brightness
from sicmix.sensors.radiometers.swaths import Swath, swath_product
from sicmix.sensors.sar import SarImage
from sicmix.sensors.sar_geotiff import SarGeoTiff
from sicmix.sensors.sentinel1.layout import product_root
from sicmix.sensors.sentinel1.product import Sentinel1


def open_image(paths: Sequence[Path], units: str, reporter: Reporter) -> SarImage:
    """One Sentinel-1 product, one AI4Arctic scene, or the GeoTIFFs of one calibrated image."""
    if not paths:
        raise InputError("No SAR image was given. Name one.")
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path of the SAR image.")
    wholes = {p if p.suffix.lower() in hdf.SUFFIXES else product_root(p) for p in paths}
    if wholes == {None}:
        return SarGeoTiff(paths, units)
    whole = wholes.pop()
    if wholes or whole is None:
        raise InputError(
            f"{', '.join(map(str, paths))} are several images. "
            "Prepare one at a time, or give their folder to `sicmix match`."
        )
    if whole.suffix.lower() in hdf.SUFFIXES:
        return Ai4Arctic(whole, reporter)
    return Sentinel1(whole, reporter)


def open_brightness(path: Path, reporter: Reporter) -> Brightness:
    if path.suffix.lower() not in hdf.SUFFIXES:
        return BrightnessGeoTiff(path, reporter)
    with hdf.open_hdf(path) as file:
        if product := swath_product(file):
            return Swath(path, file, product)
        if GRIDS in file:
            return DailyGrid(path, file)
    raise InputError(
        f"{path} has no 18 and 36 GHz temperatures under any name that SICMix knows. "
        "Give AMSR2 or AMSR3 level 1B or 1R, NSIDC's AU_SI12 or AU_SI25, or a GeoTIFF."
    )
