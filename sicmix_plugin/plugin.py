"""Wires the provider, the menu and the inspector into QGIS, and out again."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsApplication
from qgis.gui import QgisInterface
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from sicmix_plugin import ICON
from sicmix_plugin.inspector.controller import Inspector
from sicmix_plugin.processing.provider import Provider

_MENU = "&SICMix"


class SicmixPlugin:
    def __init__(self, iface: QgisInterface | None) -> None:
        self.iface: QgisInterface = iface  # None under qgis_process, which never calls initGui
        self.provider: Provider | None = None
        self.inspector: Inspector | None = None
        self._actions: list[QAction] = []

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        self.inspector = Inspector(self.iface)
        self.iface.addToolBarIcon(self.inspector.action)
        self._actions = [self.inspector.action]
        for algorithm in Provider.new_algorithms():
            action = QAction(QIcon(ICON), f"{algorithm.displayName()}…", self.iface.mainWindow())
            action.triggered.connect(partial(_open_algorithm, f"sicmix:{algorithm.name()}"))
            self._actions.append(action)
        for action in self._actions:
            self.iface.addPluginToRasterMenu(_MENU, action)

    def unload(self) -> None:
        for action in self._actions:
            self.iface.removePluginRasterMenu(_MENU, action)
            action.deleteLater()
        if self.inspector:
            self.iface.removeToolBarIcon(self.inspector.action)
            self.inspector.unload()
        if self.provider:
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.provider, self.inspector, self._actions = None, None, []


def _open_algorithm(identifier: str, _checked: bool = False) -> None:
    import processing

    processing.execAlgorithmDialog(identifier)
