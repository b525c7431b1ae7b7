"""The inspector's button, map tool and marker, and the way from a click to the dock."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsPointXY, QgsProject, QgsReferencedPointXY
from qgis.gui import QgisInterface, QgsMapToolEmitPoint, QgsVertexMarker
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QIcon
from qgis.PyQt.QtWidgets import QAction

from sicmix.errors import InputError
from sicmix_plugin import ICON
from sicmix_plugin.inspector.reader import ProjectReader, transformed

if TYPE_CHECKING:
    from sicmix_plugin.inspector.dock import InspectorDock


class Inspector:
    def __init__(self, iface: QgisInterface) -> None:
        self._iface, self._canvas = iface, iface.mapCanvas()
        self._reader = ProjectReader(QgsProject.instance())
        self._point: QgsReferencedPointXY | None = None
        self.dock: InspectorDock | None = None

        self.action = QAction(QIcon(ICON), "Pixel inspector", iface.mainWindow())
        self.action.setCheckable(True)
        self.action.triggered.connect(self.activate)
        self.tool = QgsMapToolEmitPoint(self._canvas)
        self.tool.setAction(self.action)
        self.tool.canvasClicked.connect(self.inspect)

        self._marker = QgsVertexMarker(self._canvas)
        self._marker.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
        self._marker.setColor(QColor("black"))
        self._marker.setFillColor(QColor("white"))
        self._marker.setIconSize(12)
        self._marker.setPenWidth(3)
        self._marker.hide()
        self._canvas.destinationCrsChanged.connect(self._place_marker)
        QgsProject.instance().cleared.connect(self._clear)

    def activate(self) -> None:
        """Open the dock and take over the map's clicks."""
        if self.dock is None:
            try:
                from sicmix_plugin.inspector.dock import InspectorDock  # loads pyqtgraph
            except ImportError as error:
                self.action.setChecked(False)
                message = f"The inspector needs pyqtgraph in QGIS's Python ({error})."
                self._iface.messageBar().pushCritical("SICMix", message)
                return
            self.dock = InspectorDock(self._iface.mainWindow())
            self.dock.convention_changed.connect(self._refresh)
            self.dock.closed.connect(self._deactivate)
            self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
            self._iface.mainWindow().resizeDocks([self.dock], [420], Qt.Orientation.Horizontal)
        self.dock.setUserVisible(True)
        self._canvas.setMapTool(self.tool)
        self.action.setChecked(True)

    def inspect(self, point: QgsPointXY, _button: object = None) -> None:
        """Show a point that is given in the map's CRS."""
        self._point = QgsReferencedPointXY(point, self._canvas.mapSettings().destinationCrs())
        self._place_marker()
        self._refresh()

    def unload(self) -> None:
        self._canvas.destinationCrsChanged.disconnect(self._place_marker)
        QgsProject.instance().cleared.disconnect(self._clear)
        self._canvas.unsetMapTool(self.tool)
        self._canvas.scene().removeItem(self._marker)
        self._reader.close()
        self.tool.deleteLater()
        if self.dock:
            self._iface.removeDockWidget(self.dock)
            self.dock.deleteLater()

    def _refresh(self) -> None:
        if self.dock is None or self._point is None:
            return
        try:
            pixel = self._reader.read(self._point, self.dock.convention)
        except InputError as error:
            self.dock.show_message(str(error))
        else:
            self.dock.show_pixel(pixel, transformed(self._point, "EPSG:4326"))

    def _place_marker(self) -> None:
        if self._point is not None:
            crs = self._canvas.mapSettings().destinationCrs()
            self._marker.setCenter(QgsPointXY(*transformed(self._point, crs)))
            self._marker.show()

    def _deactivate(self) -> None:
        self._canvas.unsetMapTool(self.tool)
        self._clear()

    def _clear(self) -> None:
        self._point = None
        self._marker.hide()
        self._reader.release()
        if self.dock:
            self.dock.show_message()
