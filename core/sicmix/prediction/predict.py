"""Predict a scene and store the result."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sicmix.distributions.dominance import dominant
from sicmix.errors import InputError
from sicmix.formats import styles
from sicmix.formats.grid import Grid
from sicmix.formats.labels import LABELS_FILE
from sicmix.formats.manifest import PathLike, write_manifest
from sicmix.formats.packing import NO_DATA, pack
from sicmix.formats.prediction import (
    DOMINANT,
    LAYER_TITLES,
    MEMBERS_FILE,
    layer_names,
    member_bands,
    to_bands,
)
from sicmix.formats.scene import STATUS_FILE, Status
from sicmix.formats.staging import staged_folder
from sicmix.methods import METHODS
from sicmix.models.stored import Model
from sicmix.prediction.tiles import Tile, TiledPredictor
from sicmix.provenance import provenance
from sicmix.rasters.files import bounded_cache, convert_to_cog, create_geotiff, write_window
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
        bounded_cache(),
        closing(Scene(scene)) as imaged,
        staged_folder(out, "prediction", overwrite) as folder,
    ):
        predictor = TiledPredictor(trained, imaged, settings)
        manifest = _manifest(trained, imaged, predictor.grid, settings, Path(out))
        for caution in manifest["cautions"]:
            reporter.warning(caution)

        tiles = map(predictor.predict, reporter.track(predictor.windows, "Predicting", 0, 0.85))
        pixels = _write_tiles(folder, tiles, predictor.grid, manifest) if predictor.windows else 0
        if not pixels:
            raise InputError(
                f"{scene} has no sea pixel with all of {', '.join(trained.inputs.channels)} "
                f"at --step {settings.step}. Check its coverage, or lower the step."
            )
        for file in reporter.track(sorted(folder.glob("*.tif")), "Compressing", 0.85, 1.0):
            _finish(file)
        write_manifest(folder, "prediction", manifest)
    shown = ("simulated", "grid", "members", "layers", "model")
    return {"out": str(out), "pixels": pixels, **{key: manifest[key] for key in shown}}


def _write_tiles(folder: Path, tiles: Iterable[Tile], grid: Grid, manifest: dict[str, Any]) -> int:
    """Returns the number of pixels predicted."""
    packings = member_bands(manifest["kind"], manifest["members"], manifest["components"])
    sources, pixels = manifest["labels"]["sources"], 0
    with ExitStack() as files:

        def create(name: str, bands: Any, dtype: str = "uint16") -> Any:
            file = create_geotiff(folder / name, grid, bands, dtype, manifest["simulated"])
            return files.enter_context(file)

        layers = {
            name: create(f"{name}.tif", [name], "uint8" if name == DOMINANT else "float32")
            for name in manifest["layers"]
        }
        members, status = create(MEMBERS_FILE, packings), create(STATUS_FILE, ["status"], "uint8")
        labels = create(LABELS_FILE, sources) if sources else None

        for tile in tiles:
            write_window(status, tile.window, tile.status)
            if labels:
                write_window(labels, tile.window, tile.labels)
            if tile.ensemble is None:
                continue
            sea = tile.status == Status.SEA
            pixels += int(sea.sum())
            summary = tile.ensemble.decompose().summary()
            if DOMINANT in layers:
                write_window(layers[DOMINANT], tile.window, _spread(dominant(summary), sea, 0))
            for name, values in summary.items():
                write_window(layers[name], tile.window, _spread(100 * values, sea, np.nan))
            packed = pack(to_bands(tile.ensemble), list(packings.values()))
            write_window(members, tile.window, _spread(packed, sea, NO_DATA))
    return pixels


def _spread(values: np.ndarray, sea: np.ndarray, fill: float) -> np.ndarray:
    """[..., P] to [..., H, W]."""
    planes = np.full((*values.shape[:-1], *sea.shape), fill, values.dtype)
    planes[..., sea] = values
    return planes


def _finish(file: Path) -> None:
    if file.stem in LAYER_TITLES:
        convert_to_cog(file, "average")
        styles.write_style(
            file, styles.CONCENTRATION if file.stem == "mean" else styles.UNCERTAINTY
        )
    elif file.name == STATUS_FILE or file.stem == DOMINANT:
        convert_to_cog(file, "nearest")
        styles.write_style(file, styles.DOMINANCE if file.stem == DOMINANT else styles.STATUS)
    else:
        convert_to_cog(file, None)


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
