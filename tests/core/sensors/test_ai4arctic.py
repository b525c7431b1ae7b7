from functools import partial

import pytest
import shapely

import sicmix
from tests.core.inputs import write_chart
from tests.core.sensors.ai4arctic_files import FRAME, write_raw, write_ready

RAW_BOUNDS = [(0, 0), (0, 0.1), (0.35, 0.45), (1, 1)]
READY_BOUNDS = [(0, 0.1), (0, 0.1), (0.35, 0.45), (0.9, 1)]


def at(scene, *places):
    return sicmix.inspect([scene], [FRAME.lonlat(*place) for place in places])


@pytest.mark.parametrize(
    ("write", "pixel_size", "bounds", "coast"),
    [
        (write_raw, 40, RAW_BOUNDS, "land"),
        (write_ready, 80, READY_BOUNDS, "no data"),
        (partial(write_ready, transposed=True, reference=True), 80, READY_BOUNDS, "no data"),
    ],
)
def test_a_scene_imports_in_place_and_in_physical_units(tmp_path, write, pixel_size, bounds, coast):
    result = sicmix.prepare(write(tmp_path), tmp_path / "scene")
    assert (result["sources"], result["time"]) == (["DMI"], "2018-01-24T19:47:59Z")
    assert (result["grid"]["pixel_size"], result["amsr2"]["coverage"]) == (pixel_size, 1)

    stripes = at(tmp_path / "scene", *((200, pixel) for pixel in (126, 134, 386, 394)))
    assert [(p["labels"][0]["lower"], p["labels"][0]["upper"]) for p in stripes] == bounds
    assert stripes[0]["labels"][0]["time"] == "2018-01-24T19:50:00Z"
    above, below, shore = at(tmp_path / "scene", (295, 224.5), (304, 224.5), (35, 100))
    expected = {"HH": -20, "HV": -28, "incidence": FRAME.incidence(224.5), "18.7H": 183.41}
    assert {key: above["channels"][key] for key in expected} == pytest.approx(expected, abs=0.1)
    assert (below["channels"]["HH"], shore["status"]) == (pytest.approx(-10, abs=0.01), coast)


def test_its_model_never_learned_disagreement(tmp_path, tiny, reporter):
    sicmix.prepare(write_ready(tmp_path), tmp_path / "scene")
    sicmix.train([tmp_path / "scene"], tmp_path / "model", tiny())
    sicmix.predict(tmp_path / "model", tmp_path / "scene", tmp_path / "out", reporter=reporter)
    assert "never learned disagreement" in reporter.warnings[0]


def test_another_agencys_chart_becomes_a_second_source(tmp_path):
    chart = write_chart(tmp_path / "c.shp", [shapely.box(-37, 65, -33, 67)], 4326, CT=["81"])
    sicmix.prepare(write_raw(tmp_path), tmp_path / "scene", charts=[f"NIC={chart}"])
    (point,) = at(tmp_path / "scene", (200, 300))
    assert {label["source"]: label["code"] for label in point["labels"]} == {
        "NIC": "81",
        "DMI": "40",
    }
