import json
import shutil

import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsPointXY,
    QgsRasterLayer,
    QgsReferencedPointXY,
    QgsVectorLayer,
)

from sicmix.distributions.mixture import MixtureEnsemble
from sicmix.errors import InputError
from sicmix.formats.labels import Label
from sicmix.pixel import Pixel
from sicmix_plugin.inspector.dock import InspectorDock
from sicmix_plugin.inspector.reader import ProjectReader, transformed
from tests.support import run_sicmix

LONLAT = QgsCoordinateReferenceSystem("EPSG:4326")


@pytest.fixture
def reader(project):
    reader = ProjectReader(project)
    yield reader
    reader.close()


@pytest.fixture
def dock(qtbot):
    dock = InspectorDock()
    qtbot.addWidget(dock)
    return dock


@pytest.fixture(scope="module")
def points(made):
    """In degrees, all over the scene and just beyond it."""
    layer = QgsRasterLayer(str(made.scene / "sar.tif"))
    left, top = layer.extent().xMinimum(), layer.extent().yMaximum()
    offsets = np.arange(-11, 96, 13) * 1000 + 500
    places = [QgsPointXY(left + across, top - down) for across in offsets for down in offsets]
    return [transformed(QgsReferencedPointXY(place, layer.crs()), LONLAT) for place in places]


def read(reader, point):
    return reader.read(QgsReferencedPointXY(QgsPointXY(*point), LONLAT), "centred")


def flattened(value, path=""):
    if not isinstance(value, (dict, list)):
        return {path: value}
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, part in pairs for k, v in flattened(part, f"{path}/{key}").items()}


@pytest.mark.parametrize("kind", ["prediction", "scene", "labels", "charts"])
def test_the_dock_reads_what_the_command_line_reads(made, project, reader, points, kind):
    paths = {
        "prediction": [made.prediction / "u_b.tif"],
        "scene": [made.scene / "sar.tif"],
        "labels": [made.labels],
        "charts": made.charts,
    }[kind]
    for path in reversed(paths):
        project.addMapLayer(
            (QgsVectorLayer if kind == "charts" else QgsRasterLayer)(str(path), "x")
        )
    flags = [word for point in points for word in ("--lonlat", *point)]
    twins = json.loads(run_sicmix("inspect", *paths, *flags, "--json"))
    assert max(len(twin["labels"]) for twin in twins) >= 3
    for twin in twins:
        found = read(reader, (twin.pop("lon"), twin.pop("lat"))).to_json()
        assert flattened(found) == pytest.approx(flattened(twin), rel=1e-4, abs=1e-6)


def test_a_chart_that_the_prediction_holds_counts_once(made, project, reader, points):
    project.addMapLayer(QgsRasterLayer(str(made.prediction / "mean.tif")))
    before = [read(reader, point).labels for point in points]
    project.addMapLayer(QgsVectorLayer(made.charts[0], "nic_renamed"))
    assert [read(reader, point).labels for point in points] == before


def test_a_damaged_prediction_is_an_error_not_a_blank(made, project, reader, points, tmp_path):
    copy = shutil.copytree(made.prediction, tmp_path / "copy")
    (copy / "members.tif").unlink()
    project.addMapLayer(QgsRasterLayer(str(copy / "mean.tif")))
    with pytest.raises(InputError, match=r"members\.tif is missing"):
        read(reader, points[40])


def test_the_plot_draws_the_cdfs_and_a_bar_for_each_source(dock):
    # Beta(2, 1) has the CDF y², and Beta(1, 1) has y.
    ensemble = MixtureEnsemble(np.ones((2, 1)), np.array([[2.0], [1.0]]), np.ones((2, 1)))
    labels = [Label("NIC", "46", 0.4, 0.6), Label("<b>DMI", "81", 0.8, 1.0)]
    dock.show_pixel(Pixel("sea", labels, prediction=ensemble), (-140.5, 74.25))

    x, y = dock.plot.predicted.getData()
    np.testing.assert_allclose(y, 50 * ((x / 100) ** 2 + x / 100), atol=1e-6)
    assert np.interp([30, 50, 70, 90], *dock.plot.target.getData()) == pytest.approx(
        [0, 25, 50, 75]
    )
    bars = dock.plot.intervals.opts
    assert (list(bars["x0"]), list(bars["x1"])) == ([40, 80], [60, 100])
    text = dock.numbers.toPlainText()
    assert all(part in text for part in ("tb 20.0%", "tw 5.8%", "um 8.3%", "<b>DMI", "80–100%"))
    assert "74.250°N 140.500°W" in dock.heading.text()


@pytest.mark.parametrize(
    ("status", "words"), [("land", "Land"), ("no data", "No data"), ("outside", "Outside")]
)
def test_a_pixel_without_values_says_why_and_clears_the_plot(dock, status, words):
    dock.show_pixel(Pixel("sea", [Label("NIC", "92", 1.0, 1.0)]), (0, 80))
    dock.show_pixel(Pixel(status), (0, 80))
    assert words in dock.heading.text()
    assert dock.plot.target.getData()[0] is None
    assert not len(dock.plot.intervals.opts["x0"])
