"""The inspector's panel."""

from __future__ import annotations

from html import escape

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QLabel, QTextBrowser, QVBoxLayout, QWidget

from sicmix.pixel import Pixel
from sicmix.settings import ChartSettings
from sicmix_plugin.inspector.colours import SourceColours
from sicmix_plugin.inspector.plot import LEGEND, DistributionPlot
from sicmix_plugin.inspector.readout import heading, readout

_INVITATION = "Click a prediction, a scene or an ice chart on the map."


class InspectorDock(QgsDockWidget):
    convention_changed = pyqtSignal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__("SICMix pixel inspector", parent)
        self.setObjectName("SicmixInspector")
        self._colours = SourceColours()
        self.pixel: Pixel | None = None
        self.heading = QLabel(wordWrap=True)
        self.plot = DistributionPlot(self._colours)
        self.plot.setMinimumSize(280, 240)
        self.numbers = QTextBrowser()

        setting = ChartSettings.described()["convention"]
        self._convention = QComboBox()
        self._convention.addItems(setting.choices)
        self._convention.setCurrentText(setting.default)
        self._convention.setToolTip(f"{setting.help} Scenes and predictions keep their own.")
        self._convention.currentIndexChanged.connect(self.convention_changed)
        options = QFormLayout()
        options.addRow("Single tenths in chart layers", self._convention)

        body = QWidget()
        layout = QVBoxLayout(body)
        layout.addWidget(self.heading)
        layout.addWidget(self.plot, 5)
        layout.addWidget(QLabel(f"<center>{LEGEND}</center>", wordWrap=True))
        layout.addWidget(self.numbers, 4)
        layout.addLayout(options)
        self.setWidget(body)
        self.show_message()

    @property
    def convention(self) -> str:
        return self._convention.currentText()

    def show_pixel(self, pixel: Pixel, lonlat: tuple[float, float]) -> None:
        self.pixel = pixel
        self.heading.setText(heading(pixel, *lonlat))
        self.plot.show_pixel(pixel)
        self.numbers.setHtml(readout(pixel, self._colours))

    def show_message(self, message: str = _INVITATION) -> None:
        self.pixel = None
        self.heading.setText(f"<p>{escape(message)}</p>")
        self.plot.show_pixel(Pixel())
        self.numbers.clear()
