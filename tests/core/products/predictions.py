"""Predictions of known distributions, written from the format's description."""

import json

import numpy as np
import rasterio
from rasterio.transform import from_origin
from scipy.special import logit

from tests.core.inputs import LEFT, TOP

PACKINGS = [(0, 1 / 65534), (-10, 20 / 65534), (-1, 8 / 65534)]


def write_prediction(
    folder, mean, size=50.0, weight=1.0, land=False, pixel=1000.0, origin=(LEFT, TOP)
):
    """`mean` is [R, K, H, W] or [H, W], with NaN for no data. `size` is α + β."""
    mean = mean if mean.ndim == 4 else mean[None, None]
    members, components, height, width = mean.shape
    status = np.where(land, 2, np.isfinite(mean[0, 0])).astype("uint8")
    parameters = np.broadcast_arrays(weight, logit(np.nan_to_num(mean, nan=0.5)), np.log(size))
    packed = np.stack([np.rint((p - o) / s) for p, (o, s) in zip(parameters, PACKINGS)], 1)
    packed = np.where(status == 1, packed, 65535).reshape(-1, height, width).astype("uint16")
    folder.mkdir()
    place = {"crs": "EPSG:3413", "transform": from_origin(*origin, pixel, pixel)}
    for name, values, empty in (("members", packed, 65535), ("status", status[None], 0)):
        layout = {"count": len(values), "dtype": values.dtype, "nodata": empty, **place}
        with rasterio.open(folder / f"{name}.tif", "w", "GTiff", width, height, **layout) as file:
            file.write(values)
            if name == "members":
                file.offsets, file.scales = zip(
                    *[p for p in PACKINGS for _ in range(components)] * members
                )
    grid = {
        "left": origin[0],
        "top": origin[1],
        "pixel_size": pixel,
        "width": width,
        "height": height,
    }
    manifest = {
        "format": "sicmix-prediction",
        "version": 1,
        "simulated": True,
        "kind": "beta-mixture",
        "method": "mixture",
        "members": members,
        "components": components,
        "layers": ["mean", "u_w", "u_b", "u_m", "total"],
        "time": "2025-03-06T08:00:00Z",
        "grid": {"crs": "EPSG:3413", **grid},
        "step": 1,
        "labels": {"convention": "centred", "sources": [], "entries": []},
        "model": {"name": "known", "id": "0", "convention": "centred"},
        "scene": {"id": "0", "path": None, "relative_path": None},
        "cautions": [],
    }
    (folder / "prediction.json").write_text(json.dumps(manifest))
    return folder
