"""Read a point of the project's layers with QGIS's own classes."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsMapLayer,
    QgsPointXY,
    QgsProject,
    QgsProviderRegistry,
    QgsRasterDataProvider,
    QgsReferencedPointXY,
)

from sicmix.errors import InputError
from sicmix.formats.grid import Window
from sicmix.formats.labels import MANIFEST_TAG
from sicmix.pixel import Pixel, StoredGrid, in_order_of_say, open_stored
from sicmix_plugin.inspector.chart_layers import add_chart_layers
from sicmix_plugin.layers import layer_file


class ProjectReader:
    """Reads the visible layers, the top one first; all layers, if no visible one has an answer."""

    def __init__(self, project: QgsProject) -> None:
        self._project = project
        self._stored: dict[Path, tuple[int, StoredGrid | None]] = {}
        self._providers: dict[Path, QgsRasterDataProvider] = {}
        project.layersRemoved.connect(self.release)  # Windows cannot replace an open file

    def read(self, point: QgsReferencedPointXY, convention: str) -> Pixel:
        nodes = self._project.layerTreeRoot().findLayers()
        nodes = [node for node in nodes if node.layer() and node.layer().isValid()]
        pixel = self._read([node.layer() for node in nodes if node.isVisible()], point, convention)
        if pixel.status == "outside":
            pixel = self._read([node.layer() for node in nodes], point, convention)
        return pixel

    def release(self, *_: object) -> None:
        self._stored.clear()
        self._providers.clear()

    def close(self) -> None:
        self._project.layersRemoved.disconnect(self.release)
        self.release()

    def _read(
        self, layers: list[QgsMapLayer], point: QgsReferencedPointXY, convention: str
    ) -> Pixel:
        files = [layer_file(layer) for layer in layers if layer.type() == Qgis.LayerType.Raster]
        found = filter(None, (self._open(file) for file in files if file))
        pixel, locate = Pixel(), partial(transformed, point)
        for stored in in_order_of_say({stored.path: stored for stored in found}.values()):
            stored.describe(pixel, locate, self._read_window)
        add_chart_layers(pixel, layers, locate, convention)
        return pixel

    def _open(self, file: Path) -> StoredGrid | None:
        written = file.stat().st_mtime_ns
        if file in self._stored and self._stored[file][0] != written:
            self.release()
        if file not in self._stored:
            self._stored[file] = written, open_stored(file, _manifest_tag)
        return self._stored[file][1]

    def _read_window(self, file: Path, window: Window) -> np.ndarray:
        if file not in self._providers:
            provider = QgsProviderRegistry.instance().createProvider("gdal", str(file))
            if provider is None or not provider.isValid():
                raise InputError(f"{file} is missing or damaged. Copy its whole folder again.")
            self._providers[file] = provider
        provider = self._providers[file]
        extent = provider.extent()
        size = extent.width() / provider.xSize()
        values = np.empty((provider.bandCount(), window.height, window.width))
        for band, row, column in np.ndindex(values.shape):
            x = extent.xMinimum() + (window.column + column + 0.5) * size
            y = extent.yMaximum() - (window.row + row + 0.5) * size
            values[band, row, column] = provider.sample(QgsPointXY(x, y), band + 1)[0]
        return values


def transformed(
    point: QgsReferencedPointXY, crs: QgsCoordinateReferenceSystem | str
) -> tuple[float, float]:
    """The point's x and y in `crs`; NaN where that cannot show it."""
    target = QgsCoordinateReferenceSystem(crs)
    try:
        moved = QgsCoordinateTransform(point.crs(), target, QgsProject.instance()).transform(point)
    except QgsCsException:
        return math.nan, math.nan
    return moved.x(), moved.y()


def _manifest_tag(file: Path) -> str | None:
    # QGIS has no call for a TIFF tag. These are its own GDAL's bindings, not a second GDAL.
    with suppress(RuntimeError), gdal.ExceptionMgr():
        return gdal.Open(str(file)).GetMetadataItem(MANIFEST_TAG)
    return None
