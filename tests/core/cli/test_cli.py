import json
import os
import subprocess
import sys

import numpy as np
import pytest

import sicmix
from sicmix.cli import main
from tests.core.inputs import cells, lonlat, sar_bands, write_chart, write_raster
from tests.support import TINY_TRAINING, run_sicmix, start_sicmix


def run(capsys, *arguments):
    status = main(list(map(str, arguments)))
    return status, *capsys.readouterr()


def test_from_nothing_to_an_inspected_pixel(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, printed, _ = run(capsys, "simulate", "--out", "in", "--scenes", 1, "--size", 64, "--json")
    (files,) = json.loads(printed)["scenes"]
    charts = [f"--chart={chart}" for chart in files["charts"]]
    for command in (
        ["harmonize", *files["charts"], "--like", files["sar"], "--out", "labels.tif"],
        ["prepare", files["sar"], *charts, "--amsr2", files["amsr2"], "--out", "scene"],
        ["train", "scene", "--out", "model", "--members", 2, *TINY_TRAINING],
        ["predict", "model", "scene", "--out", "prediction"],
    ):
        status, printed, _ = run(capsys, *command)
        assert (status, "(simulated)" in printed) == (0, True)

    grid = json.loads((tmp_path / "scene" / "scene.json").read_text())["grid"]
    middle = lonlat(32, 32, 250, (grid["left"], grid["top"]))
    points = ["--lonlat", *middle, "--lonlat", 0, -70]
    inside, outside = json.loads(run(capsys, "inspect", "prediction", *points, "--json")[1])
    (labels, _) = json.loads(run(capsys, "inspect", "labels.tif", *points, "--json")[1])
    assert [e["code"] for e in inside["labels"]] == [e["code"] for e in labels["labels"]] != []
    assert inside["prediction"]["kind"] == "beta-mixture"
    assert [sorted(m) for m in inside["prediction"]["members"]] == [["alpha", "beta", "weight"]] * 2
    assert len(inside["channels"]) == 7
    assert outside["labels"] == []
    assert {outside[key] for key in ("t_w", "t_b", "d_src", "channels", "prediction")} == {None}
    assert "model: mean" in run(capsys, "inspect", "prediction", *points)[1]


def test_inspect_reads_charts_as_they_are(tmp_path, capsys):
    chart = write_chart(tmp_path / "c.shp", [cells(0, 0, 5, 5)], CT=["40"])
    arguments = ["--lonlat", *lonlat(1, 1), "--json", "--convention", "upper"]
    (one,) = json.loads(run(capsys, "inspect", f"NIC={chart}", *arguments)[1])
    (two,) = json.loads(run(capsys, "inspect", f"NIC={chart}", f"DMI={chart}", *arguments)[1])
    assert (
        one["labels"][0].items()
        >= {"source": "NIC", "code": "40", "lower": 0.3, "upper": 0.4}.items()
    )
    assert (one["t_w"], one["t_b"], one["d_src"]) == (pytest.approx(0.1 / 12**0.5), None, None)
    assert (two["t_b"], two["d_src"]) == (0, 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("harmonize gone.shp --pixel-size 100 --out x.tif", "gone.shp does not exist"),
        ("harmonize gone.shp --out x.tif", "--like RASTER or --pixel-size"),
        ("prepare junk.tif --out x", "junk.tif is not a readable GeoTIFF"),
        ("prepare cut.tif --out x", "cut.tif"),
        ("train . --out x", "is not a scene"),
        ("predict gone gone --out x", "gone does not exist"),
        ("inspect sar.tif --lonlat 0 80", "sar.tif is not a label raster"),
        ("inspect sar.tif --lonlat 75 -140", "longitude first"),
        ("prepare sar.tif --out sar.tif/x", "Cannot write to"),
    ],
)
def test_bad_input_gives_status_2_and_leaves_nothing(
    tmp_path, capsys, monkeypatch, arguments, words
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "junk.tif").write_text("not an image")
    write_raster(tmp_path / "sar.tif", sar_bands())
    os.truncate(write_raster(tmp_path / "cut.tif", sar_bands()), 9000)
    status, printed, complaint = run(capsys, *arguments.split())
    assert (status, printed) == (2, "")
    assert words in complaint
    assert len(list(tmp_path.iterdir())) == 3


def test_importing_the_package_loads_nothing_heavy():
    heavy = "{'torch', 'rasterio', 'pyproj', 'scipy'}"
    code = f"import sicmix, sicmix.cli, sys; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert "harmonize" in run_sicmix("--help")


def test_a_worker_stops_when_its_input_closes_and_keeps_its_checkpoint(scenes, tmp_path):
    arguments = ["train", scenes[0], "--out", tmp_path / "m", *TINY_TRAINING, "--epochs", 9999]
    with start_sicmix(*arguments, "--worker", stdin=subprocess.PIPE) as process:
        events = map(json.loads, process.stdout)
        next(event for event in events if event["event"] == "metrics")
        process.stdin.close()
        assert list(events)[-1] == {"event": "error", "message": "Cancelled."}
    assert process.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["m.training"]


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(tmp_path):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    arguments = ["simulate", "--out", tmp_path, "--scenes", 2, "--size", 48]
    start_sicmix(*arguments, stderr=terminal).communicate()
    assert "Simulating   0%|" in os.read(screen, 4096).decode()


def test_check_trains_every_preset_and_reports():
    report = json.loads(run_sicmix("check", "--device", "cpu", "--json"))
    assert report["libraries"]["numpy"] == np.__version__
    assert (report["device"], list(report["seconds_per_megapixel"])) == (
        "cpu",
        ["quick", "paper", "regional"],
    )


def test_in_python_one_path_stands_for_a_list_of_one(examples):
    catalogue, model = str(examples / "catalogue"), examples / "model"
    assert sicmix.evaluate(model, catalogue) == sicmix.evaluate(model, [catalogue])
    assert sicmix.agreement(examples / "scene", examples / "agreement")["pairs"]
