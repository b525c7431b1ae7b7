"""Read ice charts that are loaded as vector layers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsPointXY,
    QgsRectangle,
    QgsVariantUtils,
    QgsVectorLayer,
)

from sicmix.errors import InputError
from sicmix.formats.labels import Label
from sicmix.pixel import Pixel
from sicmix.provenance import SIMULATED, time_text
from sicmix.vocabularies.decoding import Decoder, Reading, UnknownCode
from sicmix.vocabularies.names import AmbiguousDate, agency_in, time_in
from sicmix_plugin.layers import layer_file


def add_chart_layers(
    pixel: Pixel,
    layers: Iterable[QgsMapLayer],
    locate: Callable[[Any], tuple[float, float]],
    convention: str,
) -> None:
    """Of one agency's charts, the top layer that says something wins."""
    for layer in layers:
        if (
            not isinstance(layer, QgsVectorLayer)
            or layer.geometryType() != Qgis.GeometryType.Polygon
        ):
            continue
        try:
            decoder = Decoder.for_fields(layer.fields().names(), convention, layer.name())
        except InputError:
            continue  # not a chart
        try:
            reading = _reading_at(layer, decoder, *locate(layer.crs()))
        except UnknownCode as code:
            pixel.cautions.append(f"{layer.name()} has the unknown {code} here, and is left out.")
            continue
        if reading:
            pixel.add_reading(_label(layer, reading), layer.fields().lookupField(SIMULATED) >= 0)


def _reading_at(layer: QgsVectorLayer, decoder: Decoder, x: float, y: float) -> Reading | None:
    """The smallest polygon at the point that says something, as in the core's rasters."""
    if not math.isfinite(x + y):
        return None
    hits = []
    for turn in (0, 360, -360) if layer.crs().isGeographic() else (0,):
        request = QgsFeatureRequest(QgsRectangle(x + turn, y, x + turn, y).buffered(1e-7))
        point = QgsPointXY(x + turn, y)
        hits += [f for f in layer.getFeatures(request) if f.geometry().contains(point)]
    for feature in sorted(hits, key=lambda feature: feature.geometry().area()):
        reading = decoder.read(_attributes(feature))
        if reading.land or reading.interval:
            return reading
    return None


def _attributes(feature: QgsFeature) -> dict[str, object]:
    pairs = zip(feature.fields().names(), feature.attributes())
    return {name.upper(): None if QgsVariantUtils.isNull(value) else value for name, value in pairs}


def _label(layer: QgsVectorLayer, reading: Reading) -> Label | None:
    if reading.interval is None:
        return None
    file = layer_file(layer)
    names = [layer.name(), *([file.stem] if file else [])]
    source = next(filter(None, map(agency_in, names)), layer.name())
    chart = file.name if file else f"{layer.name()}.gpkg"  # the name of its copy for the worker
    return Label(source, reading.code, *reading.interval, chart, time_text(_time(names)))


def _time(names: list[str]) -> datetime | None:
    with suppress(AmbiguousDate):
        return time_in(*names)
    return None
