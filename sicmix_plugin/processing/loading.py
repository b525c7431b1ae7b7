"""Have Processing add results to the project, named and styled."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
)


class _StyleBeside(QgsProcessingLayerPostProcessorInterface):
    """Processing loads layers without the style that lies beside them."""

    # QGIS would call a collected one as the empty base class.
    waiting: set[_StyleBeside] = set()  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__()
        self.waiting.add(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        layer.loadDefaultStyle()
        layer.triggerRepaint()
        self.waiting.discard(self)


def load_group(
    context: QgsProcessingContext, result: dict[str, Any], fallback: str, titles: dict[str, str]
) -> None:
    """Load layers of the output folder as a group, the first on top.

    `fallback` names the group of a temporary folder.
    """
    folder = Path(result["out"])
    for position, (file, title) in enumerate(titles.items()):
        hints = QgsProcessingUtils.LayerHint
        hint = hints.Raster if file.endswith(".tif") else hints.Vector
        details = QgsProcessingContext.LayerDetails(title, context.project(), "", hint)
        details.forceName = True
        details.groupName = _marked(fallback if folder.name == "OUTPUT" else folder.name, result)
        details.layerSortKey = -position
        context.addLayerToLoadOnCompletion(str(folder / file), details)
        context.layerToLoadOnCompletionDetails(str(folder / file)).setPostProcessor(_StyleBeside())


def style_output(context: QgsProcessingContext, result: dict[str, Any]) -> None:
    """For an output layer that the user may have asked to open."""
    if context.willLoadLayerOnCompletion(result["out"]):
        details = context.layerToLoadOnCompletionDetails(result["out"])
        details.setPostProcessor(_StyleBeside())
        if result["simulated"]:
            details.name, details.forceName = _marked(details.name, result), True


def _marked(name: str, result: dict[str, Any]) -> str:
    return f"{name} (simulated)" if result["simulated"] else name
