"""The part of the demo that runs inside QGIS: build the project and click a pixel."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsFillSymbol,
    QgsLayerTreeGroup,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar
from qgis.utils import iface, plugins

from qgis_window import click, settle
from sicmix.formats.prediction import LAYER_TITLES
from sicmix.formats.scene import SAR_FILE, STATUS_FILE
from sicmix.vocabularies.names import agency_in

_TOOLBARS = ("mFileToolBar", "mMapNavToolBar", "mPluginToolBar")


def main(folder: str, scene: str, prediction: str, charts: list[str], point: list[float]) -> None:
    iface.newProject()
    project, window = QgsProject.instance(), iface.mainWindow()
    root = project.layerTreeRoot()

    outlines = root.addGroup("Charts (simulated)")
    for index, path in enumerate(charts):
        layer = QgsVectorLayer(path, agency_in(Path(path).stem))
        line = {"style": "no", "outline_color": "30,30,30,150", "outline_width": "0.2"}
        layer.renderer().setSymbol(QgsFillSymbol.createSimple(line))
        _add(outlines, layer, visible=index == 0)
    outlines.setExpanded(False)

    predicted = root.addGroup("Prediction (simulated)")
    _add(predicted, QgsRasterLayer(str(Path(prediction, STATUS_FILE)), "Land"))
    layers = {}
    for name in ("u_b", "u_w", "u_m", "total", "mean"):  # ticking one lays it over the mean
        layers[name] = QgsRasterLayer(str(Path(prediction, f"{name}.tif")), LAYER_TITLES[name])
        _add(predicted, layers[name], visible=name == "mean", expanded=name == "mean")
    layers["mean"].setOpacity(0.6)

    inputs = root.addGroup("Inputs (simulated)")
    _add(inputs, QgsRasterLayer(str(Path(folder, "labels.tif")), "Charts' consensus"), False)
    _add(inputs, QgsRasterLayer(str(Path(scene, SAR_FILE)), "SAR HH"))

    plugins["sicmix_plugin"].inspector.action.trigger()
    dock = plugins["sicmix_plugin"].inspector.dock
    _tidy_window(dock)
    project.setCrs(layers["mean"].crs())
    extent = layers["mean"].extent()
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(extent, project.crs()))
    iface.mapCanvas().setExtent(extent.scaled(1.03))
    iface.mapCanvas().refresh()
    settle()
    click(*point)
    if not project.write(str(Path(folder, "demo.qgz"))):
        raise OSError(project.error())
    iface.messageBar().clearWidgets()
    settle()
    dock.grab().save(str(Path(folder, "inspector.png")))
    window.grab().save(str(Path(folder, "window.png")))


def _add(
    group: QgsLayerTreeGroup, layer: QgsMapLayer, visible: bool = True, expanded: bool = False
) -> None:
    QgsProject.instance().addMapLayer(layer, False)
    node = group.addLayer(layer)
    node.setItemVisibilityChecked(visible)
    node.setExpanded(expanded)


def _tidy_window(dock: QDockWidget) -> None:
    window = iface.mainWindow()
    layers = window.findChild(QDockWidget, "Layers")
    for other in window.findChildren(QDockWidget):
        other.setVisible(other in (dock, layers))
    for toolbar in window.findChildren(QToolBar):
        if toolbar.parent() is window:
            toolbar.setVisible(toolbar.objectName() in _TOOLBARS)
    window.resize(1440, 900)
    settle()
    window.resizeDocks([layers, dock], [250, 440], Qt.Orientation.Horizontal)
    settle()
