"""Settings for scoring and comparing."""

from __future__ import annotations

from dataclasses import dataclass

from sicmix.settings.base import (
    Settings,
    device_setting,
    number,
    scheduler_setting,
    seed_setting,
    setting,
    sources_setting,
)
from sicmix.settings.reading import ChartSettings


@dataclass(frozen=True)
class EvaluateSettings(Settings):
    split: str = setting(
        str,
        "test",
        "Split",
        "Which scenes of a catalogue.",
        choices=("test", "val", "train", "all"),
    )
    device: str = device_setting()
    sources: str | None = sources_setting()
    sample: int = number(
        int,
        100_000,
        (100, 5_000_000),
        "Sampled pixels",
        "About this many are used for ranks and for scores of whole distributions.",
        advanced=True,
    )
    resamples: int = number(
        int, 200, (0, 10_000), "Resamples", "Draws of scenes behind each interval.", advanced=True
    )
    seed: int = seed_setting()


@dataclass(frozen=True)
class AgreementSettings(ChartSettings):
    pixel_size: float | None = number(
        float,
        None,
        (1, 100_000),
        "Pixel size in metres",
        "For charts; by default 1000.",
        advanced=True,
    )


@dataclass(frozen=True)
class StudySettings(Settings):
    device: str = device_setting()
    scheduler: str | None = scheduler_setting()


@dataclass(frozen=True)
class StudyDesign(Settings):
    """The section [study] of a study's settings file."""

    experiments: str = setting(str, "all", "Experiments", "all, or a list.")
    methods: str = setting(str, "all", "Methods", "all, or a list.")
    seeds: int = number(int, 3, (1, 32), "Seeds", "Runs of each method, which form its ensemble.")
    seed: int = seed_setting()
    sample: int = number(int, 100_000, (100, 5_000_000), "Sampled pixels", "As for evaluate.")
    transfer_agency: str | None = setting(
        str, None, "Agency of the transfer in time", "By default the one with the most scenes."
    )
    recovery_steps: int = number(int, 400, (1, 100_000), "Steps of Recovery", "For each run.")
