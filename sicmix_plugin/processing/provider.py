"""The provider `sicmix`, with its options: the worker's Python, and a Dask scheduler."""

from __future__ import annotations

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from sicmix_plugin import ICON, ROOT
from sicmix_plugin.processing import products
from sicmix_plugin.processing.agreement import Agreement
from sicmix_plugin.processing.algorithm import CommandAlgorithm
from sicmix_plugin.processing.evaluate import Evaluate
from sicmix_plugin.processing.harmonize import HarmonizeCharts
from sicmix_plugin.processing.map import MapIce
from sicmix_plugin.processing.match import MatchArchive
from sicmix_plugin.processing.predict import Predict, PredictAll
from sicmix_plugin.processing.prepare import PrepareScene
from sicmix_plugin.processing.questions import CheckWorker, DescribeFiles, InspectPoint
from sicmix_plugin.processing.simulate import SimulateArchive
from sicmix_plugin.processing.study import Study
from sicmix_plugin.processing.train import TrainEnsemble
from sicmix_plugin.processing.unpack import UnpackCharts
from sicmix_plugin.worker import INTERPRETER_SETTING, SCHEDULER_SETTING

EXAMPLE_MODEL = ROOT / "resources" / "models" / "raw_files_to_map.model3"


class Provider(QgsProcessingProvider):
    @staticmethod
    def new_algorithms() -> list[CommandAlgorithm]:
        return [
            DescribeFiles(),
            UnpackCharts(),
            HarmonizeCharts(),
            PrepareScene(),
            MatchArchive(),
            SimulateArchive(),
            TrainEnsemble(),
            Evaluate(),
            CheckWorker(),
            MapIce(),
            Predict(),
            PredictAll(),
            InspectPoint(),
            products.Exceedance(),
            products.Quantile(),
            products.Classes(),
            products.Modes(),
            products.Edge(),
            products.Draft(),
            products.Review(),
            products.Export(),
            Agreement(),
            Study(),
        ]

    def id(self) -> str:
        return "sicmix"

    def name(self) -> str:
        return "SICMix"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "shp"]

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        for key, label, kind in (
            (INTERPRETER_SETTING, "Python interpreter with PyTorch", Setting.FILE),
            (SCHEDULER_SETTING, "Dask scheduler, as in tcp://HOST:8786", Setting.STRING),
        ):
            ProcessingConfig.addSetting(Setting(self.name(), key, label, "", valuetype=kind))
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        for key in (INTERPRETER_SETTING, SCHEDULER_SETTING):
            ProcessingConfig.removeSetting(key)

    def loadAlgorithms(self) -> None:
        for algorithm in self.new_algorithms():
            self.addAlgorithm(algorithm)
        example = QgsProcessingModelAlgorithm()
        if example.fromFile(str(EXAMPLE_MODEL)):
            self.addAlgorithm(example)
