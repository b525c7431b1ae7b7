from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
)

from sicmix.formats.scene import SAR_FILE
from sicmix.settings import PrepareSettings
from sicmix_plugin.processing.algorithm import CommandAlgorithm
from sicmix_plugin.processing.layer_inputs import chart_arguments, chart_parameters, raster_file
from sicmix_plugin.processing.loading import load_group
from sicmix_plugin.processing.parameters import Values, described


class PrepareScene(CommandAlgorithm):
    """Aligns one SAR image with its AMSR2 data and ice charts, as a scene.

    A scene is what models train on and predict. Charts are needed only for training, and to see
    the agencies' intervals beside a prediction. Land is taken from the charts.

    Without a pixel size, the scene keeps about that of the image. A model works only at the
    pixel size that it was trained at.
    """

    command, title, settings = "prepare", "Prepare scene", PrepareSettings

    def inputs(self) -> list[QgsProcessingParameterDefinition]:
        rasters = Qgis.ProcessingSourceType.Raster
        return [
            described(
                QgsProcessingParameterMultipleLayers("SAR", "SAR image", rasters),
                "A calibrated GeoTIFF with bands described HH, HV and incidence, or one a channel.",
            ),
            described(
                QgsProcessingParameterMultipleLayers("AMSR2", "AMSR2", rasters, optional=True),
                "GeoTIFFs in kelvin, with bands described 18.7H, 18.7V, 36.5H and 36.5V.",
            ),
            *chart_parameters(optional=True),
        ]

    def destination(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFolderDestination("OUTPUT", "Scene")

    def input_arguments(self, values: Values, context: QgsProcessingContext) -> list[str]:
        sar, amsr2 = (self.parameterAsLayerList(values, key, context) for key in ("SAR", "AMSR2"))
        return [
            *map(raster_file, sar),
            *(f"--amsr2={raster_file(layer)}" for layer in amsr2),
            *(f"--chart={chart}" for chart in chart_arguments(self, values, context)),
        ]

    def finish(self, result: dict[str, Any], context: QgsProcessingContext) -> Values:
        load_group(context, result, self.title, {SAR_FILE: f"SAR {result['channels'][0]}"})
        return {}
