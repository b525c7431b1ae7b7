"""The channels that a model reads, and how they are standardized."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sicmix.errors import InputError
from sicmix.formats.grid import Window
from sicmix.formats.scene import AMSR2_CHANNELS, Status
from sicmix.scenes.scene import Scene


@dataclass(frozen=True)
class ModelInputs:
    channels: tuple[str, ...]
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    pixel_size: float

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> ModelInputs:
        channels, mean, deviation = (tuple(content[k]) for k in ("channels", "mean", "deviation"))
        return cls(channels, mean, deviation, content["pixel_size"])

    @property
    def sensor_roles(self) -> list[str]:
        """The keys of a scene's `sensors` that these channels come from."""
        return sorted({"radiometer" if n in AMSR2_CHANNELS else "sar" for n in self.channels})

    def check(self, scene: Scene, reader: str) -> None:
        """Refuse a scene that `reader`, a model, would misread."""
        if missing := [name for name in self.channels if name not in scene.channels]:
            option = (
                "with --amsr2" if set(missing) <= set(AMSR2_CHANNELS) else "from SAR that has it"
            )
            raise InputError(
                f"{scene.path} lacks {', '.join(missing)}, which {reader} needs. Prepare it again "
                f"{option}, or use a model with --channels {','.join(scene.channels)}."
            )
        if not math.isclose(scene.grid.pixel_size, self.pixel_size, rel_tol=0.01):
            raise InputError(
                f"{scene.path} has pixels of {scene.grid.pixel_size:g} m, but {reader} works at "
                f"{self.pixel_size:g} m. Prepare it again with --pixel-size {self.pixel_size:g}."
            )

    def read(
        self, scene: Scene, window: Window, status: np.ndarray, out: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Standardized channels [C, H, W], and where they are whole and at sea [H, W].

        The network sees a gap as the channel's mean, and its output there is never used.
        """
        values = scene.read_channels(window, self.channels, out)
        usable = status == Status.SEA
        for plane, mean, deviation in zip(values, self.mean, self.deviation):  # each fits the cache
            plane -= np.float32(mean)
            plane /= np.float32(deviation)
            if (gaps := np.isnan(plane)).any():
                plane[gaps] = 0
                usable &= ~gaps
        return values, usable
