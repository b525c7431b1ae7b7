"""Do a study's work. What was done before, in this folder, is not done again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sicmix.errors import InputError
from sicmix.evaluation.evaluate import evaluate
from sicmix.experiments.design import Trial
from sicmix.experiments.plan import Plan
from sicmix.experiments.recovery import recover
from sicmix.formats.manifest import read_manifest
from sicmix.formats.memo import Memo
from sicmix.reporting import Reporter
from sicmix.settings import EvaluateSettings
from sicmix.training.checkpoints import OtherRun
from sicmix.training.ensemble import train


class Runner:
    def __init__(self, folder: Path, plan: Plan, device: str, overwrite: bool) -> None:
        self._folder, self._plan, self._device, self._overwrite = folder, plan, device, overwrite
        self._memo = Memo(folder / "results.json")

    def remembered(self, question: Any, answer: Callable[[], Any]) -> Any:
        result = self._memo.recall(question, answer)
        self._memo.save()
        return result

    def score(self, trial: Trial, reporter: Reporter) -> dict[str, Any]:
        model, design = self._folder / "models" / trial.name, self._plan.design
        self._train(trial, model, reporter.part(0, 0.9))
        scoring = EvaluateSettings(
            sources=trial.test_sources, sample=design.sample, seed=design.seed
        )
        scenes = [read_manifest(path, "scene")[1] for path in trial.test]
        question = [
            read_manifest(model, "model")[1]["id"],
            [[scene[key] for key in ("id", "labels", "pixels")] for scene in scenes],
            asdict(scoring),
        ]
        scoring, part = replace(scoring, device=self._device), reporter.part(0.9, 1)
        return self.remembered(
            question, lambda: evaluate(model, trial.test, None, scoring, reporter=part)
        )

    def recover(
        self, case: tuple[str, float, bool], index: int, reporter: Reporter
    ) -> dict[str, float]:
        settings = {"iterations": self._plan.design.recovery_steps, "seed": self._plan.design.seed}
        return self.remembered(
            ["recovery", case, index, settings],
            lambda: recover(*case, index, settings | {"device": self._device}, reporter),
        )

    def _train(self, trial: Trial, model: Path, reporter: Reporter) -> None:
        more = {"channels": trial.channels, "sources": trial.train_sources, "device": self._device}
        arguments = trial.train, model, self._plan.settings(trial.method, **more)
        try:
            train(*arguments, validation=trial.validation, resume=True, reporter=reporter)
        except OtherRun:
            if not self._overwrite:
                raise InputError(
                    f"{self._folder} holds models from other scenes or settings. Repeat those, "
                    "name another folder, or train anew with --overwrite."
                ) from None
            train(*arguments, validation=trial.validation, overwrite=True, reporter=reporter)
