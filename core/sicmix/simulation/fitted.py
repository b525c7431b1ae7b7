"""The constants that `scripts/fit_simulator.py` fitted to measurements."""

from __future__ import annotations

import json
from pathlib import Path

FITTED = json.loads(Path(__file__).with_suffix(".json").read_bytes())
