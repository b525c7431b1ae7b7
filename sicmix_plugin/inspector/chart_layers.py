"""Read ice charts that are loaded as vector layers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import partial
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
from qgis.PyQt.QtCore import QDate, QDateTime, Qt

from sicmix.errors import InputError
from sicmix.formats.labels import Label
from sicmix.pixel import Pixel
from sicmix.provenance import SIMULATED, time_text
from sicmix.vocabularies.decoding import Decoder, UnknownCode
from sicmix.vocabularies.detection import NoConcentration, detect_decoder
from sicmix.vocabularies.identity import identify, metadata_beside
from sicmix.vocabularies.reading import Reading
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
            fields, column = layer.fields().names(), partial(_distinct, layer)
            decoder = detect_decoder(layer.name(), fields, column, convention)
        except NoConcentration:
            continue
        except InputError:
            pixel.cautions.append(f"{layer.name()} has unclear codes. Harmonize it to see why.")
            continue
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
        if reading.speaks:
            return reading
    return None


def _attributes(feature: QgsFeature) -> dict[str, object]:
    pairs = zip(feature.fields().names(), feature.attributes())
    return {name.upper(): _plain(value) for name, value in pairs}


def _distinct(layer: QgsVectorLayer, field: str) -> list[object]:
    return [_plain(value) for value in layer.uniqueValues(layer.fields().lookupField(field), 200)]


def _plain(value: Any) -> object:
    if QgsVariantUtils.isNull(value):
        return None
    return value.toString(Qt.DateFormat.ISODate) if isinstance(value, (QDate, QDateTime)) else value


def _label(layer: QgsVectorLayer, reading: Reading) -> Label | None:
    if reading.interval is None:
        return None
    file = layer_file(layer)
    names = [layer.name(), *([file.stem] if file else [])]
    metadata = metadata_beside(file) if file else None
    identity = identify(names, metadata, layer.fields().names(), partial(_distinct, layer))
    chart = file.name if file else f"{layer.name()}.gpkg"  # the name of its copy for the worker
    source = identity.agency or layer.name()
    return Label(source, reading.code, *reading.interval, chart, time_text(identity.time))
