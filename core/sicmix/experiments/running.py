"""Do a study's work. What was done before, in this folder, is not done again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from sicmix.errors import InputError
from sicmix.evaluation.evaluate import evaluate
from sicmix.experiments.design import Trial
from sicmix.experiments.plan import Plan
from sicmix.experiments.recovery import recover
from sicmix.formats.manifest import read_manifest
from sicmix.formats.memo import Memo
from sicmix.jobs.local import Job, Jobs, Outcome
from sicmix.reporting import Reporter
from sicmix.settings import EvaluateSettings, TrainSettings
from sicmix.training.checkpoints import OtherRun
from sicmix.training.ensemble import train

Then = Callable[[Any], None]


class Runner:
    """Results reach `then` at the latest in `wait`."""

    def __init__(self, folder: Path, plan: Plan, device: str, overwrite: bool, jobs: Jobs) -> None:
        self._folder, self._plan, self._device, self._overwrite = folder, plan, device, overwrite
        self._memo, self._jobs, self.wait = Memo(folder / "results.json"), jobs, jobs.wait

    def train(self, trial: Trial, reporter: Reporter, then: Callable[[Outcome], None]) -> None:
        more = {"channels": trial.channels, "sources": trial.train_sources, "device": self._device}
        settings = self._plan.settings(trial.method, **more)
        job = partial(_train, trial, self._model(trial), settings, self._overwrite)
        self._jobs.submit(job, reporter, then)

    def score(self, trial: Trial, reporter: Reporter, then: Then) -> None:
        model, design = self._model(trial), self._plan.design
        scoring = EvaluateSettings(
            sources=trial.test_sources, sample=design.sample, seed=design.seed
        )
        scenes = [read_manifest(path, "scene")[1] for path in trial.test]
        question = [
            read_manifest(model, "model")[1]["id"],
            [[scene[key] for key in ("id", "labels", "pixels")] for scene in scenes],
            asdict(scoring),
        ]
        job = partial(evaluate, model, trial.test, None, replace(scoring, device=self._device))
        self._answer(question, job, reporter, then)

    def recover(
        self, case: tuple[str, float, bool], index: int, reporter: Reporter, then: Then
    ) -> None:
        settings = {"iterations": self._plan.design.recovery_steps, "seed": self._plan.design.seed}
        job = partial(recover, *case, index, settings | {"device": self._device})
        self._answer(["recovery", case, index, settings], job, reporter, then)

    def remembered(self, question: Any, answer: Callable[[], Any]) -> Any:
        result = self._memo.recall(question, answer)
        self._memo.save()
        return result

    def _answer(self, question: Any, job: Job, reporter: Reporter, then: Then) -> None:
        if question in self._memo:
            then(self._memo.recall(question, dict))
        else:
            self._jobs.submit(job, reporter, lambda done: then(self.remembered(question, done)))

    def _model(self, trial: Trial) -> Path:
        return self._folder / "models" / trial.name


def _train(
    trial: Trial, model: Path, settings: TrainSettings, overwrite: bool, reporter: Reporter
) -> None:
    run = partial(
        train, trial.train, model, settings, validation=trial.validation, reporter=reporter
    )
    try:
        run(resume=True)
    except OtherRun:
        if not overwrite:
            raise InputError(
                f"{model.parents[1]} holds models from other scenes or settings. Repeat those, "
                "name another folder, or train anew with --overwrite."
            ) from None
        run(overwrite=True)
