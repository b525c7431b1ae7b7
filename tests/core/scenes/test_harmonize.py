import numpy as np
import pytest

import sicmix
from sicmix.settings import HarmonizeSettings
from tests.core.inputs import cells, lonlat, read_bands, sar_bands, write_chart, write_raster
from tests.support import western_arctic

NAN = np.nan


@pytest.fixture
def charts(tmp_path):
    first = write_chart(tmp_path / "a.shp", [cells(0, 0, 2, 1)], CT=["46"])
    second = write_chart(tmp_path / "b.shp", [cells(1, 0, 3, 1)], CT=["40"])
    return [f"NIC={first}", f"DMI={second}"]


def test_the_bands_hold_percent_and_leave_undefined_values_empty(tmp_path, charts):
    like = write_raster(tmp_path / "like.tif", sar_bands(1, 4))
    settings = HarmonizeSettings(convention="upper", distribution=True)
    sicmix.harmonize(charts, tmp_path / "out.tif", settings, like=like)
    expected = {
        "consensus": [50, 42.5, 35, NAN],
        "t_w": np.sqrt([400 / 12, 250 / 12, 100 / 12, NAN]),
        "t_b": [NAN, 7.5, NAN, NAN],
        "d_src": [NAN, 15, NAN, NAN],
        "sources": [1, 2, 1, 0],
        "NIC lower": [40, 40, NAN, NAN],
        "DMI upper": [NAN, 40, 40, NAN],
        "mass at 40": [25, 37.5, 50, NAN],
    }
    bands = read_bands(tmp_path / "out.tif")
    for name, values in expected.items():
        np.testing.assert_allclose(bands[name], [values], rtol=1e-6, err_msg=name)


def test_the_raster_alone_remembers_codes_convention_and_bins(tmp_path, charts):
    settings = HarmonizeSettings(pixel_size=100, convention="upper", bins=11)
    sicmix.harmonize(charts, tmp_path / "out.tif", settings)
    (tmp_path / "elsewhere").mkdir()
    moved = (tmp_path / "out.tif").rename(tmp_path / "elsewhere" / "moved.tif")
    (point,) = sicmix.inspect([moved], [lonlat(1, 0)])
    labels = [(e["source"], e["code"], e["lower"], e["upper"]) for e in point["labels"]]
    assert labels == [("NIC", "46", 0.4, 0.6), ("DMI", "40", 0.3, 0.4)]
    assert point["d_src"] == pytest.approx(0.149, abs=5e-4)


def test_the_western_arctic_charts_give_the_figures_of_a_polygon_overlay(tmp_path):
    charts = [f"{name}={path}" for name, path in zip("AB", western_arctic())]
    result = sicmix.harmonize(charts, tmp_path / "out.tif", HarmonizeSettings(pixel_size=2000))
    overlay = {
        "area_km2": 1_657_002,
        "differ_share": 0.476,
        "mean_w1": 0.1179,
        "between_share": 0.952,
    }
    assert result["shared"] == pytest.approx(overlay, rel=0.01)
    bands = read_bands(tmp_path / "out.tif")
    assert np.nanmean(bands["d_src"]) == pytest.approx(11.79, rel=0.01)
    assert 4 * (bands["sources"] == 2).sum() == pytest.approx(1_657_002, rel=0.01)


def test_a_grid_that_would_fill_the_disk_is_refused(tmp_path):
    chart = write_chart(tmp_path / "a.shp", [cells(0, 0, 5000, 5000)], CT=["46"])
    with pytest.raises(sicmix.InputError, match="larger --pixel-size"):
        sicmix.harmonize([chart], tmp_path / "out.tif", HarmonizeSettings(pixel_size=4))
    assert not list(tmp_path.glob("out*"))
