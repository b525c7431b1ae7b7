"""Open, read and write GeoTIFFs by window."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
import rasterio.windows
from affine import Affine
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.io import DatasetReader, DatasetWriter

from sicmix.errors import InputError
from sicmix.formats.grid import Grid, Window
from sicmix.formats.manifest import PathLike
from sicmix.formats.packing import NO_DATA, Packing
from sicmix.provenance import SIMULATED


def bounded_cache(megabytes: int = 256) -> rasterio.Env:
    """GDAL would otherwise keep a twentieth of the machine's memory in blocks."""
    return rasterio.Env(GDAL_CACHEMAX=megabytes * 2**20)


def open_geotiff(path: PathLike) -> DatasetReader:
    if not Path(path).is_file():
        problem = "is a folder" if Path(path).is_dir() else "does not exist"
        raise InputError(f"{path} {problem}. Give the path of a GeoTIFF.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            # The driver is fixed, since a VRT named .tif could point anywhere.
            return rasterio.open(Path(path).absolute(), driver="GTiff")
    except RasterioIOError:
        raise InputError(
            f"{path} is not a readable GeoTIFF. Copy it again, or export it as GeoTIFF."
        ) from None


def open_georeferenced(path: PathLike) -> DatasetReader:
    dataset = open_geotiff(path)
    if not dataset.crs or dataset.transform.is_identity:
        dataset.close()
        raise InputError(
            f"{path} has no map projection. Geocode it, or assign its CRS, and save it again."
        )
    return dataset


def read_stored(dataset: DatasetReader, window: Window, **options: Any) -> np.ndarray:
    """The numbers in the file, [B, H, W]."""
    try:
        return dataset.read(window=_gdal_window(window), **options)
    except RasterioIOError:
        raise InputError(
            f"{dataset.name} is cut off or damaged near row {window.row}. Copy or make it again."
        ) from None


def read_values(
    dataset: DatasetReader, window: Window, bands: Sequence[int] | None = None, **options: Any
) -> np.ndarray:
    """float32 [B, H, W], with scale and offset applied and NaN for no data."""
    bands = list(bands or dataset.indexes)
    # GDAL's masks would read the pixels twice. Packed bands, which training reads, need none.
    packed = dataset.nodata == NO_DATA and set(dataset.dtypes) == {"uint16"} and not options
    packed = packed and dataset.mask_flag_enums[0] == [MaskFlags.nodata]
    stored = read_stored(dataset, window, indexes=bands, masked=not packed, **options)
    gaps = stored == NO_DATA if packed else np.ma.getmaskarray(stored)
    values = np.ma.getdata(stored).astype(np.float32, copy=False)
    for plane, band in zip(values, bands):
        plane *= dataset.scales[band - 1]
        plane += dataset.offsets[band - 1]
    values[gaps] = np.nan
    return values


@contextmanager
def create_geotiff(
    path: Path,
    grid: Grid,
    bands: Sequence[str] | Mapping[str, Packing],
    dtype: str = "uint16",
    simulated: bool = False,
    temporary: bool = False,
) -> Iterator[DatasetWriter]:
    """A tiled GeoTIFF in which what is never written takes no room and reads as no data.

    No data is NaN in floats, the top value in packed bands, and 0 in other integers.
    Deflate has a checksum and opens anywhere. A `temporary` file takes Zstandard, which is faster.
    """
    real = np.dtype(dtype).kind == "f"
    with rasterio.open(
        path,
        "w",
        driver="GTiff",
        width=grid.width,
        height=grid.height,
        count=len(bands),
        dtype=dtype,
        nodata=np.nan if real else NO_DATA if isinstance(bands, Mapping) else 0,
        crs=grid.crs,
        transform=transform_of(grid),
        tiled=True,
        interleave="band",
        photometric="minisblack",
        blockxsize=256 if real else 128,  # integers are read as small crops
        blockysize=256 if real else 128,
        compress="zstd" if temporary else "deflate",
        zlevel=1,
        zstd_level=1,
        predictor=3 if real and not temporary else 1,
        sparse_ok=True,
        bigtiff="if_safer",
    ) as dataset:
        dataset.descriptions = tuple(bands)
        if isinstance(bands, Mapping):
            dataset.offsets, dataset.scales = zip(*bands.values())
        if simulated:
            dataset.update_tags(**{SIMULATED: "yes"})
        yield dataset


def write_window(dataset: DatasetWriter, window: Window, values: np.ndarray) -> None:
    """Write [B, H, W], or [H, W] to a file of one band."""
    bands = values.reshape(dataset.count, window.height, window.width)
    dataset.write(bands.astype(dataset.dtypes[0], copy=False), window=_gdal_window(window))


def convert_to_cog(path: Path, overviews: str | None) -> None:
    """Rewrite a GeoTIFF as Cloud Optimized, with overviews by the given resampling or none."""
    plain = path.rename(path.with_suffix(".plain"))
    rasterio.shutil.copy(
        plain,
        path,
        driver="COG",
        blocksize=256 if overviews else 128,  # a click reads a whole tile of every band
        compress="deflate",
        level=1,
        predictor="yes",
        num_threads="all_cpus",
        sparse_ok=True,
        bigtiff="if_safer",
        overviews="auto" if overviews else "none",
        resampling=overviews or "nearest",
    )
    plain.unlink()


def transform_of(grid: Grid) -> Affine:
    return Affine(grid.pixel_size, 0, grid.left, 0, -grid.pixel_size, grid.top)


def is_simulated(dataset: DatasetReader) -> bool:
    return SIMULATED in dataset.tags()


def _gdal_window(window: Window) -> rasterio.windows.Window:
    return rasterio.windows.Window(window.column, window.row, window.width, window.height)
