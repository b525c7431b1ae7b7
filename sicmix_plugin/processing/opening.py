"""Open an algorithm's dialog, with what the project suggests filled in."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDialog

from sicmix.formats.manifest import stored_kind
from sicmix_plugin.layers import layer_file

_FROM_THE_MAP = {"SCENE": "scene", "CATALOGUE": "catalogue", "PREDICTION": "prediction"}
_open: list[QDialog] = []  # Python would collect a dialog's half of it


def open_algorithm(command: str, values: dict[str, Any] | None = None) -> QDialog:
    import processing  # not there yet when the plugin loads under qgis_process

    files = (layer_file(layer) for layer in QgsProject.instance().layerTreeRoot().layerOrder())
    folders = {stored_kind(file.parent): str(file.parent) for file in reversed(list(files)) if file}
    suggested = {key: folders[kind] for key, kind in _FROM_THE_MAP.items() if kind in folders}
    dialog = processing.createAlgorithmDialog(f"sicmix:{command}", suggested | (values or {}))
    dialog.setWindowModality(Qt.WindowModality.NonModal)
    dialog.show()
    _open.append(dialog)
    dialog.destroyed.connect(lambda: _open.remove(dialog))
    return dialog
