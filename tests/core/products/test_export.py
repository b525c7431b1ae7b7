import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import rasterio

import sicmix
from tests.core.inputs import read_bands


def test_the_netcdf_passes_the_ioos_checker_and_lies_where_the_prediction_does(
    prediction, tmp_path
):
    out, report = tmp_path / "ice.nc", tmp_path / "report.json"
    sicmix.export(prediction, out)
    checker = Path(sys.executable).with_name("compliance-checker")
    options = ["--test=cf:1.8", "--criteria=strict", "--format=json", f"--output={report}"]
    status = subprocess.run([checker, *options, out]).returncode
    checks = json.loads(report.read_text())["cf:1.8"]["all_priorities"]
    failed = [check for check in checks if check["value"][0] < check["value"][1]]
    assert (failed, status, len(checks) > 10) == ([], 0, True)

    for variable, name in (("ice_conc", "mean"), ("agency_uncertainty", "u_b")):
        with (
            rasterio.open(f"netcdf:{out}:{variable}") as ours,
            rasterio.open(prediction / "mean.tif") as tif,
        ):
            assert (ours.bounds, ours.crs) == (tif.bounds, tif.crs)
            values = ours.read(1, masked=True).filled(np.nan)
            tags = ours.tags(1)
        np.testing.assert_array_equal(values, read_bands(prediction / f"{name}.tif")[name])
        assert name != "mean" or "status_flag" in tags["ancillary_variables"]
