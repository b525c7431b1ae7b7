import numpy as np
import pytest
import rasterio
from rasterio.warp import Resampling, reproject

import sicmix
from sicmix.formats.grid import Window
from sicmix.formats.scene import Status
from sicmix.rasters.files import transform_of
from sicmix.scenes import resampling
from sicmix.scenes.resampling import at_pixel_size
from sicmix.scenes.scene import Scene
from tests.core.inputs import cells, sar_bands, write_chart, write_raster


@pytest.mark.parametrize(
    ("size", "method"),
    [(320, Resampling.average), (400, Resampling.average), (30, Resampling.bilinear)],
)
def test_it_is_gdals_resampling_of_linear_power(tmp_path, size, method):
    sar = write_raster(tmp_path / "sar.tif", sar_bands(64, 80))
    sicmix.prepare(sar, tmp_path / "scene")
    view = at_pixel_size(Scene(tmp_path / "scene"), size)
    expected = np.empty(view.grid.whole[2:])
    with rasterio.open(sar) as file:
        place = {"src_crs": file.crs, "dst_crs": file.crs, "src_transform": file.transform}
        power = 10 ** (file.read(1) / 10.0)
    reproject(power, expected, dst_transform=transform_of(view.grid), resampling=method, **place)
    (found,) = view.read_channels(view.grid.whole, ["HH"])
    np.testing.assert_allclose(found[:-1, :-1], 10 * np.log10(expected[:-1, :-1]), atol=0.005)


def test_a_coastal_cell_is_sea_with_the_backscatter_and_the_label_of_its_sea(tmp_path):
    hh = np.where(np.arange(16) < 5, -25.0, -3.0) * np.ones((8, 1))
    polygons = [cells(0, 0, 5, 8), cells(5, 0, 16, 8)]
    chart = write_chart(tmp_path / "c.shp", polygons, CT=["13", None], POLY_TYPE=["I", "L"])
    sicmix.prepare(write_raster(tmp_path / "sar.tif", {"HH": hh}), tmp_path / "scene", charts=chart)
    view, row = at_pixel_size(Scene(tmp_path / "scene"), 400), Window(0, 0, 1, 5)
    assert view.read_status(row).tolist() == [
        [*[Status.SEA] * 2, *[Status.LAND] * 2, Status.NO_DATA]
    ]
    np.testing.assert_allclose(
        view.read_channels(row, ["HH"])[0, 0], [-25, -25, -3, -3, np.nan], atol=0.01
    )
    assert view.read_labels(row).tolist() == [[[1, 1, 0, 0, 0]]]


@pytest.mark.parametrize("size", [800, 330])
def test_blocks_leave_no_seam(scenes, monkeypatch, size):
    def read():
        view = at_pixel_size(Scene(scenes[0]), size)
        whole = view.grid.whole
        return (
            view.read_channels(whole, view.channels),
            view.read_status(whole),
            view.read_labels(whole),
        )

    at_once = read()
    monkeypatch.setattr(resampling, "_BLOCK", 37)
    for found, expected in zip(read(), at_once):
        np.testing.assert_allclose(found, expected, atol=1e-3)


def test_too_many_pixels_are_refused(scenes):
    with pytest.raises(sicmix.InputError, match=r"limit is .* larger pixels"):
        at_pixel_size(Scene(scenes[0]), 1)
