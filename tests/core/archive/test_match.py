import json
import shutil
import zipfile

import numpy as np
import pyogrio.raw
import pytest
import shapely

import sicmix
from sicmix.formats.catalogue import Catalogue
from sicmix.reporting import Reporter
from sicmix.scenes.scene import Scene
from sicmix.settings import MatchSettings, SimulateSettings
from tests.core.inputs import LEFT, TOP, cells, lonlat, sar_bands, write_chart, write_raster
from tests.core.sensors.ai4arctic_files import write_raw
from tests.core.sensors.products import Frame
from tests.core.sensors.test_radiometers import write_swath
from tests.support import TINY_TRAINING, run_sicmix, western_arctic


class Downloads:
    """Images of 5 × 4 km. A `place` is a number of 100 km steps to the east."""

    def __init__(self, folder):
        self.folder, self.out, self.count = folder / "données 2025", folder / "catalogue", 0
        self.folder.mkdir()

    def image(self, time, place=0, name="s1"):
        self.count += 1
        origin = LEFT + 100_000 * place, TOP
        path = self.folder / f"{name}_{time}.tif"
        return write_raster(path, sar_bands(seed=self.count), origin=origin)

    def chart(self, name, code="46", place=0):
        area = cells(1000 * place - 10, -10, 1000 * place + 60, 50)
        return write_chart(self.folder / f"{name}.gpkg", [area], CT=[code])

    def match(self, *more, reporter=None, overwrite=False, resplit=False, **settings):
        options = {"overwrite": overwrite, "resplit": resplit, "reporter": reporter or Reporter()}
        return sicmix.match([self.folder, *more], self.out, MatchSettings(**settings), **options)

    def codes(self, scene):
        (point,) = sicmix.inspect([self.out / "scenes" / scene], [lonlat(20, 20)])
        return {label["source"]: label["code"] for label in point["labels"]}

    def layer(self):
        description, _, shapes, columns = pyogrio.raw.read(self.out / "catalogue.geojson")
        rows = [dict(zip(description["fields"], row)) for row in zip(*columns)]
        return [row | {"shape": shape} for row, shape in zip(rows, shapely.from_wkb(shapes))]


@pytest.fixture
def downloads(tmp_path):
    return Downloads(tmp_path)


def reasons(result, kind):
    return "\n".join(entry["reason"] for entry in result[kind])


def test_a_native_archive_becomes_a_scored_model_in_three_commands(tmp_path):
    archive, catalogue, model = (tmp_path / name for name in ("archive", "catalogue", "model"))
    run_sicmix("simulate", "--native", "--scenes=10", "--size=64", "--out", archive)
    matched = json.loads(run_sicmix("match", archive, "--out", catalogue, "--json"))
    assert matched["splits"] == {"train": 7, "val": 1, "test": 2, "none": 0}
    assert (matched["problems"], matched["skipped"], matched["simulated"]) == ([], [], True)

    run_sicmix("train", catalogue, "--out", model, "--members=1", *TINY_TRAINING)
    manifest = json.loads((model / "model.json").read_text())
    assert len(manifest["inputs"]["channels"]) == 7
    expected = {
        split: {p.name for p in Catalogue(catalogue).scene_paths(split)}
        for split in manifest["scenes"]
    }
    assert {k: {s["name"] for s in v} for k, v in manifest["scenes"].items()} == expected
    scores = json.loads(run_sicmix("evaluate", model, catalogue / "catalogue.geojson", "--json"))
    assert {row["scene"] for row in scores["scenes"]} == expected["test"]


def test_native_downloads_give_the_scene_that_their_geotiffs_give(tmp_path):
    scenes = []
    for native in (False, True):
        settings = SimulateSettings(scenes=2, size=120, pixel_size=500, native=native)
        sicmix.simulate(tmp_path / f"in-{native}", settings)
        sicmix.match([tmp_path / f"in-{native}"], tmp_path / f"out-{native}")
        scenes.append(list(map(Scene, Catalogue(tmp_path / f"out-{native}").scene_paths())))
    for plain, native in zip(*scenes):
        row, column = native.grid.pixel_at(plain.grid.left + 1, plain.grid.top - 1)
        window = plain.grid.whole._replace(row=row, column=column)
        gaps = plain.read_channels(plain.grid.whole, plain.channels)
        gaps -= native.read_channels(window, plain.channels)
        limits = [0.1, 0.2, 0.01, 2, 2, 3, 3]  # dB, degrees and kelvin
        assert (np.nanmedian(np.abs(gaps), (1, 2)) < limits).all()
        assert native.manifest["pixels"] == plain.manifest["pixels"]


def test_charts_pair_by_place_and_by_their_agencys_window(downloads):
    downloads.image("20250306T080000")
    downloads.chart("ARCTIC250304", "91")  # weekly, 44 hours before
    downloads.chart("202503050800_CapeFarewell_RIC", "20")  # DMI, 24 hours before
    downloads.chart("cis_SGRDAWA_20250306T1800Z_pl_a", "70")
    downloads.chart("cis_SGRDAWA_20250305T1800Z_pl_a", "30")
    downloads.chart("full_250306", "13", place=3)
    downloads.chart("forecast_250306", "13")
    result = downloads.match()
    assert downloads.codes("s1_20250306T080000") == {"NIC": "91", "CIS": "70"}
    assert "forecast" in reasons(result, "skipped")
    (row,) = downloads.layer()
    assert (row["agencies"], row["NIC hours"], row["CIS hours"]) == ("CIS, NIC", -44, 10)
    assert row["shape"].contains(shapely.Point(lonlat(1, 1)))
    assert not row["shape"].contains(shapely.Point(lonlat(-2, 1)))

    downloads.match(validity="DMI=0/30;NIC=48/0")
    assert downloads.codes("s1_20250306T080000") == {"DMI": "20", "CIS": "70"}


def test_a_second_run_does_only_what_is_new(downloads, monkeypatch):
    for day in ("06", "16"):
        downloads.image(f"202503{day}T080000")
        downloads.chart(f"nic_202503{day}")
    assert len(downloads.match()["prepared"]) == 2
    with monkeypatch.context() as closed:
        for reader in ("rasterio.open", "pyogrio.raw.read"):
            closed.setattr(reader, lambda *_, **__: pytest.fail("a file was opened again"))
        assert downloads.match()["prepared"] == []

    downloads.folder = downloads.folder.rename(downloads.folder.with_name("moved"))
    assert downloads.match()["prepared"] == []
    downloads.chart("dmi_20250316T0900", "80")
    downloads.image("20250306T200000")
    assert downloads.match()["prepared"] == ["s1_20250306T200000", "s1_20250316T080000"]
    downloads.chart("dmi_20250316T0900", "90")
    downloads.image("20250306T200000")
    assert downloads.match()["prepared"] == ["s1_20250306T200000", "s1_20250316T080000"]
    assert downloads.codes("s1_20250316T080000") == {"DMI": "90", "NIC": "46"}
    assert len(downloads.layer()) == 3


def test_scenes_outlive_their_downloads(downloads, reporter):
    first, _ = downloads.image("20250306T080000"), downloads.image("20250306T090000")
    chart = downloads.chart("nic_20250306")
    downloads.match()
    first.unlink()
    chart.unlink()
    downloads.chart("dmi_20250306T0900", "80")
    assert downloads.match(reporter=reporter)["scenes"] == 2
    assert downloads.codes("s1_20250306T090000") == {"NIC": "46"}
    assert "nic_20250306.gpkg" in reporter.warnings[0]

    assert downloads.match(overwrite=True)["scenes"] == 1
    assert downloads.codes("s1_20250306T090000") == {"DMI": "80"}
    assert downloads.codes("s1_20250306T080000") == {"NIC": "46"}  # unlisted, but not deleted


def test_bad_files_are_listed_with_their_reasons_and_stop_nothing(downloads):
    folder = downloads.folder
    whole = downloads.image("20250306T080000").read_bytes()
    downloads.chart("nic_20250306")
    downloads.chart("dmi_20250306", "77")
    downloads.chart("undated")
    downloads.chart("noaa_03042025")
    downloads.image("20250606T080000")
    (folder / "cut_20250306T070000.tif").write_bytes(whole[:5000])
    (folder / "S1A_EW.zip").write_bytes(b"PK\x03\x04 and no more")
    (folder / "GW1AM2_202503060700.h5").write_bytes(b"")
    (folder / "notes.txt").write_text("ignored")
    (folder / "._nic_20250306.gpkg").write_text("ignored")
    write_raster(folder / "depth.tif", [np.ones((4, 4))])
    result = downloads.match()
    assert result["prepared"] == ["s1_20250306T080000"]
    assert len(result["problems"]) == 6
    for expected in ("'77' on 1 polygon", "--chart-time", "--date-order", "cut_", "S1A_", "GW1AM2"):
        assert expected in reasons(result, "problems")
    assert len(result["skipped"]) == 2
    assert "nic_20250306.gpkg, is 2204 h away" in reasons(result, "skipped")
    assert Catalogue(downloads.out).manifest["problems"] == result["problems"]


def test_amsr2_is_the_nearest_pass_and_a_scene_does_without(downloads, reporter, tiny):
    for day in ("06", "16"):
        downloads.image(f"202503{day}T080000")
        downloads.chart(f"nic_202503{day}")
    write_swath(downloads.folder / "a.h5", "AMSR2 L1B", hour=1)
    write_swath(downloads.folder / "b.h5", "AMSR2 L1R", hour=9)
    downloads.match(reporter=reporter)
    assert [row["amsr2_coverage"] for row in downloads.layer()] == [1, 0]
    files = Scene(downloads.out / "scenes/s1_20250306T080000").manifest["amsr2"]["files"]
    assert [(file["name"], file["offset_hours"]) for file in files] == [("b.h5", 1)]
    assert "s1_20250316T080000, have no AMSR2" in reporter.warnings[0]


def test_a_few_scenes_without_amsr2_do_not_cost_the_model_its_amsr2(tmp_path, reporter, tiny):
    files = sicmix.simulate(tmp_path / "in", SimulateSettings(scenes=4, size=48))["scenes"]
    shutil.move(files[0]["amsr2"], tmp_path)
    settings = MatchSettings(shares="1,0,0")
    sicmix.match([tmp_path / "in"], tmp_path / "out", settings, reporter=reporter)
    result = sicmix.train([tmp_path / "out"], tmp_path / "m", tiny(members=1), reporter=reporter)
    assert "36.5V" in result["channels"]
    assert any("simulated-001" in text and "left out" in text for text in reporter.warnings)


def test_files_of_one_channel_each_and_copies_are_one_image(downloads):
    for name, values in sar_bands().items():
        write_raster(downloads.folder / f"rcm_20250306T080000_{name}.tif", [values])
    for copy in ("a", "b"):
        (downloads.folder / copy).mkdir()
        shutil.copy(downloads.chart("nic_20250306"), downloads.folder / copy)
    result = downloads.match()
    assert [row["channels"] for row in downloads.layer()] == ["HH, HV, incidence"]
    assert downloads.layer()[0]["charts"] == "nic_20250306.gpkg (+4.0 h)"
    assert result["problems"] == []


def test_an_unknown_agencys_series_is_one_source_and_can_be_named(downloads, reporter):
    for day in ("06", "16"):
        downloads.image(f"202503{day}T080000")
        downloads.chart(f"baltic_2025-03-{day}")
    assert downloads.match(reporter=reporter)["sources"] == {"baltic": 2}
    assert "SOURCE=folder" in reporter.warnings[0]
    assert downloads.match(f"FMI={downloads.folder}")["sources"] == {"FMI": 2}


@pytest.mark.parametrize("centre", [(180, 75), (30, 89.99), (-179.99, -70)])
def test_a_product_on_180_degrees_or_the_pole_is_paired_and_outlined(downloads, centre):
    frame = Frame(*centre)
    product = frame.write(downloads.folder, {"HH": 0.02, "HV": 0.002})
    with zipfile.ZipFile(product.with_suffix(".zip"), "w") as packed:
        for file in product.rglob("*.*"):
            packed.write(file, file.relative_to(downloads.folder))
    cap = shapely.box(-180, np.sign(centre[1]) * 65, 180, np.sign(centre[1]) * 90)
    write_chart(downloads.folder / "nic_20251130.gpkg", [cap], "EPSG:4326", CT=["91"])
    result = downloads.match(pixel_size=200)
    assert "is a copy" in reasons(result, "skipped")
    (row,) = downloads.layer()
    assert row["labelled_share"] == 1
    assert row["shape"].is_valid
    inside, outside = ([frame.lonlat(150, p) for p in pixels] for pixels in ((20, 340), (-60, 420)))
    assert shapely.intersects_xy(row["shape"], inside).all()
    assert not shapely.intersects_xy(row["shape"], outside).any()


def test_real_weekly_charts_pair_with_the_image_of_their_week(tmp_path, reporter):
    first, second = western_arctic()
    settings = SimulateSettings(scenes=2, size=48, pixel_size=2000, native=True)
    sicmix.simulate(tmp_path / "in", settings, over=[second])
    sicmix.match([tmp_path / "in", first.parent], tmp_path / "out", reporter=reporter)
    for record in Catalogue(tmp_path / "out").records:
        assert [chart["name"] for chart in record["charts"]] == [second.name]


def test_a_stopped_run_is_not_trained_on_and_goes_on_where_it_stopped(downloads, tiny):
    class Stopper(Reporter):
        def progress(self, fraction, stage):
            if stage.startswith("Image 2"):
                raise KeyboardInterrupt

    for day in ("06", "16"):
        downloads.image(f"202503{day}T080000")
        downloads.chart(f"nic_202503{day}")
    with pytest.raises(KeyboardInterrupt):
        downloads.match(reporter=Stopper())
    with pytest.raises(sicmix.InputError, match="has not finished"):
        sicmix.train([downloads.out], downloads.out.with_name("model"), tiny())
    assert downloads.match()["prepared"] == ["s1_20250316T080000"]


def test_a_changed_setting_or_a_foreign_folder_is_refused(downloads):
    downloads.image("20250306T080000")
    with pytest.raises(sicmix.InputError, match="no chart of its place and time"):
        downloads.match()
    assert not downloads.out.exists()
    downloads.chart("nic_20250306")
    with pytest.raises(sicmix.InputError, match="no SICMix catalogue"):
        sicmix.match([downloads.folder], downloads.folder)

    downloads.match(pixel_size=200, seed=3)
    with pytest.raises(sicmix.InputError, match=r"with --pixel-size 200.*--overwrite"):
        downloads.match(seed=3)
    with pytest.raises(sicmix.InputError, match=r"with --seed 3.*--resplit"):
        downloads.match(pixel_size=200)
    assert downloads.match(overwrite=True, resplit=True)["prepared"] == ["s1_20250306T080000"]


def test_a_split_edited_in_the_layer_is_obeyed_and_kept(downloads):
    downloads.image("20250306T080000")
    downloads.chart("nic_20250306")
    downloads.match()
    layer = downloads.out / "catalogue.geojson"
    layer.write_text(layer.read_text("utf-8").replace('"train"', '"Test"'), "utf-8")
    assert len(Catalogue(layer).scene_paths("test")) == 1
    downloads.chart("dmi_20250306T0800")
    assert downloads.match()["splits"]["test"] == 1
    layer.write_text(layer.read_text("utf-8").replace('"test"', '"tset"'), "utf-8")
    with pytest.raises(sicmix.InputError, match="'tset'"):
        Catalogue(layer)


def test_describe_shows_what_is_detected(downloads):
    downloads.image("20250306T080000")
    downloads.chart("ARCTIC250304")
    downloads.chart("full_250306", place=30)
    printed = run_sicmix("describe", downloads.folder)
    assert "NIC, 2025-03-04T12:00:00Z (from its name), field CT as sigrid, 1 polygons" in printed
    assert "2025-03-06T08:00:00Z, HH, HV, incidence" in printed
    assert printed.count("covers 100% of s1_20250306T080000.tif") == 1
    write_chart(downloads.folder / "dmi_x.gpkg", [cells(0, 0, 20, 40)], CT=["91"])
    found = {entry.get("source"): entry for entry in sicmix.describe([downloads.folder])["found"]}
    assert list(found["DMI"]["overlap"].values()) == pytest.approx([0.4], abs=0.02)


def test_ai4arctic_scenes_bring_their_own_chart_and_amsr2(downloads):
    write_raw(downloads.folder)
    result = downloads.match(pixel_size=200)
    assert (result["sources"], result["problems"]) == ({"DMI": 1}, [])
    assert downloads.layer()[0]["amsr2_coverage"] == 1
