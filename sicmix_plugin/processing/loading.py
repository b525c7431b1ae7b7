"""Have Processing add results to the project, named and styled."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProject,
)
from qgis.PyQt.QtCore import QTimer

from sicmix_plugin.map_groups import Entry, marked


class _StyleBeside(QgsProcessingLayerPostProcessorInterface):
    """Processing loads layers without the style that lies beside them."""

    # QGIS would call a collected one as the empty base class.
    waiting: set[_StyleBeside] = set()  # noqa: RUF012

    def __init__(self, entry: Entry | None = None) -> None:
        super().__init__()
        self._entry = entry
        self.waiting.add(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        layer.loadDefaultStyle()
        layer.triggerRepaint()
        if self._entry:  # the layer may not be in the tree yet
            QTimer.singleShot(0, partial(_arrange, layer.id(), self._entry))
        self.waiting.discard(self)


def load_group(
    context: QgsProcessingContext,
    result: dict[str, Any],
    fallback: str,
    entries: Sequence[Entry],
    taken: Collection[str],
) -> None:
    """Load layers of the output folder as a group, the first on top.

    `fallback` names the group of a temporary folder.
    Processing would add to a group whose name is `taken`.
    """
    folder, hints = Path(result["out"]), QgsProcessingUtils.LayerHint
    name = fallback if folder.name == "OUTPUT" else folder.name
    names = (marked(f"{name} {n}" if n > 1 else name, result["simulated"]) for n in count(1))
    group = next(name for name in names if name not in taken)
    for position, entry in enumerate(entries):
        file, hint = (
            str(folder / entry.file),
            hints.Raster if entry.file.endswith(".tif") else hints.Vector,
        )
        details = QgsProcessingContext.LayerDetails(entry.title, context.project(), "", hint)
        details.forceName = True
        details.groupName, details.layerSortKey = group, -position
        context.addLayerToLoadOnCompletion(file, details)
        context.layerToLoadOnCompletionDetails(file).setPostProcessor(_StyleBeside(entry))


def style_output(context: QgsProcessingContext, result: dict[str, Any]) -> None:
    """For an output layer that the user may have asked to open."""
    if context.willLoadLayerOnCompletion(result["out"]):
        details = context.layerToLoadOnCompletionDetails(result["out"])
        details.setPostProcessor(_StyleBeside())
        if result["simulated"]:
            details.name, details.forceName = marked(details.name, True), True


def _arrange(layer_id: str, entry: Entry) -> None:
    if node := QgsProject.instance().layerTreeRoot().findLayer(layer_id):
        entry.arrange(node)
