import json
import os
import subprocess

import processing
import pytest
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingContext,
    QgsProcessingException,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)

from plugin_folder import make_profile

pytestmark = pytest.mark.usefixtures("provider")

TINY = {"MEMBERS": 1, "EPOCHS": 2, "ITERATIONS": 4, "BATCH": 4, "CROP": 32, "VALIDATION_CROPS": 4}


def memory_chart(name, code, left):
    layer = QgsVectorLayer("Polygon?crs=EPSG:3413&field=CT:string", name, "memory")
    feature = QgsFeature(layer.fields())
    feature.setGeometry(QgsGeometry.fromRect(QgsRectangle(left, 0, left + 4000, 1000)))
    feature["CT"] = code
    layer.dataProvider().addFeature(feature)
    return layer


def test_every_algorithm_and_parameter_has_help(provider):
    algorithms = provider.algorithms()
    assert {a.id() for a in algorithms} >= {
        f"sicmix:{n}" for n in ("harmonize", "prepare", "train", "predict")
    }
    for algorithm in algorithms:
        assert len(algorithm.shortHelpString()) > 100
        assert all(p.help() for p in algorithm.parameterDefinitions() if not p.isDestination())


def test_prepare_train_and_predict_chain_to_a_styled_layer(made, tmp_path, log):
    inputs = {"SAR": [made.sar], "AMSR2": [made.amsr2], "CHARTS": made.charts}
    scene = processing.run("sicmix:prepare", {**inputs, "OUTPUT": "TEMPORARY_OUTPUT"})["OUTPUT"]
    training = {"SCENES": [f"{scene}/scene.json"], "VALIDATION": [str(made.scene)], **TINY}
    trained = processing.run(
        "sicmix:train", {**training, "METHOD": "beta", "OUTPUT": str(tmp_path)}, feedback=log
    )
    assert f"validation MAE {trained['VALIDATION_MAE']:.3f} tenths" in log.textLog()
    assert "one member" in log.textLog()
    assert 0 < log.percents[0] < log.percents[-1] == 100
    assert json.loads((tmp_path / "model.json").read_text())["components"] == 1

    values = {"MODEL": trained["OUTPUT"], "SCENE": scene, "STEP": 2, "OUTPUT": "TEMPORARY_OUTPUT"}
    mean = QgsRasterLayer(processing.run("sicmix:predict", values)["MEAN"])
    assert mean.width() == 48
    shader = mean.renderer().shader().rasterShaderFunction()
    assert [shader.shade(percent)[1:4] for percent in (50, 100)] == [(255, 255, 0), (255, 0, 0)]


def test_memory_layers_and_unsaved_edits_are_harmonized(tmp_path):
    first, second = memory_chart("a", "46", 0), memory_chart("b", "92", 2000)
    second.startEditing()
    second.changeAttributeValue(1, 0, "40")
    values = {"CHARTS": [first, second], "SOURCES": "NIC, DMI", "PIXEL_SIZE": 500}
    values.update(CONVENTION="upper", OUTPUT=str(tmp_path / "labels.tif"))
    result = processing.run("sicmix:harmonize", values)
    assert (result["SHARED_KM2"], result["MEAN_W1"]) == pytest.approx((2, 1.5))
    raster = QgsRasterLayer(result["OUTPUT"])
    assert raster.dataProvider().sample(QgsPointXY(3000, 500), 1) == (42.5, True)


def test_bad_input_is_a_processing_error_in_the_cores_words(tmp_path):
    values = {"CHARTS": [memory_chart("odd", "64", 0)], "OUTPUT": str(tmp_path / "labels.tif")}
    with pytest.raises(QgsProcessingException, match="or a pixel size"):
        processing.run("sicmix:harmonize", values)
    with pytest.raises(QgsProcessingException, match=r"odd\.gpkg.*'64' on 1 polygon"):
        processing.run("sicmix:harmonize", {**values, "PIXEL_SIZE": 500})
    assert not list(tmp_path.iterdir())


def test_cancel_stops_training_and_leaves_no_model(provider, made, tmp_path, log):
    log.progressChanged.connect(log.cancel)
    values = {"SCENES": [str(made.scene)], **TINY, "EPOCHS": 9999, "OUTPUT": str(tmp_path / "m")}
    _, succeeded = provider.algorithm("train").create().run(values, QgsProcessingContext(), log)
    assert not succeeded
    assert "Cancelled" in log.textLog()
    assert not (tmp_path / "m").exists()


def test_qgis_process_runs_the_installed_plugin(made, tmp_path):
    make_profile(tmp_path)
    arguments = [f"--MODEL={made.model}", f"--SCENE={made.scene}", f"--OUTPUT={tmp_path / 'out'}"]
    finished = subprocess.run(
        ["qgis_process", "--json", "run", "sicmix:predict", *arguments],
        env={**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    mean = QgsRasterLayer(json.loads(finished.stdout)["results"]["MEAN"])
    assert (mean.width(), mean.crs().authid()) == (96, "EPSG:3413")
