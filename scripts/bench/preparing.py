"""Prepare a full EW scene, beside gdalwarp, which only geocodes."""

from __future__ import annotations

from pathlib import Path

from bench.inputs import FULL, Inputs
from bench.measuring import measure, report


def run(folder: Path) -> None:
    inputs, warped = Inputs.of_size(folder, FULL), folder / "warped.tif"
    warp = "gdalwarp -q -overwrite -tps -multi -r bilinear -t_srs EPSG:3413 -tr 40 40".split()  # noqa: SIM905
    bands = [measure(*warp, band, warped) for band in Path(inputs.product).glob("*/*.tiff")]
    warped.unlink()
    baseline, prepared = sum(band.seconds for band in bands), inputs.prepare()
    report("gdalwarp -tps -multi, two raw bands", f"{baseline:.1f} s")
    report("sicmix prepare, with AMSR2 and four charts", prepared)
    report("ratio", f"{prepared.seconds / baseline:.2f}")
