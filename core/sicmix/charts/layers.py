"""Read every polygon layer of a file, zip, tar or folder whole, or say why not."""

from __future__ import annotations

import shutil
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import CRSError, DataLayerError, DataSourceError

from sicmix.charts.geometry import only_areas
from sicmix.containers import PACKED, Container, bare_name, is_packed
from sicmix.errors import InputError
from sicmix.vocabularies.identity import metadata_beside

SUFFIXES = (".shp", ".gpkg", ".geojson", ".gml")
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")

_LAYER_MARK = "|layername="  # as QGIS writes it
_DEEPEST = 2  # a zip of zips


class NoPolygons(InputError):
    """The file is whole, but of something else."""


@dataclass(frozen=True, eq=False)
class PolygonLayer:
    """As stored: neither mended nor checked against its CRS."""

    title: str  # for messages
    names: tuple[str, ...]  # of the layer, its file and what holds that; the most telling first
    suffix: str
    crs: str | None
    polygons: np.ndarray
    columns: dict[str, np.ndarray]  # keyed by upper-case field names
    metadata: bytes | None


def split_layer(path: Path) -> tuple[Path, str | None]:
    file, _, layer = str(path).partition(_LAYER_MARK)
    return Path(file), layer or None


def read_layers(path: Path, axis_order: str = "auto") -> list[PolygonLayer]:
    """At least one layer. `path|layername=NAME` picks one."""
    path, wanted = split_layer(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.suffix.lower() in SHAPEFILE_PARTS and path.with_suffix(".shp").is_file():
        path = path.with_suffix(".shp")
    if not (path.is_dir() or is_packed(path) or path.suffix.lower() in (*SUFFIXES, ".json")):
        kinds = ", ".join(SUFFIXES + PACKED[:3])
        raise InputError(f"{path} is not a polygon file. Give one of {kinds}.")
    with TemporaryDirectory(prefix="sicmix-") as scratch:
        layers = list(_layers_in(path, str(path), Path(scratch), wanted, axis_order, 0))
    if not layers:
        called = f" in a layer {wanted}" if wanted else ""
        raise NoPolygons(f"{path} holds no polygons{called}. Give the file of polygons.")
    return layers


def _layers_in(
    path: Path, title: str, scratch: Path, wanted: str | None, axis_order: str, depth: int
) -> Iterator[PolygonLayer]:
    if not (path.is_dir() or is_packed(path)):
        yield from _file_layers(path, title, scratch, wanted, axis_order)
        return
    with closing(Container(path)) as container:
        for name in container.names:
            if name.suffix.lower() in SUFFIXES or (is_packed(name) and depth < _DEEPEST):
                file, inner = _unpacked(container, name, scratch), f"{title}/{name}"
                for layer in _layers_in(file, inner, scratch, wanted, axis_order, depth + 1):
                    outer = () if path.is_dir() else (bare_name(path),)
                    names = (bare_name(name) if n == "chart" else n for n in layer.names)
                    yield replace(layer, names=(*names, *outer))


def _unpacked(container: Container, name: PurePosixPath, scratch: Path) -> Path:
    """A member with its companions, all under one plain name whatever their case."""
    folder, stem = Path(mkdtemp(dir=scratch)), bare_name(name)
    for other in container.names:
        ending = other.name[len(stem) :].lower()
        beside = other.parent == name.parent and other.name.lower().startswith(stem.lower())
        if other == name or (beside and ending in (*SHAPEFILE_PARTS, ".xml", ".shp.xml")):
            container.copy(other, folder / f"chart{ending}")
    return folder / f"chart{name.name[len(stem) :].lower()}"


def _file_layers(
    path: Path, title: str, scratch: Path, wanted: str | None, axis_order: str
) -> Iterator[PolygonLayer]:
    suffix, file, options = path.suffix.lower(), path.absolute(), {}
    if suffix == ".shp":
        _check_shapefile(path, title)
    if suffix == ".gml":
        # GDAL would leave a .gfs file beside the user's, and trust a stale one.
        file = Path(shutil.copyfile(path, Path(mkdtemp(dir=scratch), "chart.gml")))
        pyogrio.set_gdal_config_options({"GML_DOWNLOAD_SCHEMA": False})
        options["SWAP_COORDINATES"] = {"lonlat": "NO", "latlon": "YES"}.get(axis_order, "AUTO")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of ring winding, which is mended
            read = {
                str(name): _read(file, name, options)
                for name, kind in pyogrio.list_layers(file)
                if kind and "Point" not in kind and "Line" not in kind
                if wanted is None or wanted.lower() == name.lower() or suffix == ".shp"
            }
    except (DataSourceError, DataLayerError, CRSError) as error:
        cause = str(error).replace(str(file), path.name).partition(";")[0]
        raise InputError(f"{title} cannot be read ({cause}). Copy or download it again.") from None

    for name, (description, _, shapes, columns) in read.items():
        geometries = shapely.from_wkb(shapes, on_invalid="fix")
        areas = (shapely.get_dimensions(geometries) == 2) & ~shapely.is_empty(geometries)
        if areas.any():
            fields = [str(field).strip().upper() for field in description["fields"]]
            yield PolygonLayer(
                title=f"{title}{_LAYER_MARK}{name}" if len(read) > 1 else title,
                names=(name, path.stem) if len(read) > 1 or wanted else (path.stem, name),
                suffix=suffix,
                crs=description["crs"],
                polygons=only_areas(geometries[areas]),
                columns={field: column[areas] for field, column in zip(fields, columns)},
                metadata=metadata_beside(path),
            )


def _read(file: Path, layer: str, options: dict[str, str]) -> tuple:
    arguments = {"layer": layer, "force_2d": True, "datetime_as_string": True, **options}
    try:
        return pyogrio.raw.read(file, **arguments)
    except UnicodeDecodeError:  # a remark in another encoding than the file declares
        return pyogrio.raw.read(file, encoding="ISO-8859-1", **arguments)


def _check_shapefile(path: Path, title: str) -> None:
    for suffix, holds in ((".dbf", "its attributes"), (".shx", "its index")):
        if not any(path.with_suffix(s).is_file() for s in (suffix, suffix.upper())):
            raise InputError(
                f"{title} has no {suffix} file, which holds {holds}. "
                f"Put {Path(title).stem}{suffix} beside it."
            )
    # GDAL returns the polygons beyond a cut as empty, with no error.
    with path.open("rb") as stream:
        declared = 2 * int.from_bytes(stream.read(28)[24:], "big")
    size = path.stat().st_size
    if size < max(declared, 100):
        raise InputError(f"{title} is cut off after {size:,} bytes. Copy or download it again.")
