import numpy as np
import pytest
from scipy import special

import sicmix
from sicmix.settings import QuantileSettings
from tests.core.inputs import read_bands
from tests.core.products.predictions import write_prediction
from tests.support import run_sicmix


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """Every shape that a head can give, the sharpest among them. The two members are alike."""
    random, shape = np.random.default_rng(0), (1, 2, 60, 270)
    mean = special.expit(random.uniform(-1, 1, shape) * random.choice([2, 9], shape)).repeat(2, 0)
    size = np.exp(random.uniform(np.log(0.5), 8, shape)).clip(0, 1000).repeat(2, 0)
    first = random.choice([0.3, 1.0], shape[2:])
    weight, land = np.stack([first, 1 - first]), np.arange(270) < 3
    folder = write_prediction(tmp_path_factory.mktemp("known") / "p", mean, size, weight, land)

    def cdf(at):
        return np.where(
            land, np.nan, (weight * special.betainc(mean * size, size - mean * size, at)).sum(1)[0]
        )

    return folder, cdf


@pytest.mark.parametrize("percent", [0.1, 15, 50, 99])
def test_exceedance_is_scipys(known, tmp_path, percent):
    run_sicmix("exceedance", known[0], "--threshold", percent, "--out", tmp_path / "p.tif")
    (found,) = read_bands(tmp_path / "p.tif").values()
    np.testing.assert_allclose(found / 100, 1 - known[1](percent / 100), atol=0.005)


def test_classes_are_scipys(known, tmp_path):
    sicmix.classes(known[0], tmp_path / "c.tif")
    expected = np.diff([known[1](at) for at in (0, 0.01, 0.1, 0.35, 0.65, 0.85, 1)], axis=0)
    np.testing.assert_allclose(
        np.array(list(read_bands(tmp_path / "c.tif").values())) / 100, expected, atol=0.005
    )


@pytest.mark.parametrize("level", [0.05, 0.5, 0.9])
def test_a_quantile_is_within_half_a_percent_of_concentration(known, tmp_path, level):
    sicmix.quantile(known[0], tmp_path / "q.tif", QuantileSettings(level))
    found = next(iter(read_bands(tmp_path / "q.tif").values())) / 100
    below, above = (known[1]((found + side).clip(0, 1))[:, 3:] for side in (-0.005, 0.005))
    assert (below <= level + 0.001).all()
    assert (above >= level - 0.001).all()


def test_two_modes_need_a_dip_and_some_mass_on_both_sides(tmp_path):
    mean = np.array([[0.2, 0.45, 0.2, 0.001], [0.8, 0.55, 0.8, 0.001]])[None, :, None]
    weight = np.array([[0.5, 0.5, 0.97, 0.5], [0.5, 0.5, 0.03, 0.5]])[:, None]
    sicmix.modes(write_prediction(tmp_path / "p", mean, 30, weight), tmp_path / "m.tif")
    (found,) = read_bands(tmp_path / "m.tif").values()
    assert found[0] == pytest.approx([100, 0, 0, 0], abs=5)


def test_the_baselines_give_what_they_can(scenes, tmp_path, tiny, reporter):
    for method in ("soft", "lim"):
        sicmix.train(scenes[:1], tmp_path / method, tiny(method=method), reporter=reporter)
        sicmix.predict(tmp_path / method, scenes[0], tmp_path / f"{method}-p", reporter=reporter)
        sicmix.draft(tmp_path / f"{method}-p", tmp_path / f"{method}.gpkg")
    sicmix.exceedance(tmp_path / "soft-p", tmp_path / "p.tif")
    masses = np.array(list(read_bands(tmp_path / "soft-p/members.tif").values()))
    expected = 100 * (masses[2:11] + masses[13:]).sum(0) / 2
    np.testing.assert_allclose(*read_bands(tmp_path / "p.tif").values(), expected, atol=0.02)
    with pytest.raises(sicmix.InputError, match="no probabilities"):
        sicmix.exceedance(tmp_path / "lim-p", tmp_path / "q.tif")
