from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
)

from sicmix.settings import TrainSettings
from sicmix_plugin.processing.algorithm import CommandAlgorithm
from sicmix_plugin.processing.parameters import Values, described


class TrainEnsemble(CommandAlgorithm):
    """Trains an ensemble of U-Nets on prepared scenes and their agencies' intervals.

    Name a scene by its folder or by any file in it, such as scene.json. A folder of scenes
    stands for all of them.

    Each member keeps the epoch with the lowest error on the validation scenes. A cancelled run
    leaves its checkpoints beside the model: run it again with Resume ticked.
    """

    command, title, settings = "train", "Train ensemble", TrainSettings

    def inputs(self) -> list[QgsProcessingParameterDefinition]:
        files, several = Qgis.ProcessingSourceType.File, QgsProcessingParameterMultipleLayers
        return [
            described(several("SCENES", "Training scenes", files), "Scenes with charts."),
            described(
                several("VALIDATION", "Validation scenes", files, optional=True),
                "Scenes that are not trained on, and pick each member's best epoch.",
            ),
            described(
                QgsProcessingParameterBoolean("RESUME", "Resume a stopped run", False),
                "Go on from the last checkpoint. The scenes and settings must be the same.",
            ),
        ]

    def destination(self) -> QgsProcessingParameterDefinition:
        self.addOutput(QgsProcessingOutputNumber("VALIDATION_MAE", "Validation MAE (tenths)"))
        return QgsProcessingParameterFolderDestination("OUTPUT", "Model")

    def input_arguments(self, values: Values, context: QgsProcessingContext) -> list[str]:
        scenes, validation = (
            filter(None, self.parameterAsFileList(values, key, context))  # left open, it is [""]
            for key in ("SCENES", "VALIDATION")
        )
        return [
            *scenes,
            *(f"--val={path}" for path in validation),
            *(["--resume"] if self.parameterAsBoolean(values, "RESUME", context) else []),
        ]

    def finish(self, result: dict[str, Any], context: QgsProcessingContext) -> Values:
        return {"VALIDATION_MAE": result["val_mae"] and 10 * result["val_mae"]}
