import json
from pathlib import Path

import numpy as np
import pyogrio
import pytest

import sicmix
from sicmix.settings import SimulateSettings
from tests.core.inputs import cells, read_bands, write_chart


@pytest.fixture(scope="module")
def pixels(archive, tmp_path_factory):
    """Truth, SAR and harmonized charts, over all scenes."""
    gathered = []
    for files in archive:
        out = tmp_path_factory.mktemp("labels") / "labels.tif"
        sicmix.harmonize(files["charts"], out, like=files["sar"])
        gathered.append(read_bands(out) | read_bands(files["sar"]) | read_bands(files["truth"]))
    return {name: np.concatenate([g[name].ravel() for g in gathered]) for name in gathered[0]}


def test_agencies_follow_the_truth_and_disagree_most_near_the_edge(pixels):
    truth, distance = pixels["concentration"], pixels["d_src"]
    edge = np.nanmean(distance[(truth > 15) & (truth < 85)])
    assert np.nanmean(np.abs(pixels["consensus"] - truth)) < 10
    assert edge > 2 * np.nanmean(distance[(truth == 0) | (truth == 100)])


def test_agencies_differ_in_coverage_vocabulary_and_crs(pixels, archive):
    assert set(pixels["sources"]) >= {1, 2, 3, 4}
    charts = archive[0]["charts"]
    assert len({pyogrio.read_info(chart)["crs"] for chart in charts}) == 4
    widths = {
        name: pixels[f"{name} upper"] - pixels[f"{name} lower"] for name in ("SIM-A", "SIM-B")
    }
    assert (np.nanmax(widths["SIM-A"]), np.nanmax(widths["SIM-B"])) == pytest.approx((20, 10))


def test_water_can_be_as_bright_as_ice_and_darkens_with_incidence(pixels):
    seen = np.isfinite(pixels["HH"])
    water, ice = (seen & (pixels["concentration"] == value) for value in (0, 100))
    assert np.quantile(pixels["HH"][water], 0.9) > np.median(pixels["HH"][ice])
    assert np.polyfit(pixels["incidence"][water], pixels["HH"][water], 1)[0] < -0.2
    assert np.isnan(pixels["concentration"]).any(), "there should be land"


def test_the_same_seed_gives_the_same_archive(tmp_path):
    def made(name, seed):
        settings = SimulateSettings(scenes=1, size=48, seed=seed)
        return Path(sicmix.simulate(tmp_path / name, settings)["scenes"][0]["sar"]).read_bytes()

    assert made("a", 3) == made("b", 3) != made("c", 4)


def test_the_mark_travels_to_scenes_models_and_predictions(scenes, model, prediction):
    for file in (scenes[0] / "scene.json", model / "model.json", prediction / "prediction.json"):
        assert json.loads(file.read_text(encoding="utf-8"))["simulated"] is True


def test_sar_laid_over_a_chart_has_its_truth_inside_the_charts_intervals(tmp_path):
    polygons = [cells(0, 0, 300, 600), cells(300, 0, 600, 600)]
    chart = write_chart(tmp_path / "c.shp", polygons, CT=["13", "81"])
    settings = SimulateSettings(scenes=2, size=100)
    made = sicmix.simulate(tmp_path / "out", settings, over=[chart])["scenes"]
    assert len(made) == 2
    for index, files in enumerate(made):
        sicmix.harmonize(files["charts"], tmp_path / f"{index}.tif", like=files["sar"])
        bands = read_bands(tmp_path / f"{index}.tif") | read_bands(files["truth"])
        assert np.array_equal(np.isfinite(bands["concentration"]), bands["sources"] == 1)
        assert np.nanmax(np.abs(bands["concentration"] - bands["consensus"])) <= 10.001
