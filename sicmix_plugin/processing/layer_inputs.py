"""Turn QGIS layers into files that the worker can open."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterString,
    QgsProcessingUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from sicmix_plugin.layers import layer_file
from sicmix_plugin.processing.parameters import Values, described


def chart_parameters(optional: bool) -> list[QgsProcessingParameterDefinition]:
    polygons = Qgis.ProcessingSourceType.VectorPolygon
    return [
        described(
            QgsProcessingParameterMultipleLayers("CHARTS", "Ice charts", polygons, None, optional),
            "Polygon layers in any CRS. Filters and unsaved edits are honoured.",
        ),
        described(
            QgsProcessingParameterString("SOURCES", "Source of each chart", optional=True),
            "Names in the order of the charts, with commas between, as in NIC,DMI. Charts with "
            "one name are merged. Where a name is left out, the chart's file name tells it.",
        ),
    ]


def chart_arguments(
    algorithm: QgsProcessingAlgorithm, values: Values, context: QgsProcessingContext
) -> list[str]:
    """`SOURCE=path` or `path` for each chart."""
    layers = algorithm.parameterAsLayerList(values, "CHARTS", context)
    text = algorithm.parameterAsString(values, "SOURCES", context)
    names = [name.strip() for name in text.split(",")] if text.strip() else [""] * len(layers)
    if len(names) != len(layers) or re.search(r"[=/\\]", text):
        raise QgsProcessingException(
            f"'{text}' does not name the sources of {len(layers)} chart(s). "
            "Give one name a chart, with commas between and without = or slashes."
        )
    files = [vector_file(layer, context) for layer in layers]
    return [f"{name}={file}" if name else file for name, file in zip(names, files)]


def raster_file(layer: QgsMapLayer) -> str:
    file = layer_file(layer)
    if file is None:
        raise QgsProcessingException(f"{layer.name()} is not a file. Export it as GeoTIFF first.")
    return str(file)


def vector_file(layer: QgsVectorLayer, context: QgsProcessingContext) -> str:
    """The layer's own file where that holds just what QGIS shows; else a copy of the layer."""
    file, provider = layer_file(layer), layer.dataProvider()
    changed = layer.isModified() or layer.subsetString() or layer.crs() != provider.crs()
    if file and not changed and layer.fields() == provider.fields() and _is_alone(layer, file):
        return str(file)

    # The copy keeps the names, which tell the agency and the date.
    name = file.stem if file else re.sub(r'[\\/:*?"<>|=]', "_", layer.name())
    copy = QgsProcessingUtils.generateTempFilename(f"{name}.gpkg", context)
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", layer.name()
    options.layerOptions = ["FID=sicmix_fid"]  # a field called fid may hold repeats
    error, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, copy, context.transformContext(), options
    )
    if error != QgsVectorFileWriter.WriterError.NoError:
        raise QgsProcessingException(f"Cannot copy {layer.name()} for the worker: {message}")
    return copy


def _is_alone(layer: QgsVectorLayer, file: Path) -> bool:
    return file.suffix.lower() == ".shp" or (
        file.suffix.lower() in (".gpkg", ".geojson") and layer.dataProvider().subLayerCount() == 1
    )
