import numpy as np
import pytest
from scipy.optimize import fsolve

import sicmix
from sicmix.models.nasa_team import nasa_team
from tests.core.inputs import read_bands, sar_bands, write_raster
from tests.support import shared

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# NSIDC's tie points: 18H, 18V and 36V, each of water, first-year and old ice.
NORTH = np.array([[109.60, 234.73, 196.75], [190.55, 253.07, 225.80], [211.20, 244.16, 193.78]])
SOUTH = np.array([[110.20, 242.83, 215.22], [190.79, 258.78, 249.71], [211.90, 249.25, 217.10]])


def ratios(kelvin):
    h18, v18, v36 = kelvin
    return np.array([(v18 - h18) / (v18 + h18), (v36 - v18) / (v36 + v18)])


@pytest.mark.parametrize(("ties", "northern"), [(NORTH, True), (SOUTH, False)])
def test_it_finds_the_mix_that_a_root_finder_does(ties, northern):
    random = np.random.default_rng(0)
    for shares in random.dirichlet((1, 2, 1), 20):
        kelvin = ties @ shares * random.uniform(0.95, 1.05) + random.normal(0, 1, 3)
        ice = fsolve(lambda s, k=kelvin: ratios(ties @ [1 - s.sum(), *s]) - ratios(k), [0.3, 0.3])
        assert nasa_team(kelvin[:, None], northern) == pytest.approx(ice.sum().clip(0, 1), abs=1e-6)


def test_weather_is_water_and_a_gap_stays_a_gap():
    stormy, missing = [140, 200, 222], [np.nan] * 3
    kelvin = np.transpose([stormy, missing])
    np.testing.assert_equal(nasa_team(kelvin, northern=True), [0, np.nan])
    assert nasa_team(kelvin, northern=False)[0] > 0.1  # the south's limit is higher


def test_a_southern_scene_gets_the_southern_tie_points(tmp_path):
    h18, v18, v36 = SOUTH @ [0.4, 0.3, 0.3]
    levels = {"18.7H": h18, "18.7V": v18, "36.5H": 200, "36.5V": v36}
    bands = {name: np.full((20, 20), level) for name, level in levels.items()}
    amsr2 = write_raster(tmp_path / "tb.tif", bands, 2000, "EPSG:3976", (-1_515_000, 2_015_000))
    sar = write_raster(tmp_path / "sar.tif", sar_bands(), 100, "EPSG:3976", (-1.5e6, 2e6))
    sicmix.prepare(sar, tmp_path / "scene", amsr2=amsr2)
    assert sicmix.predict("nasa-team", tmp_path / "scene", tmp_path / "out")["layers"] == ["mean"]
    np.testing.assert_allclose(read_bands(tmp_path / "out/mean.tif")["mean"], 60, atol=0.01)


def test_it_has_its_known_error_on_a_real_scene(tmp_path):
    folder = shared("data/scenes/greenland-march")
    sicmix.map(folder, tmp_path, model="nasa-team")
    mean, tenths = read_bands(tmp_path / "mean.tif"), read_bands(folder / "tenths.tif")
    assert np.nanmean(np.abs(mean["mean"] / 10 - tenths["tenths"])) == pytest.approx(0.80, abs=0.01)


def test_evaluate_shows_it_beside_a_model_where_there_is_amsr2(model, scenes, archive, tmp_path):
    scores = sicmix.evaluate(model, scenes[3:], tmp_path / "scores")
    alone, beside = sicmix.evaluate("nasa-team", scenes[3:]), scores["yardstick"]
    assert beside["mae"] == pytest.approx(alone["overall"]["mae"])
    assert beside["model_mae"] == pytest.approx(scores["overall"]["mae"])
    assert "Beside NASA Team" in (tmp_path / "scores/report.html").read_text("utf-8")
    sicmix.prepare(archive[0]["sar"], tmp_path / "bare", charts=archive[0]["charts"])
    assert sicmix.evaluate("starter", tmp_path / "bare")["yardstick"] is None


def test_a_folder_of_that_name_comes_first(model, scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nasa-team").mkdir()
    for file in model.iterdir():
        (tmp_path / "nasa-team" / file.name).write_bytes(file.read_bytes())
    assert sicmix.predict("nasa-team", scenes[0], "out")["members"] == 2
