"""Every setting, defined once. Flags, Processing parameters and dialogs are made from these."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field, fields
from datetime import date
from numbers import Integral, Real
from typing import Any

from sicmix.errors import InputError
from sicmix.intervals import TENTHS, Bins
from sicmix.methods import METHODS
from sicmix.overrides import values_of
from sicmix.vocabularies.dialects import DIALECTS
from sicmix.vocabularies.sigrid import CONVENTIONS


@dataclass(frozen=True)
class Setting:
    """How one value is described and checked. A default of None means "worked out"."""

    type: type
    default: Any
    label: str
    help: str
    choices: tuple[str, ...] = ()
    minimum: float = -math.inf
    maximum: float = math.inf
    advanced: bool = False
    per_chart: bool = False  # see `sicmix.overrides`

    def parse(self, text: str) -> Any:
        """From what a person typed."""
        try:
            return self.type(text.replace(",", ".") if self.type is float else text)
        except ValueError:
            kind = "a whole number" if self.type is int else "a number"
            raise InputError(f"{self.label} is '{text}'. Give {kind}.") from None

    def check(self, name: str, value: Any) -> None:
        if value is None and self.default is None:
            return
        subject = f"{self.label} ({flag(name)})"
        accepted: dict[type, Any] = {int: Integral, float: Real}
        if not isinstance(value, accepted.get(self.type, self.type)):
            raise InputError(f"{subject} must be of type {self.type.__name__}, not {value!r}.")
        if self.choices and value not in self.choices:
            raise InputError(f"{subject} is {value!r}. Choose one of {', '.join(self.choices)}.")
        if self.type in accepted and not self.minimum <= value <= self.maximum:
            raise InputError(
                f"{subject} is {value}. Give a value from {self.minimum:g} to {self.maximum:g}."
            )


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _setting(kind: type, default: Any, label: str, help: str, **more: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(kind, default, label, help, **more)})


def _number(kind: type, default: Any, bounds: tuple[float, float], *text: str, **more: Any) -> Any:
    return _setting(kind, default, *text, minimum=bounds[0], maximum=bounds[1], **more)


def _override(label: str, help: str) -> Any:
    help += " For some charts only, write NAME=VALUE;NAME=VALUE with sources or file names."
    return _setting(str, None, label, help, advanced=True, per_chart=True)


def _seed() -> Any:
    return _number(int, 0, (0, 2**31 - 1), "Seed", "The same seed repeats a run.", advanced=True)


def _sources() -> Any:
    help = "Use only their labels, as in NIC,DMI. By default all."
    return _setting(str, None, "Agencies", help, advanced=True)


def _device() -> Any:
    return _setting(
        str,
        "auto",
        "Device",
        "auto takes a CUDA GPU, then an Apple GPU, then the CPU.",
        choices=("auto", "cpu", "cuda", "mps"),
    )


@dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for name, setting in self.described().items():
            value = getattr(self, name)
            setting.check(name, value)
            if value is not None:  # NumPy numbers would not survive JSON
                object.__setattr__(self, name, setting.type(value))

    @classmethod
    def described(cls) -> dict[str, Setting]:
        return {member.name: member.metadata["setting"] for member in fields(cls)}


@dataclass(frozen=True)
class ChartSettings(Settings):
    convention: str = _setting(
        str,
        "centred",
        "Reading of a single tenth",
        "SIGRID-3 gives a code such as 40 no width: centred reads it as 35 to 45 percent, "
        "upper as 30 to 40, exact as 40.",
        choices=tuple(CONVENTIONS),
    )
    field: str | None = _override("Concentration field", "By default it is found by its name.")
    codes: str | None = _override("Kind of code", f"One of {', '.join(DIALECTS)}.")
    vocabulary: str | None = _override(
        "Own vocabulary", "A CSV file with the columns code, lower and upper."
    )
    chart_time: str | None = _override("Chart time", "In UTC, as in 2025-03-06T18:00.")
    chart_crs: str | None = _override("Chart CRS", "Where a chart's own is missing or wrong.")
    date_order: str = _setting(
        str,
        "auto",
        "Order of day and month",
        "For a date such as 03042025. auto reads it only if just one order is possible.",
        choices=("auto", "dmy", "mdy"),
        advanced=True,
    )
    axis_order: str = _setting(
        str,
        "auto",
        "Order of axes in GML",
        "Producers differ. auto takes the order that puts the chart where there can be ice.",
        choices=("auto", "lonlat", "latlon"),
        advanced=True,
    )
    skip_unknown: bool = _setting(
        bool,
        False,
        "Leave unknown codes unlabelled",
        "Warn of them, instead of refusing the chart.",
        advanced=True,
    )


@dataclass(frozen=True)
class GridSettings(Settings):
    pixel_size: float | None = _number(
        float, None, (1, 100_000), "Pixel size in metres", "The side of an output pixel."
    )
    crs: str | None = _setting(
        str,
        None,
        "Output CRS",
        "A projected CRS in metres. By default EPSG:3413, or EPSG:3976 south of the equator.",
        advanced=True,
    )


@dataclass(frozen=True)
class HarmonizeSettings(GridSettings, ChartSettings):
    bins: int | None = _number(
        int,
        None,
        (2, 100),
        "Number of equal bins",
        "Measure W1 on this many equal bins instead of the 11 tenths 0, 1, … 10.",
        advanced=True,
    )
    distribution: bool = _setting(
        bool,
        False,
        "Write the harmonized distribution",
        "Add one band a bin, holding the sources' mean mass there.",
        advanced=True,
    )

    @property
    def bin_grid(self) -> Bins:
        return TENTHS if self.bins is None else Bins.equal(self.bins)


@dataclass(frozen=True)
class ReadSettings(ChartSettings):
    units: str = _setting(
        str,
        "auto",
        "Backscatter units",
        "Whether a GeoTIFF holds dB or linear power. auto tells from the values.",
        choices=("auto", "db", "linear"),
        advanced=True,
    )


@dataclass(frozen=True)
class PrepareSettings(GridSettings, ReadSettings):
    coarse_land: bool = _setting(
        bool,
        False,
        "Charts overrule the land layer",
        "For a coarse coastline: what a chart labels stays sea.",
        advanced=True,
    )


@dataclass(frozen=True)
class SplitSettings(Settings):
    split: str = _setting(
        str,
        "random",
        "Split",
        "random deals scenes out by the seed. date tests on the latest. pair tests on the scenes "
        "where two chosen agencies overlap. Scenes of one place and day always stay together.",
        choices=("random", "date", "pair"),
    )
    shares: str = _setting(
        str, "70,10,20", "Shares of the split", "Training, validation and test.", advanced=True
    )
    split_dates: str | None = _setting(
        str,
        None,
        "Dates of the split",
        "For a split by date: the first day of validation and of testing, as in "
        "2024-07-01,2025-01-01. By default the shares decide.",
        advanced=True,
    )
    test_pair: str | None = _setting(
        str, None, "Agencies to test on", "For a split by pair, as in NIC,DMI.", advanced=True
    )
    seed: int = _seed()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.split_starts and self.split != "date":
            raise InputError("--split-dates has no effect here. Add --split date.")
        if (self.split == "pair") != (len((self.test_pair or "").split(",")) == 2):
            raise InputError("Give --split pair together with two agencies: --test-pair NIC,DMI.")
        if len(self.fractions) != 3:
            raise InputError(f"--shares is {self.shares!r}. Give three numbers, as in 70,10,20.")

    @property
    def fractions(self) -> list[float]:
        shares = _numbers(self.shares, "[,/]")
        return [share / sum(shares) for share in shares] if sum(shares) else []

    @property
    def split_starts(self) -> list[str]:
        try:
            days = [date.fromisoformat(day.strip()) for day in (self.split_dates or "").split(",")]
        except ValueError:
            days = []
        if self.split_dates and (len(days) != 2 or days[0] > days[1]):
            raise InputError(
                f"--split-dates is {self.split_dates!r}. Give two, as in 2024-07-01,2025-01-01."
            )
        return [day.isoformat() for day in days]


@dataclass(frozen=True)
class MatchSettings(SplitSettings, PrepareSettings):
    validity: str | None = _override(
        "Validity of charts in hours",
        "How far an image may lie from a chart's time: HOURS, or BEFORE/AFTER. By default 84 for "
        "weekly charts, 12 for DMI's and 36 for others.",
    )
    amsr2_hours: float = _number(
        float, 12.0, (0, 240), "AMSR2 within hours", "Before or after the image.", advanced=True
    )
    min_sources: int = _number(
        int,
        1,
        (0, 16),
        "Fewest agencies",
        "An image charted by fewer is passed over. 0 also prepares uncharted images, to predict.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for text in values_of(self.validity):
            validity_hours(text)


def validity_hours(text: str) -> tuple[float, float]:
    hours = _numbers(text, "/")
    if len(hours) not in (1, 2):
        raise InputError(f"--validity is {text!r}. Give hours, as in 36, NIC=84 or NIC=72/24.")
    return hours[0], hours[-1]


def _numbers(text: str, separator: str) -> list[float]:
    """Nothing, unless all are numbers from 0 up."""
    parts = [part.strip() for part in re.split(separator, text)]
    return list(map(float, parts)) if all(re.fullmatch(r"\d+\.?\d*", p) for p in parts) else []


PRESETS: dict[str, dict[str, Any]] = {
    "quick": {
        "epochs": 7,
        "iterations": 60,
        "batch": 10,
        "crop": 64,
        "widths": "8,16,32",
        "learning_rate": 6e-3,
        "validation_crops": 100,
    },
    "paper": {
        "epochs": 30,
        "iterations": 400,
        "batch": 16,
        "crop": 256,
        "widths": "32,64,128,256",
        "learning_rate": 3e-4,
        "validation_crops": 1024,
    },
}


def _preset_value(kind: type, bounds: tuple[float, float], label: str, help: str) -> Any:
    return _number(kind, None, bounds, label, f"{help} By default the preset's.", advanced=True)


@dataclass(frozen=True)
class TrainSettings(Settings):
    """What is left as None is filled in from the preset and the method."""

    preset: str = _setting(
        str,
        "quick",
        "Preset",
        "quick is a narrow network that a CPU trains in about a minute a member. "
        "paper is the published set-up, and wants a GPU.",
        choices=tuple(PRESETS),
    )
    method: str = _setting(
        str, "mixture-decomp", "Method", "The head and the loss.", choices=tuple(METHODS)
    )
    members: int = _number(
        int, 3, (1, 32), "Members", "Independently seeded models. Their spread is u_m."
    )
    channels: str = _setting(
        str,
        "all",
        "Input channels",
        "all takes every channel that the scenes share, sar leaves AMSR2 out, "
        "or list them, as in HH,HV.",
    )
    device: str = _device()
    components: int = _number(
        int,
        None,
        (1, 16),
        "Components (K)",
        "Betas a pixel. By default the method's.",
        advanced=True,
    )
    matching_weight: float = _number(
        float, 1.0, (0, 1000), "Matching weight (λ)", "For mixture-decomp.", advanced=True
    )
    sources: str | None = _sources()
    reference: str = _setting(
        str,
        "NIC,DMI,CIS,NOAA",
        "Reference agencies",
        "hard learns from the first of these that labels a pixel. Others follow by name.",
        advanced=True,
    )
    epochs: int = _preset_value(int, (1, 10_000), "Epochs", "Each ends with a checkpoint.")
    iterations: int = _preset_value(int, (1, 1_000_000), "Iterations", "Batches an epoch.")
    batch: int = _preset_value(int, (2, 4096), "Batch size", "Crops a batch.")
    crop: int = _preset_value(int, (16, 4096), "Crop size", "The side of a crop, in pixels.")
    widths: str = _setting(
        str,
        None,
        "Network widths",
        "Channels of each down stage, as in 8,16,32. By default the preset's.",
        advanced=True,
    )
    learning_rate: float = _preset_value(float, (1e-7, 1), "Learning rate", "AdamW's first rate.")
    weight_decay: float = _number(float, 1e-4, (0, 1), "Weight decay", "AdamW's.", advanced=True)
    validation_crops: int = _preset_value(
        int, (1, 1_000_000), "Validation crops", "Fixed crops that score each epoch."
    )
    loaders: int | None = _number(
        int,
        None,
        (0, 64),
        "Loader processes",
        "Processes that read crops. By default up to 4 on a GPU and none on a CPU.",
        advanced=True,
    )
    seed: int = _seed()

    def __post_init__(self) -> None:
        super().__post_init__()
        defaults = {**PRESETS[self.preset], "components": METHODS[self.method].components}
        for name, value in defaults.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)

        if METHODS[self.method].components == 1 and self.components != 1:
            raise InputError(
                f"The method {self.method} has no components. For them, choose mixture."
            )
        stride = 2 ** len(self.stage_widths)
        if self.crop % stride:
            raise InputError(f"Crop size (--crop) is {self.crop}. Give a multiple of {stride}.")

    @property
    def stage_widths(self) -> tuple[int, ...]:
        parts = [part.strip() for part in self.widths.split(",")]
        if len(parts) > 6 or not all(part.isdecimal() and 0 < int(part) <= 2048 for part in parts):
            raise InputError(
                f"Network widths (--widths) is {self.widths!r}. "
                "Give up to six numbers from 1 to 2048, as in 8,16,32."
            )
        return tuple(map(int, parts))


@dataclass(frozen=True)
class PredictSettings(Settings):
    device: str = _device()
    step: int = _number(
        int,
        1,
        (1, 64),
        "Keep every nth pixel",
        "A coarser, smaller prediction: 5 turns 40 m into 200 m. Pixels are sampled, not averaged.",
    )
    tile: int = _number(
        int,
        768,
        (16, 16384),
        "Tile size",
        "Pixels a side in one pass. It changes memory and speed, never the result.",
        advanced=True,
    )


@dataclass(frozen=True)
class CheckSettings(Settings):
    device: str = _device()


@dataclass(frozen=True)
class EvaluateSettings(Settings):
    split: str = _setting(
        str,
        "test",
        "Split",
        "Which scenes of a catalogue.",
        choices=("test", "val", "train", "all"),
    )
    device: str = _device()
    sources: str | None = _sources()
    sample: int = _number(
        int,
        100_000,
        (100, 5_000_000),
        "Sampled pixels",
        "About this many are used for ranks and for scores of whole distributions.",
        advanced=True,
    )
    resamples: int = _number(
        int, 200, (0, 10_000), "Resamples", "Draws of scenes behind each interval.", advanced=True
    )
    seed: int = _seed()


@dataclass(frozen=True)
class AgreementSettings(ChartSettings):
    pixel_size: float | None = _number(
        float,
        None,
        (1, 100_000),
        "Pixel size in metres",
        "For charts; by default 1000.",
        advanced=True,
    )


@dataclass(frozen=True)
class StudySettings(Settings):
    device: str = _device()


@dataclass(frozen=True)
class StudyDesign(Settings):
    """The section [study] of a study's settings file."""

    experiments: str = _setting(str, "all", "Experiments", "all, or a list.")
    methods: str = _setting(str, "all", "Methods", "all, or a list.")
    seeds: int = _number(int, 3, (1, 32), "Seeds", "Runs of each method, which form its ensemble.")
    seed: int = _seed()
    sample: int = _number(int, 100_000, (100, 5_000_000), "Sampled pixels", "As for evaluate.")
    transfer_agency: str | None = _setting(
        str, None, "Agency of the transfer in time", "By default the one with the most scenes."
    )
    recovery_steps: int = _number(int, 400, (1, 100_000), "Steps of Recovery", "For each run.")


@dataclass(frozen=True)
class SimulateSettings(ChartSettings):
    scenes: int = _number(int, 8, (1, 1000), "Scenes", "How many to make.")
    size: int = _number(int, 384, (32, 4096), "Scene size", "Pixels a side.")
    pixel_size: float = _number(
        float, 250.0, (20, 5000), "Pixel size in metres", "The side of a SAR pixel."
    )
    native: bool = _setting(
        bool,
        False,
        "Native formats",
        "Write Sentinel-1 products, AMSR2 swaths and packed charts, as downloads come, "
        "instead of GeoTIFFs and shapefiles.",
    )
    seed: int = _seed()
