"""Headline scores of stored predictions against the labels that they carry."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from sicmix.errors import InputError
from sicmix.formats.labels import LABELS_FILE
from sicmix.formats.manifest import PathLike
from sicmix.intervals import distinct_sets, label_statistics
from sicmix.pixel import StoredPrediction
from sicmix.rasters.files import open_geotiff, read_stored, read_values

DISAGREEMENT = 0.1  # agencies count as disagreeing from this d_src up


def score_predictions(paths: Sequence[PathLike]) -> dict[str, Any]:
    """Scores over all labelled pixels, as fractions. Every pixel is held in memory.

    The best constant is the median consensus of these very pixels, which flatters it.
    """
    predictions = [StoredPrediction(path) for path in paths]
    mean, u_b, consensus, t_b, d_src = np.concatenate([_pixels(p) for p in predictions], 1)
    shared = np.isfinite(t_b)
    apart = d_src >= DISAGREEMENT - 1e-9
    return {
        "simulated": any(prediction.manifest["simulated"] for prediction in predictions),
        "pixels": len(mean),
        "mae": _mean(np.abs(mean - consensus)),
        "constant_mae": _mean(np.abs(np.median(consensus) - consensus)),
        "u_b_agreeing": _mean(u_b[shared & ~apart]),
        "u_b_disagreeing": _mean(u_b[apart]),
        "rho_u_b_t_b": float(spearmanr(u_b[shared], t_b[shared])[0]) if shared.any() else None,
    }


def _pixels(prediction: StoredPrediction) -> np.ndarray:
    if not prediction.table.sources:
        raise InputError(f"{prediction.path} has no labels. Prepare its scene with --chart.")
    whole, planes = prediction.grid.whole, []
    for name in ("mean", "u_b"):
        with open_geotiff(prediction.path / f"{name}.tif") as file:
            planes.append(read_values(file, whole)[0] / 100)
    with open_geotiff(prediction.path / LABELS_FILE) as file:
        sets, rows = distinct_sets(read_stored(file, whole))
    labels = label_statistics(*prediction.table.bounds(sets))
    # Rounded, so that equal spreads tie in rank whichever intervals they come from.
    t_b = np.sqrt(labels.between_variance).round(9)
    values = np.stack([*planes, labels.consensus[rows], t_b[rows], labels.source_distance[rows]])
    return values[:, np.isfinite(values[0] + values[2])]


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
