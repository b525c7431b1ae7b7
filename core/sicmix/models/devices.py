"""Choose where torch runs."""

from __future__ import annotations

import torch

from sicmix.errors import InputError


def choose_device(name: str) -> torch.device:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        return torch.device(next(kind for kind, found in present.items() if found))
    if not present[name]:
        cause = "finds no such GPU"
        if name == "cuda" and torch.version.cuda is None:
            cause = "was built without CUDA"
        raise InputError(
            f"--device {name} was asked for, but PyTorch {torch.__version__} {cause}. "
            "Use --device cpu, or install a build and a driver for the GPU."
        )
    return torch.device(name)
