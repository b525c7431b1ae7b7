"""QGIS styles, written beside each raster so that it opens styled with or without the plugin."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent


class Stop(NamedTuple):
    value: float
    colour: str
    label: str


class Style(NamedTuple):
    stops: tuple[Stop, ...]
    ramp: str = "INTERPOLATED"  # or DISCRETE, where a stop is its class's upper end, or EXACT


# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a800")
# WMO colours. A continuous field has no standard breaks; these lie between the classes' tenths.
CONCENTRATION = Style(
    (
        Stop(1, "#0064ff", "Ice free (under 1%)"),
        Stop(10, "#96c8ff", "Open water (1–10%)"),
        Stop(35, "#8cffa0", "1–3 tenths"),
        Stop(65, "#ffff00", "4–6 tenths"),
        Stop(85, "#ff7d07", "7–8 tenths"),
        Stop(100.01, "#ff0000", "9–10 tenths"),
    ),
    "DISCRETE",
)

# One scale for every kind of uncertainty, so that the layers can be compared by eye.
UNCERTAINTY = Style(
    (
        Stop(0, "#fcfdf2", "0%"),
        Stop(5, "#fdc47f", "5%"),
        Stop(10, "#ec6a5a", "10%"),
        Stop(15, "#a3307e", "15%"),
        Stop(20, "#541579", "20%"),
        Stop(25, "#120d31", "25%"),
    )
)

DOMINANCE = Style(
    (
        Stop(1, "#eeeeee", "Little uncertainty"),
        Stop(2, "#56b4e9", "Coarse labels"),
        Stop(3, "#d55e00", "Agencies disagree"),
        Stop(4, "#332288", "Members differ"),
    ),
    "EXACT",
)
BRIGHTNESS = Style((Stop(100, "#08306b", "100 K"), Stop(260, "#f7fbff", "260 K")))
BACKSCATTER = Style((Stop(-27, "#000000", "−27 dB"), Stop(-5, "#ffffff", "−5 dB")))
STATUS = Style((Stop(2, "#c9bfa5", "Land"),), "EXACT")
_SPLITS = {
    "train": ("Training", "0,114,178"),
    "val": ("Validation", "230,159,0"),
    "test": ("Test", "204,121,167"),
    "none": ("Unused", "130,130,130"),
}


def concentration_class(fraction: float) -> Stop:
    """One tenth is already drift ice, though it lies on open water's bound."""
    percent = round(100 * fraction, 6)
    return next(s for s in CONCENTRATION.stops if percent < s.value + 1e-7 * (s.value > 10))


def write_style(raster: Path, style: Style) -> None:
    """Style the first band of `raster`."""
    root = Element("qgis", version="3.40.0", styleCategories="Symbology")
    least, most = str(style.stops[0].value), str(style.stops[-1].value)
    renderer = SubElement(
        SubElement(root, "pipe"),
        "rasterrenderer",
        type="singlebandpseudocolor",
        band="1",
        opacity="1",
        classificationMin=least,
        classificationMax=most,
    )
    shader = SubElement(
        SubElement(renderer, "rastershader"),
        "colorrampshader",
        colorRampType=style.ramp,
        minimumValue=least,
        maximumValue=most,
        clip="0",
    )
    for value, colour, label in style.stops:
        SubElement(shader, "item", value=str(value), color=colour, label=label, alpha="255")
    SubElement(shader, "rampLegendSettings", useContinuousLegend="0")
    _save(root, raster)


def write_split_style(layer: Path) -> None:
    """Colour a catalogue's footprints by their split."""
    root = Element("qgis", version="3.40.0", styleCategories="Symbology")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr="split")
    categories, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for split, (label, colour) in _SPLITS.items():
        SubElement(categories, "category", value=split, symbol=split, label=label, render="true")
        symbol = SubElement(symbols, "symbol", name=split, type="fill", alpha="1")
        fill = SubElement(symbol, "layer", {"class": "SimpleFill", "enabled": "1"})
        options = SubElement(fill, "Option", type="Map")
        look = {"color": f"{colour},45", "outline_color": f"{colour},255", "outline_width": "0.5"}
        for name, value in look.items():
            SubElement(options, "Option", name=name, value=value, type="QString")
    _save(root, layer)


def _save(root: Element, layer: Path) -> None:
    indent(root)
    ElementTree(root).write(layer.with_suffix(".qml"), encoding="utf-8")
