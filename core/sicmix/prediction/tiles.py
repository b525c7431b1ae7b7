"""Run an ensemble over a scene in tiles, with the result of a single pass.

A tile is read with a margin beyond the network's reach, on the pooling stride, and cropped.
Nothing is blended: the mean of Beta parameters is not the mean of distributions.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import torch

from sicmix.distributions.ensemble import Ensemble
from sicmix.formats.grid import Grid, Window
from sicmix.formats.prediction import KINDS
from sicmix.formats.scene import Status
from sicmix.methods import METHODS
from sicmix.models.devices import choose_device
from sicmix.models.stored import Model
from sicmix.scenes.scene import Scene
from sicmix.settings import PredictSettings


@dataclass(frozen=True)
class Tile:
    window: Window  # on the output grid
    status: np.ndarray  # [H, W]; sea is exactly where there is a prediction
    labels: np.ndarray  # [A, H, W]
    ensemble: Ensemble | None  # for the sea pixels, if any


class TiledPredictor:
    def __init__(self, model: Model, scene: Scene, settings: PredictSettings) -> None:
        model.inputs.check(scene, f"the model {model.path}")
        self._inputs, self._scene, self._step = model.inputs, scene, settings.step
        self._kind = KINDS[METHODS[model.method].kind]
        self._device = choose_device(settings.device)
        self._members = model.load_members(self._device)
        self._stride, self._margin = self._members[0].unet.stride, self._members[0].unet.margin

        fine, step = scene.grid, settings.step
        width, height = (len(range(step // 2, side, step)) for side in (fine.width, fine.height))
        self.grid: Grid = replace(
            fine, pixel_size=fine.pixel_size * step, width=width, height=height
        )
        self.windows = self.grid.windows(max(1, settings.tile // step))

    def predict(self, window: Window) -> Tile:
        """The tile for one of `windows`."""
        step, scene = self._step, self._scene
        row, column = (step * start + step // 2 for start in window[:2])
        core = Window(row, column, *(step * (side - 1) + 1 for side in window[2:]))
        status = scene.read_status(core)[::step, ::step]
        labels = scene.read_labels(core)[:, ::step, ::step]
        if not (status == Status.SEA).any():
            return Tile(window, status, labels, None)

        context = self._context(core)
        image, usable = self._inputs.read(scene, context, scene.read_status(context))
        rows, columns = (slice(part.start, part.stop, step) for part in core.within(context))
        wanted = np.zeros_like(usable)
        wanted[rows, columns] = usable[rows, columns]
        status[(status == Status.SEA) & ~usable[rows, columns]] = Status.NO_DATA
        return Tile(window, status, labels, self._run(image, wanted) if wanted.any() else None)

    def _context(self, core: Window) -> Window:
        """All that can influence `core`, within the scene as padded to the stride."""
        stride, grown = self._stride, core.grown(self._margin)
        top, left = (start // stride * stride for start in grown[:2])
        bottom, right, height, width = (
            math.ceil(end / stride) * stride
            for end in (
                grown.row + grown.height,
                grown.column + grown.width,
                *self._scene.grid.whole[2:],
            )
        )
        return Window(top, left, bottom - top, right - left).clipped(height, width)

    @torch.inference_mode()
    def _run(self, image: np.ndarray, wanted: np.ndarray) -> Ensemble:
        images = torch.from_numpy(image[None]).to(self._device)
        positions = torch.from_numpy(np.flatnonzero(wanted)).to(self._device)
        outputs = (
            m.head(m(images).flatten(0, 2).index_select(0, positions)) for m in self._members
        )
        by_parameter = zip(*(output.parameters() for output in outputs))
        stacked = (torch.stack([part.movedim(0, -1) for part in parts]) for parts in by_parameter)
        return self._kind(*(parameter.cpu().numpy() for parameter in stacked))
