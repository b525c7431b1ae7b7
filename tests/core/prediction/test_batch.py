import shutil

import sicmix
from tests.core.inputs import read_bands, write_raster


def test_a_second_run_skips_what_is_done_and_one_bad_scene_stops_nothing(
    model, scenes, prediction, tmp_path
):
    for scene in scenes[3:]:
        shutil.copytree(scene, tmp_path / "in" / scene.name)
    sar = tmp_path / "in" / scenes[3].name / "sar.tif"
    sar.rename(tmp_path / "away")
    first = sicmix.predict_all(model, [tmp_path / "in"], tmp_path / "out")
    assert "lacks sar.tif" in first["problems"][0]["reason"]
    done = tmp_path / "out" / scenes[4].name
    assert (done / "mean.tif").read_bytes() == (prediction / "mean.tif").read_bytes()

    (tmp_path / "away").rename(sar)
    second = sicmix.predict_all(model, [tmp_path / "in"], tmp_path / "out")
    assert (second["skipped"], len(second["predicted"]), second["problems"]) == ([str(done)], 1, [])


def test_a_channel_far_outside_the_training_data_is_named(
    tmp_path, scenes, archive, tiny, reporter
):
    sicmix.train(scenes[:3], tmp_path / "model", tiny(channels="sar"), validation=scenes[3:4])
    bands = read_bands(archive[4]["sar"])
    for name, shift in (("usual", 0), ("uncalibrated", 17)):
        sar = write_raster(tmp_path / f"{name}.tif", bands | {"HV": bands["HV"] + shift}, 500)
        sicmix.prepare(sar, tmp_path / "scenes" / name)
    sicmix.predict_all(
        tmp_path / "model", [tmp_path / "scenes"], tmp_path / "out", reporter=reporter
    )
    (warning,) = (text for text in reporter.warnings if "far outside" in text)
    assert warning.startswith("HV is")
    assert "uncalibrated" in warning
