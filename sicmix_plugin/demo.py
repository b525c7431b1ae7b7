"""Show a simulated scene with its charts and a prediction. It needs no worker."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsPointXY,
    QgsReferencedPointXY,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas

from sicmix.formats.manifest import read_manifest
from sicmix_plugin import ROOT, map_groups
from sicmix_plugin.charts import chart_of
from sicmix_plugin.inspector.controller import Inspector


def load_demo(canvas: QgsMapCanvas, inspector: Inspector) -> None:
    """From a copy, which a saved project can keep and an update of the plugin can leave open."""
    source = ROOT / "resources" / "demo"
    content = json.loads((source / "demo.json").read_text(encoding="utf-8"))
    folder = Path(QgsApplication.qgisSettingsDirPath(), "sicmix", f"demo-{content['id']}")
    if not folder.exists():
        partial = shutil.copytree(source, folder.with_suffix(".partial"), dirs_exist_ok=True)
        partial.rename(folder)
    charts = sorted(folder.glob("charts/*.gpkg"))
    show(canvas, inspector, folder / "scene", folder / "prediction", charts, content["point"])


def show(
    canvas: QgsMapCanvas,
    inspector: Inspector,
    scene: Path,
    prediction: Path,
    charts: Sequence[Path],
    point: Sequence[float],
) -> None:
    """The edge and the draft chart lie beside the prediction."""
    was_empty = map_groups.is_empty()
    channels = read_manifest(scene, "scene")[1]["channels"]
    map_groups.add_files(
        map_groups.new_group("Scene", True), scene, map_groups.scene_entries(channels)
    )

    entries = map_groups.prediction_entries(read_manifest(prediction, "prediction")[1]["layers"])
    mean = map_groups.add_files(map_groups.new_group("Prediction", True), prediction, entries)
    mean.setOpacity(0.6)

    products = [entry._replace(file=f"edge/{entry.file}") for entry in map_groups.EDGE_ENTRIES]
    products.append(map_groups.Entry("draft.gpkg", "Draft chart", visible=False))
    map_groups.add_files(map_groups.new_group("Products", True), prediction.parent, products)

    layers = [QgsVectorLayer(str(path), path.stem) for path in charts]
    for layer in layers:
        if chart := chart_of(layer, "centred"):
            layer.setName(chart.source)
            map_groups.style_chart(layer, chart.decoder)
    group = map_groups.new_group("Charts", True)
    map_groups.add_charts(group, layers)
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)

    map_groups.zoom_to(canvas, mean, was_empty)
    inspector.activate()
    inspector.inspect(QgsReferencedPointXY(QgsPointXY(*point), mean.crs()))
