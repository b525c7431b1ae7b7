"""Predict many scenes, each into a folder of its own."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sicmix.errors import InputError
from sicmix.formats.catalogue import scene_folders
from sicmix.formats.manifest import PathLike, folder_of, read_manifest, stored_kind
from sicmix.models.devices import choose_device
from sicmix.models.stored import Model
from sicmix.prediction.predict import predict
from sicmix.reporting import QUIET, Reporter
from sicmix.settings import BatchSettings


def predict_all(
    model: PathLike,
    scenes: Sequence[PathLike],
    out: PathLike,
    settings: BatchSettings | None = None,
    *,
    overwrite: bool = False,
    reporter: Reporter = QUIET,
) -> dict[str, Any]:
    """Write `out/NAME` for each scene of these folders or catalogues.

    What this model has already predicted is skipped. A scene that fails is only listed.
    """
    settings, trained = settings or BatchSettings(), Model(model)
    choose_device(settings.device)
    folders = list(
        map(folder_of, scene_folders(scenes, None if settings.split == "all" else settings.split))
    )
    if not any(stored_kind(folder) == "scene" for folder in folders):
        raise InputError(
            f"{', '.join(map(str, scenes))} holds no such scene. To make scenes from downloads, "
            "run `sicmix match FOLDER --min-sources 0`."
        )
    if Path(out).is_file() or stored_kind(Path(out)):
        raise InputError(f"{out} cannot hold the predictions. Name a folder of their own.")
    lists: dict[str, list[Any]] = {"predicted": [], "skipped": [], "problems": []}
    simulated = trained.manifest["simulated"]
    for index, folder in enumerate(folders):
        target = Path(out, folder.resolve().name)
        part = reporter.part(index / len(folders), (index + 1) / len(folders), target.name)
        try:
            scene = read_manifest(folder, "scene")[1]
            simulated |= scene["simulated"]
            if str(target) in lists["predicted"] + lists["skipped"]:
                raise InputError(f"{folder} has the name of another scene. Rename it.")
            if _is_done(target, trained.manifest["id"], scene, settings.step):
                lists["skipped"].append(str(target))
            else:
                predict(model, folder, target, settings, overwrite=overwrite, reporter=part)
                lists["predicted"].append(str(target))
        except InputError as error:
            lists["problems"].append({"path": str(folder), "reason": str(error)})
    if len(lists["problems"]) == len(folders):
        raise InputError("\n".join(problem["reason"] for problem in lists["problems"][:10]))
    return {"out": str(out), "simulated": simulated, **lists}


def _is_done(target: Path, model: str, scene: dict[str, Any], step: int) -> bool:
    if stored_kind(target) != "prediction":
        return False
    made = read_manifest(target, "prediction")[1]
    earlier = made["model"]["id"], made["scene"]["id"], made["labels"], made["step"]
    return earlier == (model, scene["id"], scene["labels"], step)
