"""Bring one image's scene up to date."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from sicmix.archive.findings import FILE_FAULTS, Finding, reason_for
from sicmix.archive.ledger import SCENE_SETTINGS, Ledger
from sicmix.archive.pairing import Pairer, Pairing
from sicmix.archive.survey import Survey
from sicmix.charts.land import Land
from sicmix.formats.grid import Grid
from sicmix.formats.manifest import stored_kind
from sicmix.formats.memo import Memo
from sicmix.formats.scene import AMSR2_CHANNELS
from sicmix.formats.staging import staged_folder
from sicmix.rasters.sphere import Caps
from sicmix.reporting import SILENT, Reporter
from sicmix.scenes.prepare import EmptyScene, SceneInputs, write_scene
from sicmix.sensors.opening import open_brightness
from sicmix.sensors.radiometers.mosaic import NoCoverage
from sicmix.sensors.radiometers.source import Brightness
from sicmix.settings import MatchSettings


class Updater:
    """A scene outlives its downloads: without `overwrite`, nothing that it holds is given up."""

    def __init__(
        self,
        ledger: Ledger,
        survey: Survey,
        pairer: Pairer,
        memo: Memo,
        land: Land | None,
        settings: MatchSettings,
        overwrite: bool,
    ) -> None:
        self._ledger, self._survey, self._pairer, self._memo = ledger, survey, pairer, memo
        self._land, self._settings, self._overwrite = land, settings, overwrite
        self._present = {finding.key for finding in survey.found}
        self._paths = {finding.paths[0] for finding in survey.found}
        self._land_input = {f"land {land.key} {settings.coarse_land}": "--land"} if land else {}
        self.prepared: list[str] = []
        self.current: set[str] = set()  # the images that have their scene

    def update(self, image: Finding, reporter: Reporter) -> None:
        path = image.paths[0]
        if image.key in self.current:
            self._survey.skipped[path] = f"{path} is a copy of an image that has its scene."
            return
        try:
            if reason := self._update(self._pairer.pair(image), reporter):
                self._survey.skipped[path] = reason
            else:
                self.current.add(image.key)
        except FILE_FAULTS as error:
            self._survey.problems[path] = reason_for(path, error)

    def _update(self, pairing: Pairing, reporter: Reporter) -> str | None:
        """Returns why the image gets no scene, if it gets none."""
        name = self._ledger.name_for(pairing.image, self._present)
        inputs = {finding.key: finding.paths[0] for finding in pairing.findings} | self._land_input
        settings = {key: getattr(self._settings, key) for key in SCENE_SETTINGS}
        record = self._ledger.records.get(name)
        enough = len(pairing.sources) >= self._settings.min_sources

        if record and stored_kind(self._ledger.scene_path(name)) == "scene":
            earlier = record["inputs"]
            if enough and earlier.keys() == inputs.keys() and record["settings"] == settings:
                record["inputs"] = inputs  # the files may have moved
                return None
            gone = [path for key, path in earlier.items() if self._is_gone(key, path)]
            if gone and not self._overwrite:
                if inputs.keys() - earlier.keys():
                    reporter.warning(
                        f"{name} has new inputs, but is kept as it is, since {gone[0]} is not "
                        "among them now. Give that again, or do without it with --overwrite."
                    )
                return None

        reason = self._pairer.why_unpaired(pairing) if not enough else None
        attempt = [sorted(inputs), settings]
        reason = reason or self._memo.recall(attempt, lambda: None)
        if not reason:
            try:
                self._prepare(name, pairing, inputs, reporter)
                return None
            except EmptyScene as error:
                self._memo.note(attempt, reason := str(error))
        self._ledger.records.pop(name, None)
        return reason

    def _is_gone(self, key: str, path: str) -> bool:
        """Neither moved, nor replaced by a newer version."""
        if path == "--land":
            return self._land is None
        return key not in self._present and path not in self._paths

    def _prepare(
        self, name: str, pairing: Pairing, keys: dict[str, str], reporter: Reporter
    ) -> None:
        damaged: dict[str, str] = {}
        inputs = SceneInputs(
            sar=list(map(Path, pairing.image.paths)),
            charts=list(map(self._pairer.load, pairing.charts)),
            amsr2=[_Tolerated(Path(file.paths[0]), damaged.__setitem__) for file in pairing.amsr2],
            land=self._land,
        )
        try:
            manifest = self._write(name, inputs, reporter)
        except NoCoverage:
            manifest = self._write(name, replace(inputs, amsr2=[]), reporter)
        finally:
            self._survey.problems |= damaged
        self._ledger.add(name, pairing.image, keys, manifest)
        self.prepared.append(name)

    def _write(self, name: str, inputs: SceneInputs, reporter: Reporter) -> dict:
        with staged_folder(self._ledger.scene_path(name), "scene", overwrite=True) as folder:
            return write_scene(folder, inputs, self._settings, reporter)


class _Tolerated(Brightness):
    """Damage that shows only on reading costs the scene this file, and no more."""

    def __init__(self, path: Path, report: Callable[[str, str], None]) -> None:
        self._file, self._report = open_brightness(path, SILENT), report
        self.path, self.sensor = path, self._file.sensor
        self.time, self.simulated = self._file.time, self._file.simulated

    def read(self, grid: Grid) -> tuple[np.ndarray, datetime | None]:
        try:
            return self._file.read(grid)
        except FILE_FAULTS as error:
            self._report(str(self.path), reason_for(self.path, error))
            return np.full((len(AMSR2_CHANNELS), grid.height, grid.width), np.nan), None

    def reach(self) -> Caps:
        return self._file.reach()
