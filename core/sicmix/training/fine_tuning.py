"""Start from a trained model instead of from random weights."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sicmix.errors import InputError
from sicmix.models.stored import UNSUPERVISED, Model
from sicmix.settings import TrainSettings


def settings_like(base: Model, settings: TrainSettings) -> TrainSettings:
    """The base decides the shape of the ensemble. The schedule stays the user's."""
    return replace(
        settings,
        method=base.method,
        components=base.manifest["components"],
        widths=",".join(map(str, base.manifest["widths"])),
        channels=",".join(base.inputs.channels),
        members=len(base.manifest["members"]),
    )


def with_lineage(description: dict[str, Any], base: Model) -> dict[str, Any]:
    """What the base learned from still counts: as seen, as simulated and as a source."""
    earlier = base.manifest
    if description["convention"] != earlier["convention"]:
        raise InputError(
            f"{base.path} learned single tenths as {earlier['convention']}. "
            f"Prepare the scenes with --convention {earlier['convention']}."
        )
    cautions = description["cautions"]
    if UNSUPERVISED not in earlier["cautions"]:
        cautions = [_ONE_SOURCE if text == UNSUPERVISED else text for text in cautions]
    inherited = earlier["started_from"]["seen"] if earlier["started_from"] else []
    return description | {
        "simulated": description["simulated"] or earlier["simulated"],
        "sources": sorted({*description["sources"], *earlier["sources"]}),
        "cautions": cautions,
        "started_from": {
            "name": base.path.resolve().name,
            "id": earlier["id"],
            "seen": [*inherited, *earlier["scenes"]["train"], *earlier["scenes"]["val"]],
        },
    }


_ONE_SOURCE = "This model was fine-tuned on no pixel with two sources, so its u_b may have faded."
