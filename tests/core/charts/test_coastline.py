import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

import sicmix
from sicmix.settings import PrepareSettings
from tests.core.inputs import read_bands, sar_bands, write_raster
from tests.support import shared

SVALBARD = (1_020_000.0, -550_000.0)  # the top left of 200 km round Isfjorden, in EPSG:3413


def land_of(scene):
    return read_bands(scene / "status.tif")["status"] == 2


def test_prepare_masks_it_only_when_asked(tmp_path):
    sar = write_raster(tmp_path / "sar.tif", sar_bands(200, 200), 1000, origin=SVALBARD)
    assert sicmix.prepare(sar, tmp_path / "plain")["pixels"]["land"] == 0
    sicmix.prepare(sar, tmp_path / "masked", PrepareSettings(coastline=True))
    inland, offshore = sicmix.inspect(tmp_path / "masked", [(16.0, 78.0), (12.5, 77.9)])
    assert (inland["status"], offshore["status"]) == ("land", "sea")


def test_it_is_within_a_kilometre_of_a_real_charts_coast(tmp_path):
    chart = shared("data/charts/cis/cis_SGRDREA_20201102T.gpkg")
    off_pond_inlet = (-1_100_000.0, -1_500_000.0)
    sar = write_raster(tmp_path / "sar.tif", sar_bands(800, 800), 250, origin=off_pond_inlet)
    sicmix.prepare(sar, tmp_path / "charted", charts=chart)
    sicmix.prepare(sar, tmp_path / "built-in", PrepareSettings(coastline=True))
    charted, built_in = land_of(tmp_path / "charted"), land_of(tmp_path / "built-in")
    assert 0.2 < charted.mean() < 0.9
    charted_shore = distance_transform_edt(charted) == 1
    to_built_in = distance_transform_edt(distance_transform_edt(built_in) != 1, 250)
    assert np.quantile(to_built_in[charted_shore], 0.9) <= 1000
    assert (charted == built_in).mean() > 0.98


def test_a_lake_is_refused_with_the_remedy(tmp_path):
    superior = (-3_216_000.0, -3_572_000.0)
    sar = write_raster(tmp_path / "sar.tif", sar_bands(), origin=superior)
    with pytest.raises(sicmix.InputError, match="counts lakes as land"):
        sicmix.prepare(sar, tmp_path / "scene", PrepareSettings(coastline=True))
