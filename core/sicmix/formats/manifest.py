"""The JSON record that says what a stored thing is, and of which version."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Union

from sicmix.errors import InputError
from sicmix.formats.model import upgrade_model
from sicmix.formats.prediction import upgrade_prediction
from sicmix.formats.schemas import unsound_key
from sicmix.replacing import replace_text

PathLike = Union[str, "os.PathLike[str]"]
Paths = Union[PathLike, Sequence[PathLike]]

VERSIONS = {
    "labels": 1,
    "charts": 1,
    "scene": 1,
    "catalogue": 1,
    "model": 2,
    "prediction": 2,
    "evaluation": 1,
    "agreement": 1,
    "study": 1,
    "edge": 1,
    "simulation": 1,
    "checkpoint": 1,
}
_FROM_VERSION_1 = {"model": upgrade_model, "prediction": upgrade_prediction}
_MOST_BYTES = 2**28  # a catalogue takes about 10 kB a scene
_MADE_BY = {"scene": "prepare", "catalogue": "match", "model": "train", "prediction": "predict"}


class Manifest(dict):
    """A JSON object whose missing keys are reported as damage to its file."""

    def __init__(self, content: Mapping[str, Any], origin: str) -> None:
        super().__init__(content)
        self.origin = origin

    def __missing__(self, key: str) -> Any:
        raise InputError(f"{self.origin} is damaged: it lacks {key!r}. Copy or make it again.")


def manifest_text(kind: str, content: Mapping[str, Any]) -> str:
    header = {"format": f"sicmix-{kind}", "version": VERSIONS[kind]}
    return json.dumps({**header, **content}, indent=1, ensure_ascii=False, allow_nan=False)


def parse_manifest(kind: str, text: str | bytes, origin: PathLike) -> Manifest:
    try:
        content = json.loads(text, object_hook=lambda part: Manifest(part, str(origin)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is damaged ({error}). Copy or make it again.") from None
    if not isinstance(content, Manifest) or content.get("format") != f"sicmix-{kind}":
        raise InputError(f"{origin} does not describe a SICMix {kind}. Give one that SICMix made.")
    if content["version"] not in range(1, VERSIONS[kind] + 1):
        raise InputError(
            f"{origin} has {kind} format version {content['version']}, and this SICMix reads up "
            f"to {VERSIONS[kind]}. Update SICMix."
        )
    if content["version"] == 1 and kind in _FROM_VERSION_1:
        _FROM_VERSION_1[kind](content)
    if key := unsound_key(kind, content):
        problem = f"its {key!r} is not valid" if key in content else f"it lacks {key!r}"
        raise InputError(f"{origin} is damaged: {problem}. Copy or make it again.")
    return content


def write_manifest(folder: Path, kind: str, content: Mapping[str, Any]) -> None:
    replace_text(folder / f"{kind}.json", manifest_text(kind, content) + "\n")


def read_manifest(path: PathLike, kind: str) -> tuple[Path, Manifest]:
    """The folder and manifest of a stored thing, named by its folder or by any file in it."""
    folder = folder_of(path)
    file = folder / f"{kind}.json"
    if not Path(path).exists():
        raise InputError(f"{path} does not exist. Check the path of the {kind}.")
    if not file.is_file():
        found = stored_kind(folder)
        problem = f"is a {found}, not a {kind}" if found else f"is not a {kind}: no {file.name}"
        remedy = f" Make one with `sicmix {_MADE_BY[kind]}`." if kind in _MADE_BY else ""
        raise InputError(f"{path} {problem}.{remedy}")
    if file.stat().st_size > _MOST_BYTES:
        raise InputError(
            f"{file} is over {_MOST_BYTES >> 20} MB, as no {kind}'s is. Make it again."
        )
    return folder, parse_manifest(kind, file.read_bytes(), file)


def as_paths(paths: Paths) -> list[PathLike]:
    """One path stands for a list of one, and not for its letters."""
    return [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)


def folder_of(path: PathLike) -> Path:
    return Path(path).parent if Path(path).is_file() else Path(path)


def stored_kind(folder: Path) -> str | None:
    """What SICMix stored in a folder, if anything. Others write a model.json too."""
    for kind in VERSIONS:
        file = folder / f"{kind}.json"
        if file.is_file():
            with file.open("rb") as stream:
                if f'"sicmix-{kind}"'.encode() in stream.read(
                    min(file.stat().st_size, _MOST_BYTES)
                ):
                    return kind
    return None
