from pathlib import Path

import pytest

from sicmix.formats.catalogue import Catalogue
from tests.core.faults.harm import contents, room_for, run
from tests.support import TINY_TRAINING

COMMANDS = [
    "simulate --scenes 1 --size 64 --out {out}",
    "simulate --scenes 1 --size 64 --native --out {out}",
    "unpack {chart} --out {out}",
    "harmonize {chart} --like {sar} --out {out}.tif",
    "prepare {sar} --chart {chart} --out {out}",
    "train {scene} --members 1 --out {out} " + " ".join(TINY_TRAINING),
    "train {scene} --preset regional --members 1 --out {out} " + " ".join(TINY_TRAINING),
    "map {sar} {chart} --out {out}",
    "predict {model} {scene} --out {out}",
    "evaluate {model} {scene} --out {out}",
    "agreement {scene} --out {out}",
    "exceedance {prediction} --out {out}.tif",
    "edge {prediction} --out {out}",
    "draft {prediction} --out {out}.gpkg",
    "draft {prediction} --out {out}.shp",
    "review {chart} {prediction} --out {out}.gpkg",
    "export {prediction} --out {out}.nc",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_is_named_and_leaves_the_earlier_result(
    command, archive, scenes, model, prediction, tmp_path, capsys
):
    given = {"sar": archive[4]["sar"], "chart": archive[4]["charts"][0], "scene": scenes[4]}
    given |= {"model": model, "prediction": prediction, "out": tmp_path / "résultat"}
    arguments = [part.format(**given) for part in command.split()]
    assert run(*arguments) == 0
    earlier = contents(tmp_path)
    largest = max(map(len, earlier.values()))
    for size in (0, largest // 3, largest - 100):
        capsys.readouterr()
        with room_for(size):
            assert run(*arguments, "--overwrite") == 2
        assert "free some space" in capsys.readouterr().err
        assert contents(tmp_path) == earlier
        assert not [*tmp_path.glob("*partial"), *tmp_path.glob("*.training")]


def test_a_full_disk_is_not_taken_for_a_bad_image(archive, tmp_path, capsys):
    command = ("match", Path(archive[0]["sar"]).parents[1], "--out", tmp_path / "catalogue")
    with room_for(60_000):
        assert run(*command) == 2
    complaint = capsys.readouterr().err
    assert complaint.count("Cannot write") == 1
    assert run(*command) == 0
    assert len(Catalogue(tmp_path / "catalogue").scene_paths()) == len(archive)
