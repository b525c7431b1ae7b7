"""Align SAR, AMSR2 and charts into a scene."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from sicmix.charts.drawing import ChartStack
from sicmix.charts.reading import read_charts
from sicmix.errors import InputError
from sicmix.formats.grid import Grid
from sicmix.formats.manifest import PathLike, write_manifest
from sicmix.formats.scene import AMSR2_CHANNELS, coarse_grid
from sicmix.formats.staging import staged_folder
from sicmix.provenance import provenance, time_text
from sicmix.rasters.files import bounded_cache
from sicmix.reporting import QUIET, Reporter
from sicmix.scenes.writing import SceneContent, write_rasters
from sicmix.sensors.amsr2_geotiff import read_amsr2_geotiff
from sicmix.sensors.sar_geotiff import SarGeoTiff
from sicmix.settings import PrepareSettings

_AMSR2_CELL_METRES = 2000  # well below its smallest footprint, 7 × 12 km


def prepare(
    sar: PathLike | Sequence[PathLike],
    out: PathLike,
    settings: PrepareSettings | None = None,
    *,
    charts: Sequence[PathLike] = (),
    amsr2: Sequence[PathLike] = (),
    overwrite: bool = False,
    reporter: Reporter = QUIET,
) -> dict[str, Any]:
    """Write the scene folder `out`, and return a summary of it.

    `sar` is one image, in one file or several. A chart is a path or `SOURCE=path`.
    """
    settings = settings or PrepareSettings()
    paths = [Path(sar)] if isinstance(sar, (str, os.PathLike)) else [Path(path) for path in sar]
    with (
        bounded_cache(),
        staged_folder(out, "scene", overwrite) as folder,
        closing(SarGeoTiff(paths, settings.units)) as image,
    ):
        reporter.progress(0, "Reading inputs")
        grid = image.grid(settings)
        read = read_charts(charts, settings, reporter)
        stack = ChartStack(read, grid, settings.convention, image.time)
        stack.check_overlap(str(paths[0]), reporter)
        factor = max(1, round(_AMSR2_CELL_METRES / grid.pixel_size))
        kelvin, amsr2_simulated = _merged_amsr2(amsr2, coarse_grid(grid, factor), reporter)

        content = SceneContent(
            grid=grid,
            sar_channels=image.channels,
            read_sar=lambda window: image.read(grid.part(window)),
            table=stack.table,
            draw_labels=stack.draw,
            amsr2=kelvin,
            amsr2_factor=factor,
            simulated=image.simulated or amsr2_simulated or any(c.simulated for c in read),
        )
        manifest = write_rasters(folder, content, reporter)
        inputs = {
            "sar": [str(path.absolute()) for path in paths],
            "amsr2": [str(Path(path).absolute()) for path in amsr2],
            "charts": [str(chart.path.absolute()) for chart in read],
        }
        _check_coverage(manifest, inputs, reporter)
        manifest["time"] = time_text(image.time)
        manifest["amsr2"] = {"factor": factor, "sensor": "AMSR2"} if amsr2 else None
        write_manifest(folder, "scene", {**manifest, "provenance": provenance(inputs, settings)})

    shown = ("simulated", "time", "grid", "channels", "pixels")
    return {
        "out": str(out),
        "sources": list(stack.table.sources),
        **{k: manifest[k] for k in shown},
    }


def _merged_amsr2(
    paths: Sequence[PathLike], grid: Grid, reporter: Reporter
) -> tuple[np.ndarray | None, bool]:
    """Later files fill the gaps of earlier ones."""
    merged, simulated = None, False
    for path in paths:
        kelvin, made_up = read_amsr2_geotiff(Path(path), grid, reporter)
        merged = kelvin if merged is None else np.where(np.isnan(merged), kelvin, merged)
        simulated |= made_up
    return merged, simulated


def _check_coverage(
    manifest: dict[str, Any], inputs: dict[str, list[str]], reporter: Reporter
) -> None:
    sar, pixels = inputs["sar"][0], manifest["pixels"]
    if not pixels["sea"]:
        cause = "is all land" if pixels["land"] else "has no pixel that is valid in every band"
        raise InputError(f"{sar} {cause}. Give an image of the sea.")
    if inputs["charts"] and not pixels["labelled"]:
        raise InputError(
            f"No label of {', '.join(inputs['charts'])} lies on the imaged sea of {sar}. "
            "Give charts of the same area."
        )
    if inputs["amsr2"]:
        counts = {name: manifest["statistics"][name]["count"] for name in AMSR2_CHANNELS}
        if absent := [name for name, count in counts.items() if not count]:
            raise InputError(
                f"{', '.join(inputs['amsr2'])} has no {', '.join(absent)} over {sar}. "
                "Give AMSR2 files that cover the image in all four channels."
            )
        if (covered := min(counts.values()) / pixels["sea"]) < 1:
            reporter.warning(
                f"AMSR2 misses {max(1 - covered, 0.001):.1%} of the sea in {sar}. A model that "
                "uses it predicts nothing there; more AMSR2 files would fill the gap."
            )
