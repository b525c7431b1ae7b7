"""Write a vector layer, and make sure that all of it arrived."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
import shapely
from pyogrio.errors import CRSError, DataLayerError, DataSourceError
from pyproj import CRS

from sicmix.errors import WriteError
from sicmix.provenance import SIMULATED


def write_layer(
    path: Path,
    kind: str,
    shapes: np.ndarray,
    columns: Mapping[str, Sequence[Any] | np.ndarray],
    crs: str,
    simulated: bool = False,
    **options: Any,
) -> None:
    """In the format that the name's ending gives. A column that is a list holds text."""
    columns = {**columns, **({SIMULATED: ["yes"] * len(shapes)} if simulated else {})}
    try:
        pyogrio.raw.write(
            path,
            shapely.to_wkb(shapes),
            [np.array(part, object) if type(part) is list else part for part in columns.values()],
            list(columns),
            geometry_type=kind,
            promote_to_multi=kind.startswith("Multi"),
            crs=CRS(crs).to_wkt(),
            **options,
        )
        whole = _is_whole(path, shapes, len(columns))
    except (CRSError, DataLayerError, DataSourceError) as error:
        raise WriteError.at(path, str(error).rpartition(": ")[2]) from None
    if not whole:
        raise WriteError.at(path, "it was cut off")


def _is_whole(path: Path, shapes: np.ndarray, fields: int) -> bool:
    """What fails as the file closes raises nothing."""
    about, stored = pyogrio.read_info(path), pyogrio.raw.read(path, datetime_as_string=True)[2]
    indexed = about["driver"] != "GPKG" or about["capabilities"]["fast_spatial_filter"]
    drawn = sum(shape is not None for shape in stored)
    return (
        bool(indexed and about["crs"])
        and (len(stored), len(about["fields"])) == (len(shapes), fields)
        and drawn >= int(np.count_nonzero(shapely.get_num_coordinates(shapes)))
    )
