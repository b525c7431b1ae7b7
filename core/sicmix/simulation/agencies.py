"""Four invented agencies, each with its own eye, vocabulary, coverage and CRS."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.features import shapes, sieve
from scipy import ndimage

from sicmix.rasters.files import transform_of
from sicmix.simulation.fields import Fields
from sicmix.simulation.truth import Truth
from sicmix.vocabularies.sigrid import SINGLE_TENTHS, code_interval

LAND = "L"


@dataclass(frozen=True)
class Agency:
    name: str
    codes: tuple[str, ...]  # from open water to full cover
    crs: str
    detail_km: float  # what it smooths away
    bias: float  # how much more ice it sees at half cover
    hours: float  # how far from the image its chart may be
    coverage: tuple[float, float]  # the least and the most of a scene that it charts


AGENCIES = (
    Agency(
        "SIM-A",
        ("00", "01", "13", "24", "46", "68", "81", "91", "92"),
        "+proj=stere +lat_0=90 +lat_ts=60 +lon_0=180 +datum=WGS84",
        *(3.0, 0.09, 36, (1.0, 1.0)),
    ),
    Agency(
        "SIM-B",
        ("00", "01", *SINGLE_TENTHS, "91", "92"),
        "EPSG:4326",
        *(1.2, -0.05, 1, (0.55, 1.0)),
    ),
    Agency(
        "SIM-C",
        ("98", "02", "20", "30", "50", "70", "80", "90", "91", "92"),
        "+proj=lcc +lat_0=40 +lon_0=-100 +lat_1=49 +lat_2=77 +datum=WGS84",
        *(1.8, 0.03, 8, (0.4, 0.85)),
    ),
    Agency(
        "SIM-D",
        ("55", "01", "13", "35", "57", "79", "91", "92"),
        "EPSG:3413",
        *(2.4, -0.09, 16, (0.25, 0.7)),
    ),
)


def draw_chart(
    agency: Agency, fields: Fields, truth: Truth, offset_hours: float
) -> tuple[np.ndarray, list[str]]:
    """Polygons on the scene's grid, and each one's code or LAND."""
    codes = (*agency.codes, LAND)
    classes = _classes(agency, _as_seen(agency, fields, truth, offset_hours)) + 1
    smallest = int((2.5 * agency.detail_km / fields.pixel_km) ** 2)
    classes = sieve(classes.astype(np.uint8), int(np.clip(smallest, 2, classes.size // 16)))
    classes[truth.land] = len(codes)
    reach = fields.ramp()
    covered = reach <= np.quantile(reach, fields.random.uniform(*agency.coverage))

    outlines = list(shapes(classes, covered, transform=transform_of(fields.grid)))
    polygons = np.array([shapely.geometry.shape(outline) for outline, _ in outlines])
    # Neighbours must share every vertex for their border to be smoothed as one line.
    polygons = shapely.segmentize(polygons, 1.001 * fields.grid.pixel_size)
    polygons = shapely.coverage_simplify(
        polygons, 1.5 * fields.grid.pixel_size, simplify_boundary=False
    )
    return polygons, [codes[int(value) - 1] for _, value in outlines]


def _as_seen(agency: Agency, fields: Fields, truth: Truth, offset_hours: float) -> np.ndarray:
    """The truth, drifted, misplaced, smoothed and misjudged: all of which tell most at the edge."""
    drift_km = 0.08 * offset_hours * fields.random.standard_normal(2)
    moved = [
        index + (drift + 0.8 * agency.detail_km * fields.noise(20)) / fields.pixel_km
        for index, drift in zip(np.indices(fields.shape), drift_km)
    ]
    seen = ndimage.map_coordinates(truth.concentration, moved, order=1, mode="nearest")
    seen = fields.blur(seen, agency.detail_km)
    error = agency.bias + 0.04 * fields.random.standard_normal() + 0.07 * fields.noise(25)
    return np.clip(seen + 4 * seen * (1 - seen) * error, 0, 1)


def _classes(agency: Agency, seen: np.ndarray) -> np.ndarray:
    """The index of the code whose midpoint is nearest."""
    midpoints = np.array([np.mean(code_interval(code, "centred") or 0) for code in agency.codes])
    return np.digitize(seen, (midpoints[1:] + midpoints[:-1]) / 2)
