"""This process is QGIS's, so everything that needs the core's libraries runs as a command."""

import json
import sys
from types import SimpleNamespace

import pytest
from qgis.core import QgsApplication, QgsProcessingFeedback, QgsProject

from sicmix_plugin.processing.provider import Provider
from tests.support import TINY_TRAINING, run_sicmix


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.percents = []
        self.progressChanged.connect(self.percents.append)


@pytest.fixture
def log():
    return Log()


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """One simulated scene, with its input files, labels, model and prediction."""
    folder = tmp_path_factory.mktemp("données d'été")
    simulation = ["--out", folder / "archive", "--scenes", 1, "--size", 96, "--pixel-size", 1000]
    (files,) = json.loads(run_sicmix("simulate", *simulation, "--json"))["scenes"]
    paths = {name: folder / name for name in ("scene", "model", "prediction")}
    charts = [f"--chart={chart}" for chart in files["charts"]]
    run_sicmix("prepare", files["sar"], "--amsr2", files["amsr2"], *charts, "--out", paths["scene"])
    run_sicmix(
        "harmonize", *files["charts"], "--like", files["sar"], "--out", folder / "labels.tif"
    )
    run_sicmix("train", paths["scene"], "--out", paths["model"], *TINY_TRAINING)
    run_sicmix("predict", paths["model"], paths["scene"], "--out", paths["prediction"])
    return SimpleNamespace(**files, **paths, labels=folder / "labels.tif")


@pytest.fixture
def provider(qgis_processing):
    provider = Provider()
    QgsApplication.processingRegistry().addProvider(provider)
    yield provider
    QgsApplication.processingRegistry().removeProvider(provider)


@pytest.fixture(autouse=True)
def project(qgis_app):
    yield QgsProject.instance()
    QgsProject.instance().clear()
    assert not {"torch", "rasterio", "pyproj", "scipy"} & set(sys.modules)
