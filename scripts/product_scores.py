"""Score the products on the demo's simulated held-out scenes. Run `make demo` first."""

from __future__ import annotations

import json
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyogrio.raw
import shapely
from contourpy import contour_generator

import sicmix
from demo import HELD_OUT
from plugin_folder import ROOT
from sicmix.charts.drawing import ChartStack
from sicmix.charts.reading import read_charts
from sicmix.formats.scene import Status
from sicmix.intervals import bin_masses, label_statistics, mean_of_present, wasserstein
from sicmix.rasters.files import open_geotiff, read_values
from sicmix.rasters.projections import transformer
from sicmix.reporting import SILENT
from sicmix.scenes.scene import Scene
from sicmix.settings import ChartSettings, MatchSettings, SimulateSettings, TrainSettings
from sicmix.simulation.agencies import AGENCIES
from sicmix.vocabularies.sigrid import code_interval

_MOVED_SHARE, _LEAST_MOVE, _ROUNDS = 0.05, 0.3, 10
_QUIETLY: dict[str, Any] = {"overwrite": True, "reporter": SILENT}


def main() -> None:
    demo = ROOT / "demo"
    _score("The demo's model", demo / "model", demo)
    _score(
        "A model of 45 other scenes, trained twice as long", _larger_model(demo / "larger"), demo
    )


def _larger_model(folder: Path) -> Path:
    sicmix.simulate(folder / "archive", SimulateSettings(scenes=50, seed=1), **_QUIETLY)
    sicmix.match([folder / "archive"], folder / "catalogue", MatchSettings(shares="9,1,0"))
    settings = TrainSettings(epochs=14)
    sicmix.train([folder / "catalogue"], folder / "model", settings, resume=True, **_QUIETLY)
    return folder / "model"


def _score(title: str, model: Path, demo: Path) -> None:
    random = np.random.default_rng(0)
    listed = json.loads((demo / "archive/simulation.json").read_text())["scenes"][HELD_OUT]
    distances, inside, ranked = [], [], []
    with TemporaryDirectory() as scratch:
        for files in listed:
            scene, work = Scene(demo / "scenes" / files["name"]), Path(scratch)
            sicmix.predict(model, scene.path, work / "prediction", **_QUIETLY)
            distances.append(_draft_distances(scene, work))
            inside.append(_true_edge_in_band(scene, demo / "archive" / files["truth"], work))
            for chart, agency in zip(files["charts"], AGENCIES):
                ranked += _ranks(demo / "archive" / chart, agency.codes, work, random)
    draft, agencies = 10 * np.hstack(distances).mean(1)
    print(f"{title}, on {len(listed)} simulated held-out scenes:")
    print(f"  W1 of the draft to the consensus {draft:.2f} tenths, between agencies {agencies:.2f}")
    print(
        f"  Of {len(ranked)} moved polygons, {np.mean(ranked):.0%} rank in the review's top tenth"
    )
    shares = ", ".join(f"{points.mean():.0%}" for points in inside)
    print(f"  Of the true edge, {np.hstack(inside).mean():.0%} is in the band: {shares} by scene")


def _draft_distances(scene: Scene, work: Path) -> np.ndarray:
    """At each pixel with two agencies: the draft's W1 to their mean distribution, and theirs."""
    sicmix.draft(work / "prediction", work / "draft.gpkg", **_QUIETLY)
    charts = read_charts([work / "draft.gpkg"], ChartSettings(), SILENT)
    stack, whole = ChartStack(charts, scene.grid, "centred"), scene.grid.whole
    numbers = scene.read_labels(whole)
    shared = (np.count_nonzero(numbers, 0) >= 2) & (scene.read_status(whole) == Status.SEA)
    bounds = scene.table.bounds(numbers[:, shared].T)
    consensus = mean_of_present(np.moveaxis(bin_masses(*bounds), 1, 2))
    drafted = bin_masses(*stack.table.bounds(stack.draw(whole)[0][0, shared]))
    return np.stack([wasserstein(drafted, consensus), label_statistics(*bounds).source_distance])


def _true_edge_in_band(scene: Scene, truth: Path, work: Path) -> np.ndarray:
    """For each point of the hidden truth's 15% line."""
    sicmix.edge(work / "prediction", work / "edge", **_QUIETLY)
    band = shapely.union_all(shapely.from_wkb(pyogrio.raw.read(work / "edge/band.gpkg")[2]))
    with open_geotiff(truth) as file:
        percent = read_values(file, scene.grid.whole)[0]
    at_sea = np.ma.masked_where(scene.read_status(scene.grid.whole) != Status.SEA, percent)
    lines: Any = contour_generator(*scene.grid.centres(), at_sea).lines(15)
    return shapely.intersects_xy(band, np.vstack(lines))


def _ranks(
    chart: Path, codes: tuple[str, ...], work: Path, random: np.random.Generator
) -> list[bool]:
    """Move a twentieth of the polygons, at least one, and see which reach the top tenth."""
    description, _, shapes, columns = pyogrio.raw.read(chart)
    middles = {code: float(np.mean(code_interval(code, "centred") or 0)) for code in codes}

    def reviewed(path: Path) -> list[int]:
        """The chart's polygons, by rank."""
        sicmix.review(path, work / "prediction", work / "review.gpkg", **_QUIETLY)
        found, _, _, values = pyogrio.raw.read(work / "review.gpkg", columns=["X", "Y"])
        move = transformer(found["crs"], description["crs"]).transform
        polygons = shapely.from_wkb(shapes)
        return [int(shapely.distance(polygons, p).argmin()) for p in shapely.points(*move(*values))]

    candidates, ranks = reviewed(chart), []
    for _ in range(_ROUNDS):
        count = max(1, round(_MOVED_SHARE * len(candidates)))
        moved, (labels, kinds, *others) = (
            random.choice(candidates, count, False),
            map(np.copy, columns),
        )
        for index in moved:
            own = middles[labels[index]]
            far = [
                code for code, middle in middles.items() if abs(middle - own) >= _LEAST_MOVE - 1e-9
            ]
            labels[index], kinds[index] = random.choice(far), "I"
        layout = {"geometry_type": "Polygon", "crs": description["crs"]}
        pyogrio.raw.write(
            work / "moved.shp", shapes, [labels, kinds, *others], description["fields"], **layout
        )
        top = reviewed(work / "moved.shp")[: math.ceil(len(candidates) / 10)]
        ranks += [index in top for index in moved]
    return ranks


if __name__ == "__main__":
    main()
