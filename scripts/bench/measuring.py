"""Run a command, and take its time and peak memory."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Measurement(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def measure(*command: object) -> Measurement:
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return Measurement(time.perf_counter() - start, usage.ru_maxrss * unit / 1e9)


def measure_sicmix(*arguments: object) -> Measurement:
    return measure(sys.executable, "-m", "sicmix", *arguments)


def report(title: str, figure: object) -> None:
    print(f"  {title:<58}{figure}", flush=True)
