"""`make check-zip`: install the zip in a plain QGIS 3.40, set up a worker there, predict and map.

It downloads QGIS, and PyTorch for the worker.
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from package import build_zip
from plugin_folder import ROOT
from qgis_window import run_in_qgis


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    plain = ROOT / ".conda" / "plain"
    parser.add_argument("--qgis", type=Path, default=plain, help="its environment; made if absent")
    parser.add_argument("--wheels", type=Path, help="make the worker from this folder")
    parser.add_argument("--cuda", action="store_true", help="ask for the CUDA build")
    parser.add_argument("images", nargs="*", type=Path, help="more files or folders to map")
    options = parser.parse_args()
    managers = ("micromamba", "mamba", "conda", str(ROOT / ".conda" / "bin" / "micromamba"))
    manager = next(filter(None, map(shutil.which, managers)))
    prefix = ["--prefix", str(options.qgis)]
    if not (options.qgis / "bin" / "qgis").exists():
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([manager, "create", "--yes", *prefix, *channel, "qgis=3.40"], check=True)

    with TemporaryDirectory(prefix="sicmix é ") as scratch:
        folder = Path(scratch)
        run_in_qgis(
            Path(__file__).with_name("check_zip_window.py"),
            folder / "qgis",
            True,
            [manager, "run", *prefix],
            package=build_zip(folder),
            folder=folder,
            wheels=options.wheels and options.wheels.resolve(),
            cuda=options.cuda,
            images=[path.resolve() for path in options.images],
        )
        print((folder / "report.txt").read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
