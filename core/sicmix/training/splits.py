"""Check that scenes can be trained on together, and derive a model's inputs from them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sicmix.errors import InputError
from sicmix.formats.catalogue import is_catalogue
from sicmix.formats.manifest import PathLike
from sicmix.formats.scene import AMSR2_CHANNELS, SAR_CHANNELS
from sicmix.models.inputs import ModelInputs
from sicmix.reporting import Reporter
from sicmix.scenes.moments import Moments
from sicmix.scenes.scene import Scene, find_scenes, with_sources
from sicmix.settings import TrainSettings


@dataclass(frozen=True)
class Splits:
    training: list[Scene]
    validation: list[Scene]
    inputs: ModelInputs
    test: list[Scene]  # only recorded

    @property
    def scenes(self) -> list[Scene]:
        return self.training + self.validation


def open_splits(
    training: Sequence[PathLike],
    validation: Sequence[PathLike],
    settings: TrainSettings,
    reporter: Reporter,
) -> Splits:
    """A catalogue brings its own validation scenes, unless others are given."""
    catalogues = list(filter(is_catalogue, training))
    held_out = find_scenes(validation or catalogues, "val")
    given = find_scenes(training, "train")
    if catalogues and not given:
        raise InputError(f"{catalogues[0]} has no training scene. Check its split column.")
    usable, channels = (
        with_sources(given + held_out, settings.sources, settings.reference),
        settings.channels,
    )
    given, held_out = ([scene for scene in part if scene in usable] for part in (given, held_out))
    if catalogues and given:
        given, held_out = _with_usual_channels(given, held_out, channels, reporter)
    held_paths = {scene.path.resolve() for scene in held_out}
    kept = [scene for scene in given if scene.path.resolve() not in held_paths]
    if not given:
        raise InputError("No training scene was given. Make some with `sicmix prepare`.")
    if not kept:
        kept = given
        reporter.warning("The validation scenes are the training scenes, so its MAE will flatter.")
    elif len(kept) < len(given):
        reporter.warning("Scenes that are also named for validation are not trained on.")
    if not held_out:
        reporter.warning("With no validation scene (--val), each member keeps its last epoch.")

    scenes, first = kept + held_out, kept[0]
    inputs = _standardization(kept, _chosen_channels(channels, scenes, reporter))
    for scene in scenes:
        if not scene.labelled_pixels:
            raise InputError(f"{scene.path} has no labels. Prepare it again with --chart.")
        inputs.check(scene, f"a model of {first.path.name}")
        if scene.table.convention != first.table.convention:
            raise InputError(
                f"{scene.path} reads single tenths as {scene.table.convention}, and {first.path} "
                f"as {first.table.convention}. Prepare both with the same --convention."
            )
    return Splits(kept, held_out, inputs, find_scenes(catalogues, "test"))


def _with_usual_channels(
    training: list[Scene], validation: list[Scene], choice: str, reporter: Reporter
) -> tuple[list[Scene], list[Scene]]:
    """An archive is never even. A few scenes without AMSR2 must not cost the model all of it."""
    offered = Counter(_chosen_channels(choice, [scene], reporter) for scene in training)
    usual = max(offered, key=lambda channels: (offered[channels], len(channels)))
    lacking = [scene for scene in training + validation if set(usual) - set(scene.channels)]
    if not lacking or all(scene in lacking for scene in training):
        return training, validation
    reporter.warning(
        f"{len(lacking)} scene(s), such as {lacking[0].path.name}, lack some of "
        f"{', '.join(usual)}, and are left out. To use them, choose fewer --channels."
    )
    return [s for s in training if s not in lacking], [s for s in validation if s not in lacking]


def _chosen_channels(choice: str, scenes: list[Scene], reporter: Reporter) -> tuple[str, ...]:
    known = SAR_CHANNELS + AMSR2_CHANNELS
    group = {"all": known, "sar": SAR_CHANNELS}.get(choice.strip().lower())
    if group is None:
        names = {part.strip().lower() for part in choice.split(",")}
        chosen = tuple(name for name in known if name.lower() in names)
        if len(chosen) != len(names):
            raise InputError(f"--channels is {choice!r}. Give all, sar, or from {','.join(known)}.")
        return chosen

    offered = [name for name in group if any(name in scene.channels for scene in scenes)]
    shared = tuple(name for name in offered if all(name in scene.channels for scene in scenes))
    for scene in scenes:
        if missing := [name for name in offered if name not in scene.channels]:
            problem = f"{scene.path} lacks {', '.join(missing)}, which other scenes have"
            if not set(shared) - {"incidence"}:
                raise InputError(f"{problem}. Give scenes of one polarisation.")
            reporter.warning(f"{problem}, so the model reads only {', '.join(shared)}.")
            break
    return shared


def _standardization(scenes: list[Scene], channels: tuple[str, ...]) -> ModelInputs:
    """From the sea pixels of the training scenes alone."""
    pooled = [
        sum((Moments(**s.manifest["statistics"].get(name, {})) for s in scenes), Moments())
        for name in channels
    ]
    # A channel that never varies would otherwise blow rounding errors up to unit size.
    deviation = tuple(math.sqrt(m.variance) if m.variance > 1e-6 else 1.0 for m in pooled)
    return ModelInputs(
        channels, tuple(m.mean for m in pooled), deviation, scenes[0].grid.pixel_size
    )
