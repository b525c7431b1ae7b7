"""A model on disk: model.json, and one safetensors file a member."""

from __future__ import annotations

import math
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load

from sicmix.errors import InputError
from sicmix.formats.manifest import PathLike, read_manifest
from sicmix.formats.scene import UNITS
from sicmix.methods import METHODS
from sicmix.models.inputs import ModelInputs
from sicmix.models.network import Member
from sicmix.scenes.scene import Scene

_FAR = 3  # standard deviations of the training scenes, as a root mean square
UNSUPERVISED = (
    "This model saw no pixel with two sources, so it never learned disagreement: "
    "its u_b is unsupervised."
)


def member_file(folder: Path, index: int) -> Path:
    return folder / f"member-{index + 1}.safetensors"


class Model:
    def __init__(self, path: PathLike) -> None:
        self.path, self.manifest = read_manifest(path, "model")
        self.inputs = ModelInputs.from_json(self.manifest["inputs"])
        self.method: str = self.manifest["method"]
        if self.method not in METHODS:
            raise InputError(f"{self.path} uses the unknown method {self.method}. Update SICMix.")

    def cautions_for(self, scene: Scene) -> list[str]:
        """What a reader of its prediction of this scene should know."""
        cautions = list(self.manifest["cautions"])
        if self.manifest["simulated"] and not scene.simulated:
            cautions.append("The model was trained on simulated data. It says nothing of real ice.")
        if scene.table.sources and scene.table.convention != self.manifest["convention"]:
            cautions.append(
                f"The model learned single tenths as {self.manifest['convention']}, "
                f"and this scene's labels read them as {scene.table.convention}."
            )
        for role, learned in self.manifest["sensors"].items():
            given = scene.manifest["sensors"][role]
            if learned and given and given not in learned:
                cautions.append(
                    f"The model learned from {' and '.join(learned)}, and this scene is from "
                    f"{given}. Any bias between them passes into the prediction."
                )
        for name, mean, deviation in zip(
            self.inputs.channels, self.inputs.mean, self.inputs.deviation
        ):
            own = scene.manifest["statistics"][name]
            if math.hypot(own["mean"] - mean, own["variance"] ** 0.5) > _FAR * deviation:
                cautions.append(
                    f"{name} is {own['mean']:.1f} ± {own['variance'] ** 0.5:.1f} {UNITS[name]} in "
                    f"{scene.path.name}, far outside the {mean:.1f} ± {deviation:.1f} that "
                    "the model was trained on. Do not trust the prediction."
                )
        return cautions

    def load_members(self, device: torch.device) -> list[Member]:
        """The networks, ready to predict."""
        return [
            self.load_member(index).place(device) for index in range(len(self.manifest["members"]))
        ]

    def load_member(self, index: int) -> Member:
        file, manifest = member_file(self.path, index), self.manifest
        with torch.device("meta"):  # the file's tensors are adopted, so none need be made
            member = Member(
                len(self.inputs.channels), manifest["widths"], self.method, manifest["components"]
            )
        try:
            expected, weights = member.state_dict(), load(file.read_bytes())
            member.load_state_dict(weights, assign=True)
            whole = all(
                tensor.dtype == expected[name].dtype and tensor.isfinite().all()
                for name, tensor in weights.items()
            )
        except (OSError, SafetensorError, RuntimeError):
            whole = False
        if not whole:
            raise InputError(f"{file} is missing or damaged. Copy the model's whole folder again.")
        return member.eval()
