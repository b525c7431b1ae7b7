"""Run a model over one scene, and keep only sums and a sample of its pixels."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from sicmix.distributions.ensemble import Ensemble
from sicmix.evaluation import totals
from sicmix.evaluation.edges import BANDS, EdgeBands
from sicmix.evaluation.sample import Columns, joined, pixel_columns
from sicmix.evaluation.yardstick import yardstick_sums
from sicmix.formats.grid import Window
from sicmix.formats.scene import Status
from sicmix.intervals import distinct_sets, mean_of_present
from sicmix.models.stored import Model
from sicmix.prediction.tiles import TiledPredictor
from sicmix.reporting import Reporter
from sicmix.scenes.scene import Scene
from sicmix.settings import PredictSettings


class SceneScores:
    """Each of these is keyed by a source, or by None for the consensus."""

    sums: dict[str | None, np.ndarray]
    samples: dict[str | None, Columns]

    def __init__(
        self,
        model: Model,
        scene: Scene,
        settings: PredictSettings,
        chance: float,
        seed: int,
        reporter: Reporter,
    ) -> None:
        """`scene` has the model's pixel size. `chance` is that of a pixel being sampled."""
        self.scene = scene
        keys = (None, *scene.table.sources)
        self.sums = {key: totals.added([]) for key in keys}
        self.member_errors = np.zeros(len(model.manifest["members"]))
        self.floor = np.zeros((3, len(BANDS)))  # pixels with two sources; their floor; their error
        self.yardstick = np.zeros(4)
        parts: dict[str | None, list[Columns]] = {key: [] for key in keys}
        with closing(scene):
            bands = EdgeBands(scene)
            for window, kept, ensemble, sets, rows in _tiles(model, scene, settings, reporter):
                lower, upper = scene.table.bounds(sets)
                midpoints = (lower + upper) / 2
                self._add(ensemble, midpoints, rows, bands.over(window)[kept])
                if not model.is_formula:
                    mean, label = ensemble.member_means().mean(0), mean_of_present(midpoints)[rows]
                    self.yardstick += yardstick_sums(scene, window, kept, mean, label)
                lots = _lots(window, kept, scene, seed)
                chosen = np.flatnonzero(lots < chance)
                sampled = ensemble.take(chosen), lower[rows[chosen]], upper[rows[chosen]]
                for key, columns in zip(keys, pixel_columns(*sampled)):
                    parts[key].append(columns)
        self.samples = {key: joined(columns) for key, columns in parts.items()}

    def _add(
        self, ensemble: Ensemble, midpoints: np.ndarray, rows: np.ndarray, bands: np.ndarray
    ) -> None:
        pixel_km2 = (self.scene.grid.pixel_size / 1000) ** 2
        members, consensus = ensemble.member_means(), mean_of_present(midpoints)
        mean, label = members.mean(0, float), consensus[rows]
        self.sums[None] += totals.error_sums(mean, label, pixel_km2)
        self.member_errors += np.abs(members - label).sum(1)
        for source, own in zip(self.scene.table.sources, midpoints.T):
            present = np.isfinite(own)[rows]
            self.sums[source] += totals.error_sums(mean[present], own[rows[present]], pixel_km2)
        shared = (np.isfinite(midpoints).sum(1) >= 2)[rows]
        floor = mean_of_present(np.abs(midpoints - consensus[:, None]))[rows]
        for total, values in zip(self.floor, (1, floor, np.abs(mean - label))):
            total += np.bincount(bands, shared * values, len(BANDS))


def _tiles(
    model: Model, scene: Scene, settings: PredictSettings, reporter: Reporter
) -> Iterator[tuple[Window, np.ndarray, Ensemble, np.ndarray, np.ndarray]]:
    """For the labelled pixels of each tile: where they lie, their prediction and label sets."""
    predictor = TiledPredictor(model, scene, settings)
    for tile in predictor.tiles(reporter, "Scoring", lambda w: bool(scene.read_labels(w).any())):
        sea, labelled = tile.status == Status.SEA, tile.labels.any(0)
        if tile.ensemble and (kept := sea & labelled).any():
            ensemble = tile.ensemble.take(np.flatnonzero(labelled[sea]))
            yield tile.window, kept, ensemble, *distinct_sets(tile.labels[:, kept])


def _lots(window: Window, kept: np.ndarray, scene: Scene, seed: int) -> np.ndarray:
    """A number in [0, 1) from each pixel's place alone, whatever the tiles or the model."""
    rows, columns = np.nonzero(kept)
    place = (rows + window.row) * scene.grid.width + columns + window.column
    salt = np.random.SeedSequence([seed, *scene.manifest["id"].encode()]).generate_state(1, "u8")
    state = place.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + salt  # SplitMix64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return (state >> np.uint64(11)) / 2.0**53
