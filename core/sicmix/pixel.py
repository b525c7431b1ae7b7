"""What is known at one point. `sicmix inspect` and the inspector dock both come here.

Each brings its own way to transform a point and to read a pixel, since QGIS's process must
not load rasterio or pyproj.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sicmix.containers import bare_name
from sicmix.distributions.ensemble import Ensemble
from sicmix.errors import InputError
from sicmix.formats import prediction as prediction_format
from sicmix.formats import scene as scene_format
from sicmix.formats.grid import Grid, Window
from sicmix.formats.labels import LABELS_FILE, Label, LabelTable
from sicmix.formats.manifest import (
    Manifest,
    PathLike,
    folder_of,
    parse_manifest,
    read_manifest,
    stored_kind,
)
from sicmix.formats.scene import Status
from sicmix.intervals import TENTHS, Bins, label_statistics
from sicmix.provenance import hours_from, parse_time

Locate = Callable[[str], "tuple[float, float]"]  # the point's x and y in the given CRS
Read = Callable[[Path, Window], np.ndarray]  # scaled values [B, H, W], NaN for no data

_STALE_DAYS = 7
_STATUS_NAMES = {Status.NO_DATA: "no data", Status.SEA: "sea", Status.LAND: "land"}


@dataclass
class Pixel:
    """Filled in by one input after another. The first to speak of a thing has the say."""

    status: str = "outside"  # or sea, land, no data
    labels: list[Label] = field(default_factory=list)
    bins: Bins = TENTHS
    channels: dict[str, float | None] | None = None
    prediction: Ensemble | None = None
    prediction_name: str = ""
    inputs: list[str] | None = None  # what the model had here, if it can do without some
    missing: list[str] = field(default_factory=list)  # and what it did without
    time: str | None = None  # of the image
    has_raster: bool = False
    drawn_charts: set[str] = field(default_factory=set)
    simulated: bool = False
    first_look: bool = False
    cautions: list[str] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)  # what charts that do not count say here

    @property
    def has_channels(self) -> bool:
        return next(iter((self.channels or {}).values()), None) is not None

    def hours_to(self, time: str | None) -> float | None:
        """From the image."""
        return hours_from(parse_time(self.time), parse_time(time)) if time and self.time else None

    def add_labels(self, labels: Iterable[Label]) -> None:
        """Add the labels of the sources that have none yet."""
        known = {label.source for label in self.labels}
        self.labels += [label for label in labels if label.source not in known]

    def add_reading(self, label: Label | None, simulated: bool) -> None:
        """Add a chart's polygon: its label, or None for land."""
        # A chart that a raster already holds counts once, whatever name its source has there.
        if label and _stem(label) not in self.drawn_charts:
            label = replace(label, offset_hours=self.hours_to(label.time))
            held = next((other for other in self.labels if other.source == label.source), None)
            if held and _stem(held) in self.drawn_charts:
                self.asides.append(
                    f"{label.chart} has the code {label.code} here. The figures use "
                    f"{label.source}'s chart that the scene was made with, {held.chart}."
                )
            elif not held and (days := abs(label.offset_hours or 0) / 24) > _STALE_DAYS:
                self.cautions.append(f"{label.chart} is {days:.0f} days from the image.")
            self.add_labels([label])
        self.add_status("sea" if label else "land")
        self.simulated |= simulated

    def add_status(self, status: str, from_image: bool = False) -> None:
        if self.status == "outside" or (self.status == "no data" and from_image):
            self.status = status

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = np.reshape([(e.lower, e.upper) for e in self.labels], (-1, 2)).T
        return lower, upper

    def to_json(self) -> dict[str, Any]:
        statistics = label_statistics(*self.bounds(), self.bins)
        chances = [None] * len(self.labels)
        if self.prediction and self.prediction.kind != "point" and self.labels:
            chances = self.prediction.probability_of(*self.bounds()).tolist()
        return {
            "status": self.status,
            "labels": [{**asdict(e), "probability": p} for e, p in zip(self.labels, chances)],
            "consensus": _number(statistics.consensus),
            "t_w": _number(np.sqrt(statistics.within_variance)),
            "t_b": _number(np.sqrt(statistics.between_variance)),
            "d_src": _number(statistics.source_distance),
            "channels": self.channels,
            "prediction": self.prediction
            and {
                **_prediction_json(self.prediction),
                "inputs": self.inputs,
                "missing": self.missing,
            },
            "simulated": self.simulated,
            "first_look": self.first_look,
            "cautions": self.cautions + self.asides,
        }


class StoredGrid:
    """A stored thing with a grid and a table of labels."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self.manifest = path, manifest
        self.grid = Grid.from_json(manifest["grid"])
        self.table = LabelTable.from_json(manifest["labels"])
        self._charts = set(map(_stem, self.table.entries))

    def describe(self, pixel: Pixel, locate: Locate, read: Read) -> None:
        """Add to `pixel` what this holds at the point."""
        position = self.grid.pixel_at(*locate(self.grid.crs))
        time = self.manifest.get("time")
        # An image of another day has other ice, so its labels must not join these.
        if position is not None and (time == pixel.time or None in (time, pixel.time)):
            pixel.simulated |= self.manifest["simulated"]
            pixel.has_raster = True
            pixel.drawn_charts |= self._charts
            try:
                self._describe(pixel, Window(*position, 1, 1), read)
            except InputError:
                raise
            except (LookupError, ValueError):
                raise InputError(
                    f"The rasters of {self.path} do not fit its manifest. Copy or make it again."
                ) from None
            pixel.time = pixel.time or (time if pixel.labels or pixel.status != "no data" else None)

    def _describe(self, pixel: Pixel, window: Window, read: Read) -> None:
        status = np.nan_to_num(read(self.path / scene_format.STATUS_FILE, window)).item()
        pixel.add_status(_STATUS_NAMES[Status(int(status))], from_image=not pixel.labels)
        if self.table.sources:
            pixel.add_labels(self.table.labels(read(self.path / LABELS_FILE, window).ravel()))


class StoredLabels(StoredGrid):
    """The raster that `harmonize` writes."""

    def _describe(self, pixel: Pixel, window: Window, read: Read) -> None:
        bands = dict(zip(self.manifest["bands"], read(self.path, window).ravel()))
        labels = self.table.labels([bands[f"{source} entry"] for source in self.table.sources])
        pixel.add_labels(labels)
        pixel.add_status(_STATUS_NAMES[Status(int(bands["status"]))])
        count = self.manifest["provenance"]["settings"]["bins"]
        pixel.bins = pixel.bins if count is None else Bins.equal(count)


class StoredScene(StoredGrid):
    def __init__(self, path: PathLike) -> None:
        super().__init__(*read_manifest(path, "scene"))

    def channels(self, window: Window, read: Read) -> dict[str, float | None]:
        values = list(read(self.path / scene_format.SAR_FILE, window).ravel())
        if amsr2 := self.manifest["amsr2"]:
            under = scene_format.cells_under(window, amsr2["factor"])
            cells = read(self.path / scene_format.AMSR2_FILE, under)
            kelvin = scene_format.upsample_window(cells, amsr2["factor"], window, under[:2])
            values += list(kelvin.ravel())
        names = self.manifest["channels"]
        return {name: _number(round(float(value), 3)) for name, value in zip(names, values)}

    def _describe(self, pixel: Pixel, window: Window, read: Read) -> None:
        super()._describe(pixel, window, read)
        if not pixel.has_channels:
            pixel.channels = self.channels(window, read)


class StoredPrediction(StoredGrid):
    def __init__(self, path: PathLike) -> None:
        super().__init__(*read_manifest(path, "prediction"))
        self.scene = _find_scene(self.path, self.manifest["scene"])
        name = self.path.resolve().name  # OUTPUT is what Processing calls a temporary folder
        self.title: str = self.manifest["model"]["name"] if name == "OUTPUT" else name

    def describe(self, pixel: Pixel, locate: Locate, read: Read) -> None:
        # The model's cell is not the pixel that was clicked. The scene knows that pixel's labels.
        if self.scene and self.manifest["resampled"]:
            self.scene.describe(pixel, locate, read)
            if pixel.status == "land":
                return
        super().describe(pixel, locate, read)

    def _describe(self, pixel: Pixel, window: Window, read: Read) -> None:
        super()._describe(pixel, window, read)
        bands = read(self.path / prediction_format.MEMBERS_FILE, window).ravel().astype(float)
        if pixel.prediction is None and np.isfinite(bands).all():
            pixel.prediction = prediction_format.from_bands(
                self.manifest["kind"], bands, self.manifest["members"]
            )
            pixel.status, pixel.prediction_name = "sea", self.title
            pixel.first_look = self.manifest["first_look"]
            pixel.cautions += self.manifest["cautions"]
            if prediction_format.INPUTS in self.manifest["layers"]:
                code = int(read(self.path / f"{prediction_format.INPUTS}.tif", window).item())
                pixel.inputs = prediction_format.channels_in(code, self.manifest["channels"])
                pixel.missing = [n for n in self.manifest["channels"] if n not in pixel.inputs]
        if self.scene and not pixel.has_channels and not self.manifest["resampled"]:
            step = self.manifest["step"]
            sampled = Window(window.row * step + step // 2, window.column * step + step // 2, 1, 1)
            pixel.channels = self.scene.channels(sampled, read)


def open_stored(path: Path, read_tag: Callable[[Path], str | None]) -> StoredGrid | None:
    """What a folder or file belongs to. `read_tag` gives the manifest in a GeoTIFF, if any."""
    if path.is_file() and path.suffix.lower() in (".tif", ".tiff") and (tag := read_tag(path)):
        return StoredLabels(path, parse_manifest("labels", tag, path))
    kind = stored_kind(folder_of(path))
    if kind == "prediction":
        return StoredPrediction(path)
    return StoredScene(path) if kind == "scene" else None


def in_order_of_say(inputs: Iterable[StoredGrid]) -> list[StoredGrid]:
    """Predictions before scenes before label rasters, each kind in the order given."""
    kinds = [StoredPrediction, StoredScene, StoredLabels]
    return sorted(inputs, key=lambda stored: kinds.index(type(stored)))


def _find_scene(prediction: Path, record: Mapping[str, Any]) -> StoredScene | None:
    for place in (record["relative_path"], record["path"]):
        # Merely looking at a network share can hang, or hand over the user's credentials.
        if place and not place.replace("\\", "/").startswith("//"):
            try:
                scene = StoredScene(prediction / place)
            except (InputError, OSError):
                continue
            if scene.manifest["id"] == record["id"]:
                return scene
    return None


def _prediction_json(ensemble: Ensemble) -> dict[str, Any]:
    figures: dict[str, float | None] = dict.fromkeys(
        (*prediction_format.LAYER_TITLES, "median", "q05", "q95")
    )
    figures |= {name: float(value) for name, value in ensemble.decompose().summary().items()}
    if figures["total"] is not None:
        quantiles = ensemble.pixel_quantiles([0.5, 0.05, 0.95]).tolist()
        figures |= dict(zip(("median", "q05", "q95"), quantiles))
    return {"kind": ensemble.kind, **figures, "members": ensemble.members_json()}


def _stem(label: Label) -> str:
    """A chart keeps this when it is unpacked, or copied to another format."""
    return bare_name(Path(label.chart or ""))


def _number(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None
