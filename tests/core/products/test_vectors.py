import numpy as np
import pyogrio.raw
import pytest
import shapely
from scipy import integrate, ndimage, optimize, stats

import sicmix
from sicmix.settings import DraftSettings, EdgeSettings
from tests.core.inputs import LEFT, TOP, cells, lonlat, write_chart
from tests.core.products.predictions import write_prediction

POLE_SCALE = 0.969858  # of EPSG:3413


def layer(path):
    description, _, shapes, columns = pyogrio.raw.read(path)
    return dict(zip(description["fields"], columns)) | {"shape": shapely.from_wkb(shapes)}


def mean_with_chance(chance, threshold):
    return optimize.brentq(
        lambda m: stats.beta(50 * m, 50 - 50 * m).sf(threshold) - chance, 0.01, 0.99
    )


@pytest.mark.parametrize("settings", [EdgeSettings(), EdgeSettings(0.4, cell_size=1500)])
def test_a_round_floe_on_the_pole_has_its_true_edge_and_area(tmp_path, settings):
    radius = np.hypot(*(np.indices((400, 400)) - 199.5)) / 2  # km on the map
    mean = (0.9 - radius / 100).clip(0.001)
    folder = write_prediction(tmp_path / "p", mean, pixel=500.0, origin=(-100_000, 100_000))
    result = sicmix.edge(folder, tmp_path / "edge", settings)
    lines, radii = layer(tmp_path / "edge/edge.gpkg"), {}
    for level, line, figures in zip(lines["PROBABILITY"], lines["shape"], result["levels"]):
        expected = 100 * (0.9 - mean_with_chance(level / 100, settings.threshold))
        assert np.hypot(*shapely.get_coordinates(line).T) / 1000 == pytest.approx(expected, abs=0.1)
        radii[level] = np.sqrt(shapely.Polygon(line).area / np.pi) / 1000 / POLE_SCALE
        assert figures["extent_km2"] == pytest.approx(np.pi * radii[level] ** 2, rel=0.005)
        assert figures["length_km"] == pytest.approx(2 * np.pi * radii[level], rel=0.005)
    assert result["band_km2"] == pytest.approx(np.pi * (radii[10] ** 2 - radii[90] ** 2), rel=0.005)


def test_coasts_and_borders_are_no_edges(tmp_path):
    mean = np.full((30, 40), 0.9)
    mean[:, 20:], mean[:5, :5] = 0.001, np.nan
    folder = write_prediction(tmp_path / "p", mean, land=np.abs(np.arange(40) - 20) < 2)
    result = sicmix.edge(folder, tmp_path / "edge")
    assert [level["length_km"] for level in result["levels"]] + [result["band_km2"]] == [0] * 4
    assert not len(layer(tmp_path / "edge/edge.gpkg")["shape"])


@pytest.fixture(scope="module")
def patchy(tmp_path_factory):
    random = np.random.default_rng(0)
    mean = 0.5 + 9 * ndimage.gaussian_filter(random.standard_normal((150, 280)), 9)
    mean = (mean + random.normal(0, 0.08, mean.shape)).clip(0.001, 0.999)
    land = np.hypot(*(np.indices(mean.shape) - 70)) < 12
    mean[:20, :30] = np.nan
    return (
        write_prediction(tmp_path_factory.mktemp("patchy") / "p", mean, 20, land=land),
        mean,
        land,
    )


@pytest.mark.parametrize(("suffix", "min_area"), [("shp", 60), ("gpkg", 0)])
def test_a_draft_is_a_valid_chart_with_no_gap_and_reads_back(
    patchy, tmp_path, reporter, suffix, min_area
):
    folder, mean, _ = patchy
    out = tmp_path / f"brouillon é.{suffix}"
    sicmix.draft(folder, out, DraftSettings("ranges", min_area))
    chart = layer(out)
    assert shapely.is_valid(chart["shape"]).all()
    assert shapely.coverage_is_valid(chart["shape"])
    whole = shapely.union_all(chart["shape"])
    assert whole.area == pytest.approx(np.isfinite(mean).sum() * 1e6)
    assert not whole.interiors
    assert chart["AREA"].min() >= min_area * 1e6
    assert list(chart["POLY_TYPE"]).count("L") == 1

    sea, land = sicmix.inspect(
        [out], [lonlat(200, 100, 1000), lonlat(70, 70, 1000)], reporter=reporter
    )
    (label,) = sea["labels"]
    assert (label["source"], label["time"], land["status"]) == (
        "SICMix",
        "2025-03-06T08:00:00Z",
        "land",
    )
    assert (sea["simulated"], "made by a model" in reporter.warnings[0]) == (True, True)


def test_each_polygon_has_the_nearest_code_and_smooth_borders(patchy, tmp_path):
    folder, mean, land = patchy
    sicmix.draft(folder, tmp_path / "d.gpkg", DraftSettings("wmo", 100))
    chart, (rows, columns) = layer(tmp_path / "d.gpkg"), np.indices(mean.shape) + 0.5
    at = np.linspace(0, 1, 401)
    ranges = {"01": (0, 0.1), "13": (0.1, 0.3), "46": (0.4, 0.6), "78": (0.7, 0.8), "91": (0.9, 1)}
    targets = {code: ((at - a) / (b - a)).clip(0, 1) for code, (a, b) in ranges.items()}
    targets |= {"00": at >= 0, "92": at >= 1}
    for index in np.flatnonzero(chart["POLY_TYPE"] != "L"):
        inside = shapely.contains_xy(
            chart["shape"][index], LEFT + 1000 * columns, TOP - 1000 * rows
        )
        means = mean[inside & ~land][:, None]
        cdf = stats.beta(20 * means[::3], 20 - 20 * means[::3]).cdf(at).mean(0)
        distance = {code: integrate.trapezoid((cdf - q) ** 2, at) for code, q in targets.items()}
        best, second = sorted(distance.values())[:2]
        assert distance[chart["CT"][index]] == pytest.approx(best, abs=0.004)
        assert distance[chart["CT_NEXT"][index]] == pytest.approx(second, abs=0.01)
        assert chart["U_W"][index] == pytest.approx(
            100 * np.sqrt((means * (1 - means)).mean() / 21), abs=0.3
        )
    steps = np.vstack(
        [np.diff(shapely.get_coordinates(s.exterior), axis=0) for s in chart["shape"]]
    )
    assert (np.abs(steps) > 1).all(1).mean() > 0.7  # a staircase has no slanting side


def test_a_review_tells_its_three_reasons_apart(tmp_path):
    # Four strips. The model is sure, sure, split between components, and split between members.
    mean = np.full((2, 2, 10, 40), 0.8)
    mean[:, 0, :, 20:30] = mean[0, :, :, 30:] = 0.2
    folder = write_prediction(tmp_path / "p", mean, 200, 0.5)
    strips = [cells(10 * n, 0, 10 * n + 10, 10, 1000) for n in (0, 1, 2, 3, 9)]
    chart = write_chart(tmp_path / "dmi_20250306.gpkg", strips, CT=["80", "20", "10", "10", "50"])
    sicmix.review(chart, folder, tmp_path / "review.gpkg")
    found = layer(tmp_path / "review.gpkg")
    assert [found[key][0] for key in ("RANK", "CHARTED", "SUGGESTED", "CHANCE")] == [
        1,
        "20",
        "80",
        0,
    ]
    assert dict(zip((found["X"] - LEFT) // 10_000, found["VERDICT"])) == {
        0: "fits",
        1: "unlikely under the model",
        2: "agencies usually differ here",
        3: "the members disagree",
    }
    expected = 100 * np.diff(stats.beta(160, 40).cdf([0.75, 0.85]))[0]
    assert (found["CHANCE"][-1], found["SCORE"][-1]) == pytest.approx((expected, 0), abs=0.5)
    with pytest.raises(sicmix.InputError, match="same area"):
        sicmix.review(
            write_chart(tmp_path / "far.gpkg", strips[-1:], CT=["50"]), folder, tmp_path / "r.gpkg"
        )
