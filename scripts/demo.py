"""`make demo`: from a simulated archive to a clicked pixel in QGIS."""

from __future__ import annotations

import argparse
import hashlib
import json
import shutil
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

import sicmix
from plugin_folder import ROOT
from qgis_window import has_display, run_in_qgis
from sicmix.cli import summaries
from sicmix.cli.output import TerminalOutput
from sicmix.formats.grid import Grid
from sicmix.rasters.files import open_geotiff, read_values
from sicmix.reporting import SILENT
from sicmix.settings import EdgeSettings, PredictSettings, SimulateSettings

TRAINING, VALIDATION, HELD_OUT = slice(0, 10), slice(10, 12), slice(12, 16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "demo", help="where the files go")
    parser.add_argument("--screenshot", type=Path, help="save the whole window there, and close it")
    parser.add_argument("--pack", action="store_true", help="renew the plugin's own demo too")
    options = parser.parse_args()
    folder = options.folder.resolve()

    with closing(TerminalOutput()) as terminal:
        shown = build(folder, terminal)
    if options.pack:
        pack(folder, shown, ROOT / "resources" / "demo")
    unattended = bool(options.screenshot) or not has_display()
    if not unattended:
        print("Opening QGIS. Click the map to inspect a pixel.", flush=True)
    run_in_qgis(
        ROOT / "scripts" / "demo_window.py", folder / "qgis", unattended, folder=folder, **shown
    )
    print(f"QGIS project:  {folder / 'demo.qgz'}")
    print(f"The inspector: {folder / 'inspector.png'}")
    print(f"The window:    {folder / 'window.png'}")
    if options.screenshot:
        shutil.copy(folder / "window.png", options.screenshot)


def build(folder: Path, terminal: TerminalOutput) -> dict[str, Any]:
    """Run the whole chain, and return what the window should show.

    The simulation is seeded, so a second run makes the same scenes and finds its model trained.
    """
    common: dict[str, Any] = {"overwrite": True, "reporter": terminal}

    def announce(step: str) -> None:
        terminal.close()
        print(step, flush=True)

    announce("1/5 Simulating an archive")
    settings = SimulateSettings(scenes=HELD_OUT.stop)
    inputs = sicmix.simulate(folder / "archive", settings, **common)["scenes"]
    shown = inputs[HELD_OUT][0]

    announce("2/5 Harmonizing the charts and preparing the scenes")
    labels = sicmix.harmonize(shown["charts"], folder / "labels.tif", like=shown["sar"], **common)
    scenes = [folder / "scenes" / files["name"] for files in inputs]
    for files, scene in zip(inputs, scenes):
        sicmix.prepare(
            files["sar"], scene, charts=files["charts"], amsr2=[files["amsr2"]], **common
        )
    announce(summaries.harmonize(labels).partition("\n")[0])

    announce("3/5 Training three members, unless they are there from an earlier run")
    model = sicmix.train(
        scenes[TRAINING], folder / "model", validation=scenes[VALIDATION], resume=True, **common
    )
    announce(summaries.train(model))

    announce("4/5 Predicting and scoring the held-out scenes")
    prediction = folder / "prediction"
    grid = sicmix.predict(folder / "model", scenes[HELD_OUT][0], prediction, **common)["grid"]
    _products(folder)
    point = _telling_point(folder / "labels.tif", prediction, Grid.from_json(grid))
    scores = sicmix.evaluate(folder / "model", scenes[HELD_OUT], folder / "scores", **common)
    scores = scores["overall"]
    announce(
        f"Simulated, {len(scenes[HELD_OUT])} held-out scenes, in tenths:\n"
        f"  MAE {10 * scores['mae']:.2f}; the best constant's {10 * scores['constant_mae']:.2f}\n"
        f"  u_b {10 * scores['u_b_disagreeing']:.2f} where the agencies disagree, "
        f"{10 * scores['u_b_agreeing']:.2f} where they agree; "
        f"rank correlation with t_b {scores['rho_u_b_t_b']:.2f}"
    )
    announce("5/5 Starting QGIS")
    return {
        "scene": scenes[HELD_OUT][0],
        "prediction": prediction,
        "charts": shown["charts"],
        "point": point,
    }


def pack(folder: Path, shown: dict[str, Any], target: Path) -> None:
    """A small copy for the plugin's menu, which names no path of this computer."""
    shutil.rmtree(target, ignore_errors=True)
    scene = shutil.copytree(shown["scene"], target / "scene")
    sicmix.predict(
        folder / "model", scene, target / "prediction", PredictSettings(step=2), reporter=SILENT
    )
    _products(target)
    sicmix.unpack(shown["charts"], target / "charts")
    (target / "charts" / "charts.json").unlink()
    for file in target.glob("*/*.json"):
        content = json.loads(file.read_text(encoding="utf-8"))
        content["provenance"]["inputs"] = {}
        content.get("scene", {}).update(path=None)
        for chart in content.get("charts", ()):
            chart["path"] = Path(chart["path"]).name
        file.write_text(json.dumps(content, ensure_ascii=False) + "\n", encoding="utf-8")
    identity = hashlib.sha256((target / "prediction" / "prediction.json").read_bytes())
    content = {"id": identity.hexdigest()[:8], "point": shown["point"]}
    (target / "demo.json").write_text(json.dumps(content) + "\n", encoding="utf-8")


def _products(folder: Path) -> None:
    quietly: dict[str, Any] = {"overwrite": True, "reporter": SILENT}
    sicmix.edge(folder / "prediction", folder / "edge", EdgeSettings(cell_size=1000), **quietly)
    sicmix.draft(folder / "prediction", folder / "draft.gpkg", **quietly)


def _telling_point(labels: Path, prediction: Path, grid: Grid) -> tuple[float, float]:
    """A predicted pixel near the middle, with the most sources and a marked disagreement."""
    with open_geotiff(labels) as file:
        bands = dict(zip(file.descriptions, read_values(file, grid.whole)))
    with open_geotiff(prediction / "mean.tif") as file:
        predicted = np.isfinite(read_values(file, grid.whole)[0])
    rows, columns = np.indices(predicted.shape)
    off_centre = np.hypot(rows - grid.height / 2, columns - grid.width / 2) / grid.width
    merit = 10 * bands["sources"] - np.abs(bands["t_b"] - 15) - 10 * off_centre
    best = np.nanargmax(np.where(predicted, merit, np.nan))
    return (
        grid.left + (float(columns.flat[best]) + 0.5) * grid.pixel_size,
        grid.top - (float(rows.flat[best]) + 0.5) * grid.pixel_size,
    )


if __name__ == "__main__":
    try:
        main()
    except sicmix.InputError as error:
        raise SystemExit(f"error: {error}\nDelete the demo's folder to start afresh.") from None
