"""Each command's arguments, and the function that it calls."""

from __future__ import annotations

from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

import sicmix
from sicmix import settings
from sicmix.cli import summaries
from sicmix.reporting import Reporter

_SAR_HELP = "a Sentinel-1 GRD product, an AI4Arctic scene, or calibrated GeoTIFFs"
_SCENES_HELP = "a scene, a folder of them, or a catalogue"
_LAND_HELP = "polygons of land, besides those in the charts"
_CHART_HELP = "an ice chart, or SOURCE=path to name its source"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("sicmix", description=(sicmix.__doc__ or "").partition("\n")[0])
    parser.add_argument("--version", action="version", version=f"sicmix {sicmix.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for add in _COMMANDS:
        name, summary = add.__name__.lstrip("_"), add.__doc__
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(run=add(command), describe=getattr(summaries, name))
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        command.add_argument(
            "--worker",
            action="store_true",
            help="speak in JSON lines, and stop when standard input closes (for the plugin)",
        )
    return parser


Run = Callable[[Namespace, Reporter], Any]


def _describe(parser: ArgumentParser) -> Run:
    """Show what is detected in files and folders: agency, time, field and channels."""
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, or a folder to search")
    chosen = _settings(parser, settings.ReadSettings)
    return lambda o, reporter: sicmix.describe(o.paths, chosen(o), reporter=reporter)


def _unpack(parser: ArgumentParser) -> Run:
    """Write downloaded charts as GeoPackages that open in the right place."""
    parser.add_argument("charts", nargs="+", metavar="CHART", help=_CHART_HELP)
    common = _writing(parser, "FOLDER", "the folder to write", settings.ChartSettings)
    return lambda o, reporter: sicmix.unpack(o.charts, **common(o, reporter))


def _harmonize(parser: ArgumentParser) -> Run:
    """Draw several agencies' charts on one grid, and measure their agreement."""
    parser.add_argument("charts", nargs="+", metavar="CHART", help=_CHART_HELP)
    parser.add_argument("--like", metavar="RASTER", help="take the grid of this GeoTIFF")
    common = _writing(parser, "FILE", "the GeoTIFF to write", settings.HarmonizeSettings)
    return lambda o, reporter: sicmix.harmonize(o.charts, like=o.like, **common(o, reporter))


def _prepare(parser: ArgumentParser) -> Run:
    """Align one SAR image with its AMSR2 data and charts, as a scene."""
    parser.add_argument("sar", nargs="+", metavar="SAR", help=_SAR_HELP)
    _repeated(parser, "--amsr2", "FILE", "brightness temperatures")
    _repeated(parser, "--chart", "CHART", _CHART_HELP)
    parser.add_argument("--land", metavar="FILE", help=_LAND_HELP)
    common = _writing(parser, "SCENE", "the folder to write", settings.PrepareSettings)
    return lambda o, reporter: sicmix.prepare(
        o.sar, charts=o.chart, amsr2=o.amsr2, land=o.land, **common(o, reporter)
    )


def _match(parser: ArgumentParser) -> Run:
    """Pair the SAR, charts and AMSR2 in some folders, and prepare a catalogue of scenes."""
    parser.add_argument(
        "folders", nargs="+", metavar="FOLDER", help="SOURCE=folder names its charts' source"
    )
    parser.add_argument("--land", metavar="FILE", help=_LAND_HELP)
    parser.add_argument("--resplit", action="store_true", help="draw all the splits anew")
    common = _writing(parser, "CATALOGUE", "the folder to write or add to", settings.MatchSettings)
    return lambda o, reporter: sicmix.match(
        o.folders, land=o.land, resplit=o.resplit, **common(o, reporter)
    )


def _train(parser: ArgumentParser) -> Run:
    """Train an ensemble on prepared scenes."""
    parser.add_argument("scenes", nargs="+", metavar="SCENE", help=_SCENES_HELP)
    _repeated(parser, "--val", "SCENE", "a scene that picks each member's best epoch")
    help = "fine-tune this model, keeping its method, channels and members"
    parser.add_argument("--start-from", metavar="MODEL", help=help)
    parser.add_argument("--resume", action="store_true", help="go on from the last checkpoint")
    common = _writing(parser, "MODEL", "the folder to write", settings.TrainSettings)
    return lambda o, reporter: sicmix.train(
        o.scenes, validation=o.val, start_from=o.start_from, resume=o.resume, **common(o, reporter)
    )


def _predict(parser: ArgumentParser) -> Run:
    """Predict concentration and its three uncertainties over a scene."""
    parser.add_argument("model", metavar="MODEL", help="a folder that train wrote")
    parser.add_argument("scene", metavar="SCENE", help="a folder that prepare wrote")
    common = _writing(parser, "PREDICTION", "the folder to write", settings.PredictSettings)
    return lambda o, reporter: sicmix.predict(o.model, o.scene, **common(o, reporter))


def _evaluate(parser: ArgumentParser) -> Run:
    """Score a model on held-out scenes."""
    parser.add_argument("model", metavar="MODEL", help="a folder that train wrote")
    parser.add_argument("scenes", nargs="+", metavar="SCENE", help=_SCENES_HELP)
    help = "a folder for all the scores"
    common = _writing(parser, "FOLDER", help, settings.EvaluateSettings, required=False)
    return lambda o, reporter: sicmix.evaluate(o.model, o.scenes, **common(o, reporter))


def _agreement(parser: ArgumentParser) -> Run:
    """Compare agencies with each other, with no model."""
    help = "a catalogue, a scene, a label raster or a chart"
    parser.add_argument("paths", nargs="+", metavar="PATH", help=help)
    common = _writing(parser, "FOLDER", "the folder to write", settings.AgreementSettings)
    return lambda o, reporter: sicmix.agreement(o.paths, **common(o, reporter))


def _study(parser: ArgumentParser) -> Run:
    """Run the eight experiments on a catalogue, and write one report."""
    parser.add_argument("catalogue", metavar="CATALOGUE", help="a folder that match wrote")
    parser.add_argument("--settings", metavar="FILE", help="INI, with [study] and [training]")
    common = _writing(parser, "FOLDER", "the folder to write or go on in", settings.StudySettings)
    return lambda o, reporter: sicmix.study(o.catalogue, plan=o.settings, **common(o, reporter))


def _inspect(parser: ArgumentParser) -> Run:
    """Show the labels, channels and predicted distribution at points."""
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a chart, label raster, scene or prediction"
    )
    parser.add_argument(
        "--lonlat",
        nargs=2,
        type=float,
        action="append",
        required=True,
        metavar=("LON", "LAT"),
        help="a point, in degrees; may be repeated",
    )
    chosen = _settings(parser, settings.ChartSettings)
    return lambda o, reporter: sicmix.inspect(o.paths, o.lonlat, chosen(o), reporter=reporter)


def _simulate(parser: ArgumentParser) -> Run:
    """Make up an archive of SAR, AMSR2 and four agencies' charts."""
    _repeated(parser, "--over", "CHART", "lay the images over this chart, and invent none")
    common = _writing(parser, "FOLDER", "the folder to write", settings.SimulateSettings)
    return lambda o, reporter: sicmix.simulate(over=o.over, **common(o, reporter))


def _check(parser: ArgumentParser) -> Run:
    """Check this Python by training a network for a few steps, and report on it."""
    chosen = _settings(parser, settings.CheckSettings)
    return lambda o, reporter: sicmix.check(chosen(o), reporter=reporter)


_COMMANDS = (
    _describe,
    _unpack,
    _harmonize,
    _prepare,
    _match,
    _train,
    _predict,
    _evaluate,
    _agreement,
    _study,
    _inspect,
    _simulate,
    _check,
)


def _repeated(parser: ArgumentParser, flag: str, metavar: str, help: str) -> None:
    help += "; may be repeated"
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help)


def _writing(
    parser: ArgumentParser,
    metavar: str,
    help: str,
    kind: type[settings.Settings],
    required: bool = True,
) -> Callable[[Namespace, Reporter], dict[str, Any]]:
    """Add what every writing command has. Returns a function that gives those arguments."""
    parser.add_argument("--out", required=required, metavar=metavar, help=help)
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result")
    chosen = _settings(parser, kind)
    return lambda options, reporter: {
        "out": options.out,
        "settings": chosen(options),
        "overwrite": options.overwrite,
        "reporter": reporter,
    }


def _settings(parser: ArgumentParser, kind: type[settings.Settings]) -> Callable[[Namespace], Any]:
    """Add a flag for each setting. Returns a function that gathers them."""
    groups = [parser.add_argument_group(title) for title in ("settings", "advanced settings")]
    for name, setting in kind.described().items():
        details: dict[str, Any] = {"action": "store_true"}
        help = f"{setting.label}. {setting.help}"
        if setting.type is not bool:
            metavar = "|".join(setting.choices) or {int: "N", float: "X", str: "TEXT"}[setting.type]
            details = {"type": setting.type, "metavar": metavar}
            if setting.per_chart:
                details = {"action": _Joined, "metavar": "[NAME=]VALUE"}
            help += "" if setting.default is None else f" Default: {setting.default}."
        groups[setting.advanced].add_argument(
            settings.flag(name), default=SUPPRESS, help=help.replace("%", "%%"), **details
        )
    return lambda options: kind(**{k: v for k, v in vars(options).items() if k in kind.described()})


class _Joined(Action):
    """A repeated flag adds to the list of NAME=VALUE."""

    def __call__(self, parser: ArgumentParser, options: Namespace, value: Any, *_: Any) -> None:
        earlier = getattr(options, self.dest, None)
        setattr(options, self.dest, f"{earlier};{value}" if earlier else value)
