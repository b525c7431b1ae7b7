"""What a model's manifest tells without its networks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def validation_error(manifest: Mapping[str, Any]) -> float | None:
    """The members' mean MAE at their best epochs."""
    errors = [m["history"][m["best_epoch"] - 1]["val_mae"] for m in manifest["members"]]
    return None if None in errors else sum(errors) / len(errors)
