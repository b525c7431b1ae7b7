"""The predicted and target CDFs, with each agency's interval under them."""

from __future__ import annotations

from html import escape

import numpy as np
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QPalette
from qgis.PyQt.QtWidgets import QWidget

from sicmix.intervals import target_cdf
from sicmix.pixel import Pixel
from sicmix_plugin.inspector.colours import SourceColours

import pyqtgraph  # isort: skip  # after qgis.PyQt, or it may pick another Qt

# Closer toward the ends, where open water and full cover make the CDF steepest.
_POINTS = (1 - np.cos(np.linspace(0, np.pi, 301))) / 2
_ROW_PIXELS, _AXIS_PIXELS = 20, 46
# As text, because pyqtgraph's legend either covers the curves or cannot wrap.
LEGEND = (
    "<b>━━</b>&nbsp;Predicted &nbsp; <span style='color:gray'>──</span>&nbsp;Members &nbsp; "
    "╍╍&nbsp;Charts'&nbsp;target"
)
_EXACT_WIDTH = 1.2  # percent; an exact label would otherwise be invisible


class DistributionPlot(pyqtgraph.GraphicsLayoutWidget):
    """Items are reused and never removed: QGIS's QVariant converter raises when one loses its
    parent."""

    def __init__(self, colours: SourceColours, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._colours = colours
        self._ink = self.palette().color(QPalette.ColorRole.Text)
        self.setBackground(self.palette().color(QPalette.ColorRole.Base))
        self.setAntialiasing(True)
        self.ci.setSpacing(0)

        self._curves, self._bars = self._panel(0), self._panel(1)
        self._curves.setYRange(0, 100, padding=0.03)
        self._curves.setLabel("left", "Cumulative probability (%)")
        self._curves.getAxis("bottom").setStyle(showValues=False)
        self._bars.setLabel("bottom", "Sea-ice concentration (%)")
        self._bars.getAxis("left").setTicks([[]])
        self._bars.invertY()

        dashed = pyqtgraph.mkPen(_faded(self._ink, 170), width=1.6, style=Qt.PenStyle.DashLine)
        self.members = self._curve(pyqtgraph.mkPen(_faded(self._ink, 70), width=1))
        self.target = self._curve(dashed)
        self.predicted = self._curve(pyqtgraph.mkPen(self._ink, width=2.6))
        self.intervals, self._bands = (
            pyqtgraph.BarGraphItem(x0=[], x1=[], y0=[], y1=[], pen=pyqtgraph.mkPen(None))
            for _ in range(2)
        )
        self._bars.addItem(self.intervals)
        self._curves.addItem(self._bands)
        self._bands.setZValue(-1)
        self._names: list[pyqtgraph.TextItem] = []
        self.show_pixel(Pixel())

    def show_pixel(self, pixel: Pixel) -> None:
        for curve in (self.members, self.target, self.predicted):
            curve.setData([], [])
        if pixel.prediction:
            members = 100 * pixel.prediction.member_cdfs(_POINTS)
            self.predicted.setData(100 * _POINTS, members.mean(0))
            x = np.tile(np.append(100 * _POINTS, np.nan), len(members))
            self.members.setData(x, np.pad(members, ((0, 0), (0, 1))).ravel(), connect="finite")
        if pixel.labels:
            lower, upper = pixel.bounds()
            # Just before each bound too, so that an exact label's step is upright.
            at = np.unique(np.concatenate([[0, 1], lower - 1e-9, lower, upper]))
            self.target.setData(100 * at, 100 * target_cdf(at, lower, upper))
        self._show_intervals(pixel)

    def _show_intervals(self, pixel: Pixel) -> None:
        lower, upper = (100 * bound for bound in pixel.bounds())
        pad = np.where(lower == upper, _EXACT_WIDTH / 2, 0)
        sides = {"x0": lower - pad, "x1": upper + pad}
        colours = [QColor(self._colours[label.source]) for label in pixel.labels]
        rows = np.arange(len(colours))
        self.intervals.setOpts(**sides, y0=rows - 0.3, y1=rows + 0.3, brushes=colours)
        faded = [_faded(colour, 45) for colour in colours]
        self._bands.setOpts(**sides, y0=0 * rows, y1=0 * rows + 100, brushes=faded)

        while len(self._names) < len(rows):
            self._names.append(pyqtgraph.TextItem(color=self._ink))
            self._bars.addItem(self._names[-1])
        for row, name in enumerate(self._names):
            name.setVisible(row < len(rows))
        for row, (name, label) in enumerate(zip(self._names, pixel.labels)):
            on_the_left = lower[row] + upper[row] > 100
            name.setHtml(f"{escape(label.source)} · <b>{escape(label.code)}</b>")
            name.setAnchor((int(on_the_left), 0.5))
            name.setPos(lower[row] if on_the_left else upper[row], row)
        count = max(len(rows), 1)
        self._bars.setYRange(-0.6, count - 0.4, padding=0)
        self._bars.setFixedHeight(_AXIS_PIXELS + _ROW_PIXELS * count)

    def _panel(self, row: int) -> pyqtgraph.PlotItem:
        panel = self.addPlot(row, 0, enableMenu=False)
        panel.setMouseEnabled(False, False)
        panel.hideButtons()
        panel.setXRange(0, 100, padding=0.04)
        panel.getAxis("left").setWidth(_AXIS_PIXELS)
        for side in ("left", "bottom"):
            axis = panel.getAxis(side)
            axis.setPen(_faded(self._ink, 120))
            axis.setTextPen(self._ink)
            axis.setTickSpacing(20, 10)
            axis.setStyle(maxTextLevel=0)
        return panel

    def _curve(self, pen: object) -> pyqtgraph.PlotDataItem:
        return self._curves.plot([], [], pen=pen, antialias=True)


def _faded(colour: QColor, alpha: int) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), alpha)
