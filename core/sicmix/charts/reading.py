"""From a CHART argument to a decoded chart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import numpy as np
import shapely

from sicmix.charts.chart import Chart
from sicmix.charts.layers import PolygonLayer, read_polygons
from sicmix.errors import InputError
from sicmix.formats.manifest import PathLike
from sicmix.provenance import SIMULATED
from sicmix.reporting import Reporter
from sicmix.settings import ChartSettings
from sicmix.vocabularies.decoding import Decoder, Reading, UnknownCode
from sicmix.vocabularies.names import AmbiguousDate, agency_in, time_in


def read_charts(
    arguments: Iterable[PathLike], settings: ChartSettings, reporter: Reporter
) -> list[Chart]:
    """Each argument is a path, or `SOURCE=path`."""
    charts = [read_chart(argument, settings, reporter) for argument in arguments]
    for source, count in Counter(chart.source for chart in charts).items():
        if count > 1:
            reporter.warning(
                f"{count} charts are merged into the one source {source}. To keep them apart, "
                "give each a name of its own, as in SOURCE=path."
            )
    return charts


def read_chart(argument: PathLike, settings: ChartSettings, reporter: Reporter) -> Chart:
    source, path = split_source(argument)
    layer = read_polygons(path)
    readings = _decode(layer, path, settings, reporter)
    speaks = [reading.land or reading.interval is not None for reading in readings]
    order = [i for i in np.argsort(-shapely.area(layer.polygons), kind="stable") if speaks[i]]
    names = (path.stem, layer.name)
    return Chart(
        path=path,
        source=source or next(filter(None, map(agency_in, names)), path.stem),
        time=_valid_time(path, names, reporter),
        crs=layer.crs,
        polygons=layer.polygons[order],
        readings=tuple(readings[index] for index in order),
        simulated=SIMULATED in layer.columns,
    )


def split_source(argument: PathLike) -> tuple[str | None, Path]:
    """`NIC=a.shp` names a source, unless that is itself a file's name."""
    source, equals, path = str(argument).partition("=")
    if not equals or Path(argument).exists() or "/" in source or "\\" in source:
        return None, Path(argument)
    return source.strip() or None, Path(path).expanduser()


def _decode(
    layer: PolygonLayer, path: Path, settings: ChartSettings, reporter: Reporter
) -> list[Reading]:
    decoder = Decoder.for_fields(layer.columns, settings.convention, str(path))
    readings, unknown = [], Counter[str]()
    for values in zip(*layer.columns.values()):
        try:
            readings.append(decoder.read(dict(zip(layer.columns, values))))
        except UnknownCode as code:
            unknown[str(code)] += 1
    if unknown:
        raise InputError(
            f"{path} has codes that SIGRID-3 lacks: {_counted(unknown)}. "
            "Correct them in the chart's attribute table."
        )
    unusual = Counter(f"'{reading.code}'" for reading in readings if not reading.standard)
    if unusual:
        reporter.warning(
            f"{path} has codes outside the SIGRID-3 table, read as ranges of tenths: "
            f"{_counted(unusual)}."
        )
    return readings


def _counted(codes: Counter[str]) -> str:
    listed = [f"{code} on {n} polygon{'s' * (n > 1)}" for code, n in codes.most_common(12)]
    return ", ".join(listed) + (", and more" if len(codes) > len(listed) else "")


def _valid_time(path: Path, names: Iterable[str], reporter: Reporter) -> datetime | None:
    try:
        return time_in(*names)
    except AmbiguousDate as doubt:
        reporter.warning(f"{path} is left undated: {doubt}. Put YYYYMMDD in its name.")
        return None
