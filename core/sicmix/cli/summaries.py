"""Each command's result, in words."""

from __future__ import annotations

from typing import Any

from sicmix.formats.scene import UNITS

Result = dict[str, Any]


def harmonize(result: Result) -> str:
    sources = ", ".join(result["sources"])
    lines = [f"{_wrote(result)}: {result['labelled_km2']:,.0f} km² of map labelled by {sources}"]
    for pair in result["pairs"]:
        lines.append(
            f"  {' and '.join(pair['sources'])}: share {pair['area_km2']:,.0f} km², "
            f"differ on {pair['differ_share']:.1%}, mean W1 {10 * pair['mean_w1']:.3f} tenths"
        )
    if result["shared"] and result["shared"]["between_share"] is not None:
        lines.append(f"  Between share of label variance: {result['shared']['between_share']:.3f}")
    return "\n".join(lines)


def prepare(result: Result) -> str:
    pixels, labels = result["pixels"], "no labels"
    if result["sources"]:
        share = pixels["labelled"] / pixels["sea"]
        labels = f"{share:.0%} of the sea labelled by {', '.join(result['sources'])}"
    return f"{_wrote(result)}: {_size(result)}; {', '.join(result['channels'])}; {labels}"


def train(result: Result) -> str:
    text = f"{_wrote(result)}: {result['members']} × {result['method']}"
    text += f" on {', '.join(result['channels'])}"
    error = result["val_mae"]
    return text if error is None else f"{text}; validation MAE {10 * error:.3f} tenths"


def predict(result: Result) -> str:
    return f"{_wrote(result)}: {_size(result)}, {result['pixels']:,} of them predicted"


def simulate(result: Result) -> str:
    return f"{_wrote(result)}: {len(result['scenes'])} scenes, listed in simulation.json"


def inspect(points: list[Result]) -> str:
    lines = []
    for point in points:
        lines.append(f"{point['lon']:g}, {point['lat']:g}: {point['status']}{_mark(point)}")
        for label in point["labels"]:
            bounds = f"{100 * label['lower']:g}–{100 * label['upper']:g}%"
            lines.append(f"  {label['source']}: code {label['code']}, {bounds}")
        if point["labels"]:
            lines.append("  labels: " + _percents(point, "consensus", "t_w", "t_b", "d_src"))
        if point["prediction"]:
            lines.append("  model: " + _percents(point["prediction"], "mean", "u_w", "u_b", "u_m"))
        present = {k: v for k, v in (point["channels"] or {}).items() if v is not None}
        if present:
            lines.append("  " + ", ".join(f"{k} {v:.1f} {UNITS[k]}" for k, v in present.items()))
        lines += [f"  {caution}" for caution in point["cautions"]]
    return "\n".join(lines)


def _percents(values: Result, *names: str) -> str:
    return ", ".join(f"{name} {values[name]:.1%}" for name in names if values[name] is not None)


def _wrote(result: Result) -> str:
    return f"{result['out']}{_mark(result)}"


def _mark(result: Result) -> str:
    return " (simulated)" if result["simulated"] else ""


def _size(result: Result) -> str:
    grid = result["grid"]
    return f"{grid['width']:,} × {grid['height']:,} pixels of {grid['pixel_size']:g} m"
