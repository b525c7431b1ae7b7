"""The units of scores in tables. Python and JSON hold fractions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_IN_TENTHS = ("mae", "constant_mae", "bias", "floor", "total", "u_", "eaurc_", "mean_w1")


def is_in_tenths(name: str) -> bool:
    return name.startswith(_IN_TENTHS)


def in_table_units(row: Mapping[str, Any]) -> dict[str, Any]:
    """Errors and spreads go into tenths, and their names say so."""
    return {
        f"{name}_tenths" if is_in_tenths(name) else name: (
            10 * value if is_in_tenths(name) and value is not None else value
        )
        for name, value in row.items()
    }
