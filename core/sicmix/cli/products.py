"""The commands that work from a stored prediction."""

from __future__ import annotations

from argparse import ArgumentParser

import sicmix
from sicmix import settings
from sicmix.cli.arguments import Run, add_writing

_PREDICTION_HELP = "a folder that predict wrote"


def _exceedance(parser: ArgumentParser) -> Run:
    """Map the probability that concentration is above a threshold."""
    return _product(parser, "exceedance", "FILE", "the GeoTIFF", settings.ExceedanceSettings)


def _quantile(parser: ArgumentParser) -> Run:
    """Map a quantile of the concentration."""
    return _product(parser, "quantile", "FILE", "the GeoTIFF", settings.QuantileSettings)


def _classes(parser: ArgumentParser) -> Run:
    """Map the probability of each WMO class."""
    return _product(parser, "classes", "FILE", "the GeoTIFF", settings.Settings)


def _modes(parser: ArgumentParser) -> Run:
    """Map where the distribution has two modes."""
    return _product(parser, "modes", "FILE", "the GeoTIFF", settings.Settings)


def _edge(parser: ArgumentParser) -> Run:
    """Draw the ice edge at three levels of confidence."""
    return _product(parser, "edge", "FOLDER", "the folder", settings.EdgeSettings)


def _draft(parser: ArgumentParser) -> Run:
    """Draw a chart for an analyst to edit."""
    return _product(parser, "draft", "FILE", "the .gpkg or .shp", settings.DraftSettings)


def _export(parser: ArgumentParser) -> Run:
    """Write a prediction as CF-netCDF."""
    return _product(parser, "export", "FILE", "the .nc", settings.Settings)


def _review(parser: ArgumentParser) -> Run:
    """Score a chart's polygons against a prediction, and rank the doubtful ones."""
    parser.add_argument("chart", metavar="CHART", help="any agency's")
    parser.add_argument("prediction", metavar="PREDICTION", help=_PREDICTION_HELP)
    common = add_writing(parser, "FILE", "the .gpkg to write", settings.ReviewSettings)
    return lambda o, reporter: sicmix.review(o.chart, o.prediction, **common(o, reporter))


COMMANDS = (_exceedance, _quantile, _classes, _modes, _edge, _draft, _review, _export)


def _product(
    parser: ArgumentParser, name: str, metavar: str, what: str, kind: type[settings.Settings]
) -> Run:
    parser.add_argument("prediction", metavar="PREDICTION", help=_PREDICTION_HELP)
    common = add_writing(parser, metavar, f"{what} to write", kind)
    return lambda o, reporter: getattr(sicmix, name)(o.prediction, **common(o, reporter))
