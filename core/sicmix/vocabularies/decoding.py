"""Decode one polygon's attributes. The chart readers and the inspector both come here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sicmix.errors import InputError
from sicmix.intervals import Interval
from sicmix.vocabularies import sigrid


class UnknownCode(ValueError):
    """A value that the vocabulary lacks. Its text is the field and the value."""


@dataclass(frozen=True)
class Reading:
    """What a polygon says. With neither an interval nor land, it says nothing."""

    code: str = ""
    interval: Interval | None = None
    land: bool = False
    standard: bool = True  # False for a range that only follows the standard's pattern


@dataclass(frozen=True)
class Decoder:
    """Reads polygons whose attributes are keyed by upper-case field names."""

    field: str
    convention: str

    @classmethod
    def for_fields(cls, fields: Iterable[str], convention: str, chart: str) -> Decoder:
        names = [name.upper() for name in fields]
        if "CT" not in names:
            raise InputError(
                f"{chart} has no CT field, only {', '.join(names) or 'geometry'}. "
                "Give a SIGRID-3 chart, with total concentration in CT."
            )
        return cls("CT", convention)

    def read(self, attributes: Mapping[str, object]) -> Reading:
        code = sigrid.as_code(attributes[self.field])
        surface = sigrid.as_text(attributes.get("POLY_TYPE")).upper()
        if surface in ("L", "S"):
            return Reading(land=True)
        if surface == "N":
            return Reading()
        if surface == "W":
            return Reading(code if code in sigrid.ICE_FREE else "W", Interval(0.0, 0.0))
        if surface not in ("I", ""):
            raise UnknownCode(f"POLY_TYPE '{surface}'")
        try:
            interval = sigrid.code_interval(code, self.convention)
        except KeyError:
            raise UnknownCode(f"{self.field} '{code}'") from None
        return Reading(code, interval, standard=code in sigrid.STANDARD)
