"""`make bench`: time stages at full size, each beside a baseline. ONLY=NAME picks some."""

from __future__ import annotations

import argparse
from pathlib import Path

from bench import clicking, preparing
from plugin_folder import ROOT

STAGES = {"prepare": preparing.run, "click": clicking.run}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", choices=list(STAGES), help="by default, all")
    parser.add_argument("--folder", type=Path, default=ROOT / "bench", help="for the inputs")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    for name in options.only or STAGES:
        print(f"{name}:", flush=True)
        STAGES[name](options.folder.resolve())


if __name__ == "__main__":
    main()
