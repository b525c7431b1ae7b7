"""Files in the documented layouts, whose temperatures are a known plane over the map."""

import json
from datetime import datetime

import h5py
import numpy as np
import pytest
from pyproj import Geod, Transformer

import sicmix
from sicmix.scenes.scene import Scene
from tests.core.inputs import LEFT, TOP, cells, sar_bands, write_chart, write_raster

CHANNELS = {"18.7H": 150, "18.7V": 190, "36.5H": 170, "36.5V": 230}
OFFSETS = {"18.7": (1.08919, 0.3), "36.5": (0.80741, -0.25)}  # across, more than any real one
GEOD = Geod(ellps="WGS84")


def plane(x, y, origin=(LEFT, TOP)):
    """A kilometre out of place costs 0.1 K or more."""
    return 0.15 * (x - origin[0]) / 1000 + 0.1 * (y - origin[1]) / 1000


def write_swath(path, product, hour=6, warmer=0, first_scan=0):
    to_map = Transformer.from_crs(4326, 3413, always_xy=True)
    scan, sample = np.indices((30, 60))
    x = LEFT - 120_000 + 4500 * sample + 1500 * scan
    y = TOP + 140_000 - 10_000 * scan + 20 * (sample - 30) ** 2
    lon, lat = to_map.transform(x, y, direction="INVERSE")
    with h5py.File(path, "w") as file:
        seconds = (datetime(2025, 3, 6, hour) - datetime(1993, 1, 1)).total_seconds() + 10
        file["Scan Time" if "AMSR2" in product else "ScanTimeTAI93"] = np.full(30, seconds)
        for name, level in CHANNELS.items():
            ghz, pol, footprint = name[:4], name[4], "23" if name < "2" else "36"
            at = lon[:, ::2], lat[:, ::2]
            if product.endswith("L1B"):
                azimuth, _, step = GEOD.inv(*at, lon[:, 1::2], lat[:, 1::2])
                *at, back = GEOD.fwd(*at, azimuth, OFFSETS[ghz][0] * step)
                at = GEOD.fwd(*at, back + 90, OFFSETS[ghz][1] * step)[:2]
            counts = np.round(100 * (level + warmer + plane(*to_map.transform(*at))))
            counts[:first_scan] = 65534 if pol == "H" else 65535
            title, place, positions = {
                "AMSR2 L1B": (f"Brightness Temperature ({ghz}GHz,{pol})", None, (lon, lat)),
                "AMSR2 L1R": (
                    f"Brightness Temperature (res{footprint},{ghz}GHz,{pol})",
                    None,
                    (lon, lat),
                ),
                "AMSR3 L1B": (f"Tb_Ch{ghz[:2]}{pol}", f"_P{ghz[:2]}", at),
                "AMSR3 L1R": (f"Tb_FOV{footprint}Ch{ghz[:2]}{pol}_P89o", "_P89o", at),
            }[product]
            file[title] = counts.astype(np.uint16)
            scale = "SCALE FACTOR" if "AMSR2" in product else "scale_factor"
            file[title].attrs[scale] = np.array([0.01], "f4")
            for axis, degrees in zip(("Longitude", "Latitude"), positions):
                key = axis + (place or " of Observation Point for 89A")
                if key not in file:
                    file[key] = np.vstack([degrees[:-1], 0 * degrees[-1:] - 9999]).astype("f4")
        for index in (0, 1):
            text = f"6G--0.03576,18G-{OFFSETS['18.7'][index]},36G-{OFFSETS['36.5'][index]}"
            file.attrs[f"CoRegistrationParameterA{index + 1}"] = np.array([text], "S")
    return path


@pytest.fixture
def sar(tmp_path):
    return write_raster(tmp_path / "s1_20250306T080000.tif", sar_bands(40, 50), 1000)


def errors(folder, origin=(LEFT, TOP)):
    scene = Scene(folder)
    rows, columns = (np.indices((40, 50)) + 0.5) * 1000
    truth = plane(origin[0] + columns, origin[1] - rows, origin)
    levels = np.array(list(CHANNELS.values()))[:, None, None]
    return scene.read_channels(scene.grid.whole, list(CHANNELS)) - levels - truth


@pytest.mark.parametrize("product", ["AMSR2 L1B", "AMSR2 L1R", "AMSR3 L1B", "AMSR3 L1R"])
def test_a_swath_lands_in_place(tmp_path, sar, product):
    swath = write_swath(tmp_path / "swath.h5", product)
    result = sicmix.prepare(sar, tmp_path / "scene", amsr2=[swath])
    assert np.abs(errors(tmp_path / "scene")).max() < 0.02
    assert result["amsr2"]["files"][0]["offset_hours"] == -2


def test_the_nearest_swath_wins_and_others_fill_its_gaps(tmp_path, sar, reporter):
    near = write_swath(tmp_path / "near.h5", "AMSR2 L1R", hour=9, first_scan=16)
    far = write_swath(tmp_path / "far.h5", "AMSR2 L1B", hour=2, warmer=5)
    gappy = sicmix.prepare(sar, tmp_path / "gappy", amsr2=[near], reporter=reporter)
    assert 0.3 < gappy["amsr2"]["coverage"] < 0.7
    assert f"misses {1 - gappy['amsr2']['coverage']:.1%}" in reporter.warnings[0]
    assert np.nanmax(np.abs(errors(tmp_path / "gappy"))) < 0.02

    whole = sicmix.prepare(sar, tmp_path / "whole", amsr2=[far, near])
    assert [file["name"] for file in whole["amsr2"]["files"]] == ["near.h5", "far.h5"]
    warmer = errors(tmp_path / "whole")
    np.testing.assert_allclose([warmer[:, 0] - 5, warmer[:, -1]], 0, atol=0.02)


@pytest.mark.parametrize(
    ("pole", "km", "corner", "shape", "codes"),
    [
        ("N", 12, (-3850e3, 5850e3), (896, 608), (3411, 3413)),
        ("S", 25, (-3950e3, 4350e3), (332, 316), (3412, 3976)),
    ],
)
def test_a_daily_grid_lands_in_place(tmp_path, pole, km, corner, shape, codes):
    rows, columns = (np.indices(shape) + 0.5) * (12_500 if km == 12 else 25_000)
    to_map = Transformer.from_crs(*codes, always_xy=True).transform
    field = np.clip(plane(*to_map(corner[0] + columns, corner[1] - rows)), -50, 50)
    path = tmp_path / f"AMSR_U2_L3_SeaIce{km}km_B04_20250306.he5"
    with h5py.File(path, "w") as file:
        group = file.create_group(f"HDFEOS/GRIDS/{pole}pPolarGrid{km}km/Data Fields")
        for name, level in CHANNELS.items():
            key = f"SI_{km}km_{pole}H_{name[:2]}{name[4]}_DAY"
            group[key] = np.round(10 * (level + field)).astype("i4")
            group[key].attrs.update(scale_factor=0.1, _FillValue=0)
    sar = write_raster(tmp_path / "s1_20250306T080000.tif", sar_bands(), 1000, f"EPSG:{codes[1]}")
    result = sicmix.prepare(sar, tmp_path / "scene", amsr2=[path])
    assert np.abs(errors(tmp_path / "scene")).max() < 0.07
    assert result["amsr2"]["files"][0]["offset_hours"] == 4


def test_a_model_warns_of_another_sensor(tmp_path, sar, tiny, reporter):
    chart = write_chart(tmp_path / "c.shp", [cells(0, 0, 50, 40, 1000)], CT=["46"])
    for sensor in ("AMSR2", "AMSR3"):
        swath = write_swath(tmp_path / f"{sensor}.nc", f"{sensor} L1R")
        sicmix.prepare(sar, tmp_path / sensor, amsr2=[swath], charts=[chart])
    sicmix.train([tmp_path / "AMSR2"], tmp_path / "model", tiny(members=1))
    model = json.loads((tmp_path / "model/model.json").read_text())
    assert model["sensors"]["radiometer"] == ["AMSR2"]

    for sensor, warned in (("AMSR2", False), ("AMSR3", True)):
        out = tmp_path / f"from {sensor}"
        sicmix.predict(tmp_path / "model", tmp_path / sensor, out, reporter=reporter)
        assert any("this scene is from AMSR" in text for text in reporter.warnings) == warned


def test_unusable_files_are_refused(tmp_path, sar):
    swath = write_swath(tmp_path / "swath.h5", "AMSR2 L1B")
    elsewhere = write_raster(tmp_path / "far.tif", sar_bands(), origin=(9e5, 9e5))
    with pytest.raises(sicmix.InputError, match=r"swath\.h5 has no 18\.7H.* over .*far\.tif"):
        sicmix.prepare(elsewhere, tmp_path / "scene", amsr2=[swath])
    with h5py.File(swath, "a") as file:
        del file.attrs["CoRegistrationParameterA2"]
    with pytest.raises(sicmix.InputError, match=r"swath\.h5 has no CoRegistrationParameterA2"):
        sicmix.prepare(sar, tmp_path / "scene", amsr2=[swath])
    swath.write_bytes(swath.read_bytes()[:9000])
    with pytest.raises(sicmix.InputError, match=r"swath\.h5 is cut off"):
        sicmix.prepare(sar, tmp_path / "scene", amsr2=[swath])
