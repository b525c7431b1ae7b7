"""The model that ships, on simulated scenes that it has not seen."""

import json

import numpy as np
import pytest
import rasterio

import sicmix
import starter
from sicmix.formats.model import BUILT_IN_FOLDER
from sicmix.settings import PredictSettings, SimulateSettings
from tests.core.inputs import read_bands
from tests.support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_it_is_three_small_members_and_names_no_path():
    folder = BUILT_IN_FOLDER / "starter"
    assert len(list(folder.glob("*.safetensors"))) == 3
    assert sum(file.stat().st_size for file in folder.iterdir()) < 8e6
    assert "/" not in (folder / "model.json").read_text("utf-8")


def test_it_beats_nasa_team_on_simulated_scenes(scenes):
    yardstick = sicmix.evaluate("starter", scenes)["yardstick"]
    assert yardstick["model_mae"] < 0.8 * yardstick["mae"]


def test_its_uncertainty_widens_as_inputs_are_taken_away(archive, tmp_path):
    totals = []
    for index, files in enumerate(archive):
        with (
            rasterio.open(files["sar"]) as sar,
            rasterio.open(tmp_path / "HH.tif", "w", **sar.profile | {"count": 1}) as alone,
        ):
            alone.write(sar.read(1), 1)
        for case, (image, amsr2) in enumerate(
            [(files["sar"], files["amsr2"]), (files["sar"], ()), (tmp_path / "HH.tif", ())]
        ):
            scene, out = tmp_path / f"scene {index} {case}", tmp_path / f"out {index} {case}"
            sicmix.prepare(image, scene, charts=files["charts"], amsr2=amsr2)
            sicmix.predict("starter", scene, out)
            totals.append(np.nanmean(read_bands(out / "total.tif")["total"]))
    everything, sar_alone, hh_alone = np.reshape(totals, (-1, 3)).mean(0)
    assert 1.2 * everything < sar_alone < hh_alone


def test_ice_free_sea_is_painted_ice_free_right_up_to_the_coast(tmp_path):
    settings = SimulateSettings(scenes=24, size=64, pixel_size=800, seed=5)
    only_water = sicmix.simulate(tmp_path / "in", settings)["scenes"][7::8]
    means = []
    for files in only_water:
        out = tmp_path / files["name"]
        sicmix.map([files["sar"], files["amsr2"], *files["charts"]], out)
        means.append(read_bands(out / "mean.tif")["mean"])
    percent = np.array(means)[np.isfinite(means)]
    assert (percent < 1).mean() > 0.8
    assert (percent > 15).mean() < 0.02


def test_tiles_give_the_result_of_one_pass(tmp_path):
    settings = SimulateSettings(scenes=1, size=333, pixel_size=800)
    (files,) = sicmix.simulate(tmp_path / "in", settings)["scenes"]
    sicmix.prepare(files["sar"], tmp_path / "scene", amsr2=files["amsr2"], charts=files["charts"])
    for name, tile in (("whole", 1024), ("tiled", 150)):
        sicmix.predict("starter", tmp_path / "scene", tmp_path / name, PredictSettings(tile=tile))
    whole, tiled = (read_bands(tmp_path / name / "mean.tif")["mean"] for name in ("whole", "tiled"))
    np.testing.assert_allclose(tiled, whole, atol=0.01)


def test_the_recipe_builds_a_model_and_the_one_that_ships_follows_it(scenes, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "core"))
    brief = {"epochs": 1, "iterations": 2, "batch": 2, "validation_crops": 2}
    starter.build(tmp_path / "work", tmp_path / "model", 0, (2, 1), brief)
    result = sicmix.predict(tmp_path / "model", scenes[0], tmp_path / "out")
    assert (result["members"], result["first_look"]) == (3, True)
    shipped = json.loads((BUILT_IN_FOLDER / "starter/model.json").read_bytes())["provenance"]
    assert shipped["settings"].items() >= starter.SCHEDULE.items()
    assert shipped["inputs"] == {"seed": 0, "simulated_scenes": starter.TRAINING_SCENES}
