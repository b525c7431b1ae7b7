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
_EXACT_WIDTH = 1.2  # percent; an exact label would otherwise be invisible


class DistributionPlot(pyqtgraph.GraphicsLayoutWidget):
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
        self._legend = pyqtgraph.LegendItem(labelTextColor=self._ink, verticalSpacing=-6)
        self._legend.setParentItem(self._curves.getViewBox())
        self.intervals = pyqtgraph.BarGraphItem(x0=[], x1=[], y=[], height=0.6)
        self._bars.addItem(self.intervals)
        self._notes: list[tuple[pyqtgraph.PlotItem, pyqtgraph.GraphicsObject]] = []
        self.show_pixel(Pixel())

    def show_pixel(self, pixel: Pixel) -> None:
        for curve in (self.members, self.target, self.predicted):
            curve.setData([], [])
        self._legend.clear()
        middle = []  # how high each curve is at half cover

        if pixel.prediction:
            members = 100 * pixel.prediction.member_cdfs(_POINTS)
            self.predicted.setData(100 * _POINTS, members.mean(0))
            self._legend.addItem(self.predicted, "Predicted")
            middle.append(members[:, len(_POINTS) // 2].mean())
            if len(members) > 1:
                x = np.tile(np.append(100 * _POINTS, np.nan), len(members))
                y = np.pad(members, ((0, 0), (0, 1))).ravel()
                self.members.setData(x, y, connect="finite")
                self._legend.addItem(self.members, "Members")
        if pixel.labels:
            lower, upper = pixel.bounds()
            # Just before each bound too, so that an exact label's step is upright.
            at = np.unique(np.concatenate([[0, 1], lower - 1e-9, lower, upper]))
            self.target.setData(100 * at, 100 * target_cdf(at, lower, upper))
            self._legend.addItem(self.target, "Target (charts)")
            middle.append(100 * target_cdf([0.5], lower, upper)[0])

        corner = (1, 1) if middle and np.mean(middle) > 50 else (0, 0)  # the empty one
        self._legend.anchor(corner, corner, offset=(-6, -6) if corner[0] else (6, 6))
        self._show_intervals(pixel)

    def _show_intervals(self, pixel: Pixel) -> None:
        while self._notes:
            panel, item = self._notes.pop()
            panel.removeItem(item)
        lower, upper = (100 * bound for bound in pixel.bounds())
        pad = np.where(lower == upper, _EXACT_WIDTH / 2, 0)
        colours = [QColor(self._colours[label.source]) for label in pixel.labels]
        rows = np.arange(len(colours))
        self.intervals.setOpts(
            x0=lower - pad, x1=upper + pad, y=rows, brushes=colours, pen=pyqtgraph.mkPen(None)
        )
        for row, label, colour in zip(rows, pixel.labels, colours):
            left = lower[row] + upper[row] > 100
            text = f"<span style='color:{self._ink.name()}'>{escape(label.source)} "
            name = pyqtgraph.TextItem(
                html=f"{text}<b>{escape(label.code)}</b></span>", anchor=(left, 0.5)
            )
            name.setPos(lower[row] if left else upper[row], row)
            band = pyqtgraph.BarGraphItem(
                x0=[lower[row] - pad[row]],
                x1=[upper[row] + pad[row]],
                y0=[0],
                y1=[100],
                brush=_faded(colour, 45),
                pen=pyqtgraph.mkPen(None),
            )
            band.setZValue(-1)
            for panel, item in ((self._bars, name), (self._curves, band)):
                panel.addItem(item)
                self._notes.append((panel, item))
        count = max(len(colours), 1)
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
