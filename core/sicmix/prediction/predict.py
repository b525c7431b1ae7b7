"""Predict a scene and store the result."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sicmix.errors import InputError
from sicmix.formats.grid import Grid
from sicmix.formats.manifest import PathLike, write_manifest
from sicmix.formats.prediction import (
    layer_names,
)
from sicmix.methods import METHODS
from sicmix.models.stored import Model
from sicmix.outputs.staging import staged_folder
from sicmix.prediction.tiles import TiledPredictor
from sicmix.prediction.writing import finish_rasters, write_tiles
from sicmix.provenance import provenance
from sicmix.rasters.files import bounded_cache
from sicmix.reporting import QUIET, Reporter
from sicmix.scenes.scene import Scene
from sicmix.settings import PredictSettings


def predict(
    model: PathLike,
    scene: PathLike,
    out: PathLike,
    settings: PredictSettings | None = None,
    *,
    overwrite: bool = False,
    reporter: Reporter = QUIET,
) -> dict[str, Any]:
    """Write the prediction folder `out`, and return a summary of it."""
    settings, trained = settings or PredictSettings(), Model(model)
    with (
        bounded_cache(megabytes=64),
        closing(Scene(scene)) as imaged,
        staged_folder(out, "prediction", overwrite) as folder,
    ):
        predictor = TiledPredictor(trained, imaged, settings)
        if settings.fast:
            predictor.speed_up(reporter)
        manifest = _manifest(trained, imaged, predictor.grid, settings, Path(out))
        manifest["computed"] = predictor.engine.description
        for caution in manifest["cautions"]:
            reporter.warning(caution)

        tiles = predictor.tiles(reporter.part(0, 0.75), "Predicting")
        pixels = (
            write_tiles(folder, tiles, predictor.grid, manifest)
            if all(predictor.grid.whole[2:])
            else 0
        )
        if not pixels:
            raise InputError(
                f"{scene} has no sea pixel with all of {', '.join(trained.inputs.channels)} "
                f"at --step {settings.step}. Check its coverage, or lower the step."
            )
        finish_rasters(folder, reporter.part(0.75, 1))
        write_manifest(folder, "prediction", manifest)
    shown = ("simulated", "grid", "members", "layers", "model", "computed")
    return {"out": str(out), "pixels": pixels, **{key: manifest[key] for key in shown}}


def _manifest(
    model: Model, scene: Scene, grid: Grid, settings: PredictSettings, out: Path
) -> dict[str, Any]:
    try:
        relative = Path(os.path.relpath(scene.path.resolve(), out.resolve())).as_posix()
    except ValueError:  # on another drive
        relative = None
    paths = {"model": str(model.path.absolute()), "scene": str(scene.path.absolute())}
    return {
        "simulated": scene.simulated or model.manifest["simulated"],
        "kind": METHODS[model.method].kind,
        "method": model.method,
        "members": len(model.manifest["members"]),
        "components": model.manifest["components"],
        "time": scene.manifest["time"],
        "grid": asdict(grid),
        "step": settings.step,
        "labels": scene.table.to_json(),
        "layers": layer_names(METHODS[model.method].kind, model.manifest["components"]),
        "model": {
            "name": model.path.resolve().name,
            "id": model.manifest["id"],
            "convention": model.manifest["convention"],
        },
        "scene": {"id": scene.manifest["id"], "path": paths["scene"], "relative_path": relative},
        "cautions": model.cautions_for(scene),
        "provenance": provenance(paths, settings),
    }
