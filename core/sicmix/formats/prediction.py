"""The files of a prediction, and how a member's distribution is laid out in bands."""

from __future__ import annotations

import numpy as np

from sicmix.distributions.mixture import MixtureEnsemble
from sicmix.formats.packing import Packing

MEMBERS_FILE = "members.tif"

# Each is a file of its own, NAME.tif, in percent.
LAYER_TITLES = {
    "mean": "Concentration",
    "u_w": "u_w: coarse labels",
    "u_b": "u_b: agencies disagree",
    "u_m": "u_m: members differ",
    "total": "Total uncertainty",
}

DOMINANT, DOMINANT_TITLE = "dominant", "What dominates"

_PARAMETERS = {
    "weight": Packing.spanning(0.0, 1.0),
    "logit mean": Packing.spanning(-10.0, 10.0),
    "log concentration": Packing.spanning(-1.0, 7.0),
}


def layer_names(kind: str, components: int) -> list[str]:
    """An uncertainty that a method lacks has no layer."""
    return [name for name in LAYER_TITLES if name != "u_b" or components > 1] + [DOMINANT]


def member_bands(members: int, components: int) -> dict[str, Packing]:
    """The description and packing of each band of the members file, in order."""
    return {
        f"member {member + 1} {parameter} {component + 1}": packing
        for member in range(members)
        for parameter, packing in _PARAMETERS.items()
        for component in range(components)
    }


def to_bands(ensemble: MixtureEnsemble) -> np.ndarray:
    """[R, K, ...] to [R × 3 × K, ...]."""
    alpha, beta = ensemble.alpha, ensemble.beta
    parameters = np.stack([ensemble.weight, np.log(alpha / beta), np.log(alpha + beta)], 1)
    return parameters.reshape(-1, *alpha.shape[2:])


def from_bands(bands: np.ndarray, members: int) -> MixtureEnsemble:
    """The inverse of `to_bands`."""
    parameters = bands.reshape(members, len(_PARAMETERS), -1, *bands.shape[1:])
    weight, logit_mean, log_concentration = np.moveaxis(parameters, 1, 0)
    concentration = np.exp(log_concentration)
    return MixtureEnsemble(
        weight / weight.sum(1, keepdims=True),
        concentration / (1 + np.exp(-logit_mean)),
        concentration / (1 + np.exp(logit_mean)),
    )
