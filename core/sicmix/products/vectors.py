"""True lengths and areas, and writing vector layers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
import shapely
from pyproj import CRS, Geod, Proj

from sicmix.charts.geometry import projected
from sicmix.formats.grid import Grid
from sicmix.provenance import SIMULATED
from sicmix.rasters.projections import LONLAT, transformer

_EARTH = Geod(ellps="WGS84")


def true_areas(polygons: np.ndarray, crs: str) -> np.ndarray:
    """In km² on the ellipsoid."""
    on_earth = projected(shapely.orient_polygons(polygons), crs, LONLAT)
    return np.abs([_EARTH.geometry_area_perimeter(polygon)[0] for polygon in on_earth]) / 1e6


def true_lengths(lines: np.ndarray, crs: str) -> np.ndarray:
    """In km."""
    return np.array([_EARTH.geometry_length(line) for line in projected(lines, crs, LONLAT)]) / 1e3


def cell_areas(grid: Grid) -> np.ndarray:
    """Each cell's km² on the ellipsoid, [H, W]. A polar map's own are up to 8% off."""
    step = max(1, int(5000 / grid.pixel_size))
    x, y = (centres[::step, ::step] for centres in grid.centres())
    scale = Proj(grid.crs).get_factors(*transformer(grid.crs, LONLAT).transform(x, y)).areal_scale
    areas = (grid.pixel_size / 1000) ** 2 / np.asarray(scale)
    return areas.repeat(step, 0).repeat(step, 1)[: grid.height, : grid.width]


def write_layer(
    path: Path,
    kind: str,
    shapes: np.ndarray,
    columns: Mapping[str, Sequence[Any] | np.ndarray],
    crs: str,
    simulated: bool,
) -> None:
    """A column that is a list holds text."""
    columns = {**columns, **({SIMULATED: ["yes"] * len(shapes)} if simulated else {})}
    pyogrio.raw.write(
        path,
        shapely.to_wkb(shapes),
        [
            np.array(values, object) if isinstance(values, list) else values
            for values in columns.values()
        ],
        list(columns),
        geometry_type=kind,
        promote_to_multi=kind.startswith("Multi"),
        crs=CRS(crs).to_wkt(),
        driver="GPKG" if path.suffix.lower() == ".gpkg" else "ESRI Shapefile",
    )
