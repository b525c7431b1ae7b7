import pytest

import sicmix
from sicmix.settings import PrepareSettings
from tests.core.inputs import cells, sar_bands, write_chart, write_raster
from tests.core.training.test_training import CancelAt, manifest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_negligible_rate_leaves_the_model_as_good_as_it_was(model, scenes, tmp_path, tiny):
    """So one scene does not overwrite the BatchNorm statistics."""
    settings = tiny(learning_rate=1e-7, iterations=20)
    result = sicmix.train(scenes[0], tmp_path, settings, validation=scenes[4], start_from=model)
    before, after = (sicmix.evaluate(m, scenes[4])["overall"]["mae"] for m in (model, tmp_path))
    assert after == pytest.approx(before, rel=0.005)
    comparison = result["comparison"]
    assert (comparison["mae"], comparison["parent_mae"]) == pytest.approx((after, before))
    assert (comparison["verdict"], comparison["scenes"]) == ("same", [scenes[4].name])


def charted(folder, code, seed):
    """A real-looking scene, in that it is not marked as simulated."""
    folder.mkdir()
    sar = write_raster(folder / "sar.tif", sar_bands(seed=seed), 800)
    chart = write_chart(folder / "chart.shp", [cells(0, 0, 50, 40, 800)], CT=[code])
    sicmix.prepare(sar, folder / "scene", charts=chart)
    return folder / "scene"


@pytest.mark.parametrize(("taught", "verdict"), [("46", "better"), ("00", "worse")])
def test_it_says_whether_tuning_helped(tmp_path, tiny, reporter, taught, verdict):
    tested = "46" if verdict == "better" else "92"
    training, held_out = charted(tmp_path / "a", taught, 1), charted(tmp_path / "b", tested, 2)
    out, settings = tmp_path / "tuned", tiny(epochs=1, iterations=15)
    result = sicmix.train(
        training, out, settings, validation=held_out, start_from="starter", reporter=reporter
    )
    message = result["comparison"]["message"]
    assert f"is {verdict} than starter" in message
    assert (message in reporter.warnings) == (message in manifest(out)["cautions"])
    assert (message in reporter.warnings) == (verdict == "worse")
    assert (result["simulated"], manifest(out)["first_look"]) == (False, verdict == "worse")


def test_scenes_that_the_parent_saw_are_no_comparison(model, scenes, tmp_path, tiny, reporter):
    result = sicmix.train(
        scenes[4], tmp_path, tiny(), validation=scenes[0], start_from=model, reporter=reporter
    )
    assert result["comparison"]["verdict"] == "unknown"
    assert "could not be compared" in reporter.warnings[-1]


def test_the_training_image_on_another_grid_is_no_comparison(
    model, scenes, archive, tmp_path, tiny
):
    files, coarser = archive[4], PrepareSettings(pixel_size=1000)
    sicmix.prepare(
        files["sar"], tmp_path / "same", coarser, charts=files["charts"], amsr2=files["amsr2"]
    )
    result = sicmix.train(
        scenes[4], tmp_path / "out", tiny(), validation=tmp_path / "same", start_from=model
    )
    assert result["comparison"]["verdict"] == "unknown"


def test_a_run_begun_at_the_presets_rate_is_resumed_at_it(model, scenes, tmp_path, tiny):
    """As the first release began every run."""
    with pytest.raises(KeyboardInterrupt):
        sicmix.train(
            scenes[0],
            tmp_path / "out",
            tiny(learning_rate=6e-3),
            start_from=model,
            reporter=CancelAt(0.8),
        )
    sicmix.train(scenes[0], tmp_path / "out", tiny(), start_from=model, resume=True)
    assert manifest(tmp_path / "out")["provenance"]["settings"]["learning_rate"] == 6e-3


def test_the_rate_is_a_tenth_of_the_presets_unless_one_is_given(model, scenes, tmp_path, tiny):
    sicmix.train(scenes[0], tmp_path, tiny(), start_from=model)
    assert manifest(tmp_path)["provenance"]["settings"]["learning_rate"] == pytest.approx(6e-4)


def test_a_formula_cannot_be_tuned(scenes, tmp_path):
    with pytest.raises(sicmix.InputError, match="nasa-team is a formula"):
        sicmix.train(scenes[0], tmp_path, start_from="nasa-team")
