"""Bring one image's scene up to date."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from sicmix.archive.findings import FILE_FAULTS, Finding, reason_for
from sicmix.archive.ledger import SCENE_SETTINGS, Ledger
from sicmix.archive.making import make_scene
from sicmix.archive.pairing import Pairer, Pairing
from sicmix.archive.survey import Survey
from sicmix.charts.land import Land
from sicmix.formats.manifest import stored_kind
from sicmix.formats.memo import Memo
from sicmix.jobs.local import Job, Jobs, Outcome
from sicmix.reporting import Reporter
from sicmix.scenes.prepare import EmptyScene, SceneInputs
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
        jobs: Jobs,
    ) -> None:
        self._jobs, self._submitted = jobs, set[str]()
        self._ledger, self._survey, self._pairer, self._memo = ledger, survey, pairer, memo
        self._land, self._settings, self._overwrite = land, settings, overwrite
        self._present = {finding.key for finding in survey.found}
        self._paths = {finding.paths[0] for finding in survey.found}
        self._land_input = {f"land {land.key} {settings.coarse_land}": "--land"} if land else {}
        if settings.coastline:
            self._land_input[f"coastline {settings.coarse_land}"] = "--coastline"
        self.prepared: list[str] = []
        self.current: set[str] = set()  # the images that have their scene

    def update(self, image: Finding, reporter: Reporter) -> None:
        path = image.paths[0]
        if self._submitted & {image.key, self._ledger.name_for(image, self._present).lower()}:
            self._jobs.wait()  # for the scene of its copy or its namesake
        if image.key in self.current:
            self._survey.skipped[path] = f"{path} is a copy of an image that has its scene."
            return
        try:
            job = self._needed_job(self._pairer.pair(image), reporter)
        except FILE_FAULTS as error:
            self._survey.problems[path] = reason_for(path, error)
            return
        if job:
            self._jobs.submit(job[0], reporter, job[1])

    def _needed_job(
        self, pairing: Pairing, reporter: Reporter
    ) -> tuple[Job, Callable[[Outcome], None]] | None:
        """None where the image has its scene, or can get none."""
        image, name = pairing.image, self._ledger.name_for(pairing.image, self._present)
        inputs = {finding.key: finding.paths[0] for finding in pairing.findings} | self._land_input
        settings = {key: getattr(self._settings, key) for key in SCENE_SETTINGS}
        record = self._ledger.records.get(name)
        enough = len(pairing.sources) >= self._settings.min_sources

        if record and stored_kind(self._ledger.scene_path(name)) == "scene":
            earlier = record["inputs"]
            if enough and earlier.keys() == inputs.keys() and record["settings"] == settings:
                record["inputs"] = inputs  # the files may have moved
                self.current.add(image.key)
                return None
            gone = [path for key, path in earlier.items() if self._is_gone(key, path)]
            if gone and not self._overwrite:
                if inputs.keys() - earlier.keys():
                    reporter.warning(
                        f"{name} has new inputs, but is kept as it is, since {gone[0]} is not "
                        "among them now. Give that again, or do without it with --overwrite."
                    )
                self.current.add(image.key)
                return None

        reason = self._pairer.why_unpaired(pairing) if not enough else None
        attempt = [sorted(inputs), settings]
        if reason := reason or self._memo.recall(attempt, lambda: None):
            self._pass_over(image, name, reason)
            return None
        charts = list(map(self._pairer.load, pairing.charts))
        given = SceneInputs(list(map(Path, image.paths)), charts, [], self._land)
        amsr2 = [Path(file.paths[0]) for file in pairing.amsr2]
        self._submitted |= {image.key, name.lower()}
        job = partial(make_scene, self._ledger.scene_path(name), given, amsr2, self._settings)
        return job, partial(self._record, image, name, inputs, attempt)

    def _record(
        self, image: Finding, name: str, inputs: dict[str, str], attempt: object, outcome: Outcome
    ) -> None:
        try:
            manifest, damaged = outcome()
        except EmptyScene as error:
            self._memo.note(attempt, str(error))
            self._pass_over(image, name, str(error))
        except FILE_FAULTS as error:
            self._survey.problems[image.paths[0]] = reason_for(image.paths[0], error)
        else:
            self._survey.problems |= damaged
            self._ledger.add(name, image, inputs, manifest)
            self.prepared.append(name)
            self.current.add(image.key)

    def _pass_over(self, image: Finding, name: str, reason: str) -> None:
        self._ledger.records.pop(name, None)
        self._survey.skipped[image.paths[0]] = reason

    def _is_gone(self, key: str, path: str) -> bool:
        """Neither moved, nor replaced by a newer version."""
        if path == "--land":
            return self._land is None
        if path == "--coastline":
            return not self._settings.coastline
        return key not in self._present and path not in self._paths
