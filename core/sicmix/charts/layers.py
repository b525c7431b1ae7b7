"""Read a layer of polygons whole, or say why not."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from sicmix.charts.geometry import mended, only_areas
from sicmix.errors import InputError
from sicmix.rasters.projections import crs_text

SUFFIXES = (".shp", ".gpkg", ".geojson")


@dataclass(frozen=True, eq=False)
class PolygonLayer:
    name: str
    crs: str
    polygons: np.ndarray
    columns: dict[str, np.ndarray]  # keyed by upper-case field names


def read_polygons(path: Path) -> PolygonLayer:
    if not path.is_file():
        raise InputError(f"{path} does not exist, or is a folder. Give the path of a chart's file.")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not a chart. Give one of {', '.join(SUFFIXES)}.")
    if path.suffix.lower() == ".shp":
        _check_shapefile(path)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # ring winding, which is mended
            name = _polygon_layer(path)
            description, _, shapes, columns = pyogrio.raw.read(path.absolute(), layer=name)
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"{path} cannot be read ({error}). Copy or download it again.") from None

    geometries = shapely.from_wkb(shapes, on_invalid="fix")
    areas = shapely.get_dimensions(geometries) == 2
    areas &= ~shapely.is_empty(geometries)
    if not areas.any():
        raise InputError(f"{path} holds no polygons. Give the chart's polygon file.")
    polygons = only_areas(geometries[areas])
    crs = _checked_crs(path, description["crs"], polygons)
    fields = [str(field).upper() for field in description["fields"]]
    return PolygonLayer(
        name, crs, mended(polygons, crs), {f: column[areas] for f, column in zip(fields, columns)}
    )


def _polygon_layer(path: Path) -> str:
    layers = pyogrio.list_layers(path.absolute())
    names = [name for name, kind in layers if kind and not ("Point" in kind or "Line" in kind)]
    if len(names) != 1:
        raise InputError(
            f"{path} holds {len(names)} polygon layers ({', '.join(names) or 'only other kinds'}). "
            "Save the chart's layer as a file of its own."
        )
    return str(names[0])


def _check_shapefile(path: Path) -> None:
    for suffix, holds in ((".dbf", "its attributes"), (".shx", "its index"), (".prj", "its CRS")):
        if not any(path.with_suffix(s).is_file() for s in (suffix, suffix.upper())):
            raise InputError(
                f"{path} has no {suffix} file, which holds {holds}. "
                f"Put {path.stem}{suffix} beside it."
            )
    # GDAL returns the polygons beyond a cut as empty, with no error.
    with path.open("rb") as stream:
        declared = 2 * int.from_bytes(stream.read(28)[24:], "big")
    size = path.stat().st_size
    if size < max(declared, 100):
        raise InputError(f"{path} is cut off after {size:,} bytes. Copy or download it again.")


def _checked_crs(path: Path, crs: str | None, polygons: np.ndarray) -> str:
    if not crs or not (CRS(crs).is_geographic or CRS(crs).is_projected):
        raise InputError(f"{path} has no usable CRS. Assign it one in QGIS and save it again.")
    west, south, east, north = shapely.total_bounds(polygons)
    if CRS(crs).is_geographic and (max(-south, north) > 90.01 or max(-west, east) > 540):
        raise InputError(
            f"{path} claims to be in degrees, but reaches x = {east:,.0f}, y = {north:,.0f}. "
            "Assign its true CRS in QGIS and save it again."
        )
    return crs_text(crs)
