"""Find the user's models, and what is known of each."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsSettings

from sicmix.errors import InputError
from sicmix.formats.manifest import read_manifest, stored_kind
from sicmix.formats.model import validation_error
from sicmix_plugin.jobs import working_folder

_ELSEWHERE = "sicmix/models_elsewhere"


@dataclass(frozen=True)
class Entry:
    path: Path
    manifest: Mapping[str, Any]
    evaluation: Mapping[str, Any] | None

    @property
    def scores(self) -> dict[str, float | None]:
        tested = self.evaluation["overall"] if self.evaluation else {}
        return {"val_mae": validation_error(self.manifest), **tested}


def models_folder() -> Path:
    return Path(working_folder(), "models")


def scores_folder(model: Path) -> Path:
    return model.with_name(model.name + ".scores")


def remember(model: Path) -> None:
    """List a model that lies outside the models' folder."""
    QgsSettings().setValue(_ELSEWHERE, list(dict.fromkeys([*_elsewhere(), str(model)])))


def find_models() -> tuple[list[Entry], list[str]]:
    """The models, and why any could not be read."""
    entries, problems = [], []
    for path in dict.fromkeys([*sorted(models_folder().glob("*")), *map(Path, _elsewhere())]):
        try:
            if stored_kind(path) == "model":
                entries.append(_entry(path))
        except (InputError, OSError) as error:
            problems.append(str(error))
    return entries, problems


def _entry(path: Path) -> Entry:
    manifest = read_manifest(path, "model")[1]
    with suppress(InputError):
        evaluation = read_manifest(scores_folder(path), "evaluation")[1]
        if evaluation["model"]["id"] == manifest["id"]:
            return Entry(path, manifest, evaluation)
    return Entry(path, manifest, None)


def _elsewhere() -> list[str]:
    stored = QgsSettings().value(_ELSEWHERE) or []
    return [stored] if isinstance(stored, str) else list(stored)
