"""Really kill the worker, and really kill QGIS."""

import os
import time

import processing
import psutil
import pytest
from qgis.core import QgsProcessingException

from plugin_folder import make_profile

ENDLESS = {"MEMBERS": 1, "EPOCHS": 9999, "ITERATIONS": 4, "BATCH": 4, "CROP": 32}


def test_a_worker_that_is_killed_for_memory_says_so(provider, made, tmp_path, log):
    def kill():
        for child in psutil.Process().children():
            if "--worker" in child.cmdline():
                child.kill()

    log.progressChanged.connect(kill)
    values = {"SCENES": [str(made.scene)], **ENDLESS, "OUTPUT": str(tmp_path / "m")}
    with pytest.raises(QgsProcessingException, match="killed or ran out of memory"):
        processing.run("sicmix:train", values, feedback=log)
    assert not (tmp_path / "m").exists()


def test_no_process_outlives_qgis(made, tmp_path):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    make_profile(tmp_path)
    values = {"SCENES": made.scene, **ENDLESS, "ITERATIONS": 9999, "LOADERS": 2}
    arguments = [f"--{key}={value}" for key, value in (values | {"OUTPUT": tmp_path / "m"}).items()]
    variables = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path)}
    with psutil.Popen(["qgis_process", "run", "sicmix:train", *arguments], env=variables) as qgis:
        while len(started := qgis.children(recursive=True)) < 3:  # the worker and its loaders
            assert qgis.poll() is None
            time.sleep(0.1)
        qgis.kill()
    psutil.wait_procs(started, timeout=30)
    assert not any(map(alive, started))
