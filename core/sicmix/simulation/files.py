"""Write simulated inputs as the files that real ones come in."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyogrio.raw
import shapely
from pyproj import CRS

from sicmix.charts.geometry import projected
from sicmix.containers import is_packed
from sicmix.formats.grid import Grid
from sicmix.provenance import SIMULATED, time_text
from sicmix.rasters.files import create_geotiff, write_window
from sicmix.sensors.bands import TIME_TAG
from sicmix.simulation.agencies import LAND
from sicmix.vocabularies.sigrid import ICE_FREE


def write_raster(path: Path, grid: Grid, bands: Mapping[str, np.ndarray], time: datetime) -> None:
    path.parent.mkdir(exist_ok=True)
    with create_geotiff(path, grid, list(bands), "float32", simulated=True) as file:
        write_window(file, grid.whole, np.stack(list(bands.values())))
        file.update_tags(**{TIME_TAG: time_text(time)})


def write_chart(path: Path, polygons: np.ndarray, codes: list[str], crs: str, target: str) -> None:
    """A SIGRID-3 chart in the CRS `target`. A zip or a tar gets a shapefile."""
    if is_packed(path):
        with TemporaryDirectory() as folder:
            write_chart(Path(folder, f"{path.stem}.shp"), polygons, codes, crs, target)
            shutil.make_archive(str(path.with_suffix("")), path.suffix[1:], folder)
        return
    columns = {
        "CT": [None if code == LAND else code for code in codes],
        "POLY_TYPE": ["L" if code == LAND else "W" if code in ICE_FREE else "I" for code in codes],
        SIMULATED: ["yes"] * len(codes),
    }
    path.parent.mkdir(exist_ok=True)
    pyogrio.raw.write(
        path,
        shapely.to_wkb(projected(polygons, crs, target)),
        [np.array(values, object) for values in columns.values()],
        list(columns),
        geometry_type="Polygon",
        crs=CRS(target).to_wkt(),
    )
