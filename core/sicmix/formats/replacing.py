"""Rewrite a small file in place, so that it is never seen half written."""

from __future__ import annotations

import os
from pathlib import Path

from sicmix.errors import InputError


def replace_text(target: Path, text: str) -> None:
    partial = target.with_name(target.name + ".partial")
    with partial.open("w", encoding="utf-8") as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    try:
        partial.replace(target)
    except PermissionError:
        raise InputError(
            f"{target} cannot be replaced. Remove its layer from QGIS, and run this again."
        ) from None
