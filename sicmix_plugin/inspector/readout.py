"""A pixel's numbers, as rich text."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from sicmix.formats.labels import Label
from sicmix.formats.scene import UNITS
from sicmix.pixel import Pixel
from sicmix_plugin.inspector.colours import SourceColours

_PLACES = {
    "land": "Land: nothing is predicted here.",
    "no data": "No data: nothing is predicted here.",
    "outside": "Outside every chart, scene and prediction in the project.",
}
_ROWS = (  # the title, then the name of the model's figure and of the charts'
    ("Mean", "mean", "consensus"),
    ("Coarse labels", "u_w", "t_w"),
    ("Agencies disagree", "u_b", "t_b"),
    ("Members differ", "u_m", None),
    ("Chart distance", None, "d_src"),
)


def heading(pixel: Pixel, longitude: float, latitude: float) -> str:
    place = f"{abs(latitude):.3f}°{'NS'[latitude < 0]} {abs(longitude):.3f}°{'EW'[longitude < 0]}"
    parts = [f"<b>{place}</b>", escape(pixel.prediction_name)]
    if pixel.simulated:
        parts.append("<b style='color:#d55e00'>SIMULATED</b>")
    text = " · ".join(filter(None, parts))
    return f"{text}<br>{_PLACES[pixel.status]}" if pixel.status in _PLACES else text


def readout(pixel: Pixel, colours: SourceColours) -> str:
    parts = []
    if pixel.labels or pixel.prediction:
        parts.append(_figures(pixel))
    if pixel.labels:
        rows = [_label_row(label, colours) for label in pixel.labels]
        parts.append(_table(("Source", "Code", "Interval", "Chart time (UTC)"), rows))
    channels = [
        f"{escape(name)}&nbsp;{value:.1f}&nbsp;{UNITS.get(name, '')}".replace("&nbsp;°", "°")
        for name, value in (pixel.channels or {}).items()
        if value is not None
    ]
    notes = [", ".join(channels), *map(escape, pixel.cautions)]
    if pixel.prediction:
        notes.append("<i>A small u<sub>m</sub> does not mean that the model is right.</i>")
    return "".join(parts + [f"<p>{note}</p>" for note in notes if note])


def _figures(pixel: Pixel) -> str:
    values = pixel.to_json()
    values.update(values["prediction"] or {})

    def cell(name: str | None) -> str:
        if name is None:
            return ""
        symbol = "{}<sub>{}</sub>&nbsp;".format(*name.split("_")) if "_" in name else ""
        figure = "–" if values.get(name) is None else f"<b>{values[name]:.1%}</b>"
        return symbol + figure

    rows = [(title, cell(model), cell(charts)) for title, model, charts in _ROWS]
    return _table(("", "Model", "Charts"), rows)


def _label_row(label: Label, colours: SourceColours) -> tuple[str, ...]:
    bounds = dict.fromkeys(f"{100 * bound:g}" for bound in (label.lower, label.upper))
    time = escape((label.time or "unknown")[:16].replace("T", " "))
    if label.offset_hours is not None:
        time += f" ({round(label.offset_hours):+d}&nbsp;h)"
    source = f"<span style='color:{colours[label.source]}'>■</span>&nbsp;{escape(label.source)}"
    return source, escape(label.code), "–".join(bounds) + "%", time


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head = "".join(f"<th align='left'>{title}</th>" for title in titles)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    layout = "width='99%' cellspacing='3' style='margin-bottom:8px'"
    return f"<table {layout}><tr>{head}</tr>{body}</table>"
