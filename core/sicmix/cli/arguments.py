"""Flags that commands share, and those made from settings."""

from __future__ import annotations

from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from sicmix import settings
from sicmix.reporting import Reporter

Run = Callable[[Namespace, Reporter], Any]


def add_repeated(parser: ArgumentParser, flag: str, metavar: str, help: str) -> None:
    help += "; may be repeated"
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help)


def add_writing(
    parser: ArgumentParser,
    metavar: str,
    help: str,
    kind: type[settings.Settings],
    required: bool = True,
) -> Callable[[Namespace, Reporter], dict[str, Any]]:
    """Add what every writing command has. Returns a function that gives those arguments."""
    parser.add_argument("--out", required=required, metavar=metavar, help=help)
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result")
    chosen = add_settings(parser, kind)
    return lambda options, reporter: {
        "out": options.out,
        "settings": chosen(options),
        "overwrite": options.overwrite,
        "reporter": reporter,
    }


def add_settings(
    parser: ArgumentParser, kind: type[settings.Settings]
) -> Callable[[Namespace], Any]:
    """Add a flag for each setting. Returns a function that gathers them."""
    groups = [parser.add_argument_group(title) for title in ("settings", "advanced settings")]
    for name, setting in ((name, rule.shown) for name, rule in kind.described().items()):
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
    return lambda options: kind.from_shown(
        **{k: v for k, v in vars(options).items() if k in kind.described()}
    )


class _Joined(Action):
    """A repeated flag adds to the list of NAME=VALUE."""

    def __call__(self, parser: ArgumentParser, options: Namespace, value: Any, *_: Any) -> None:
        earlier = getattr(options, self.dest, None)
        setattr(options, self.dest, f"{earlier};{value}" if earlier else value)
