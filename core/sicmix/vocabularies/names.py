"""What a chart's name says of its agency and its time."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone

_AGENCIES = {
    "CIS": r"^cis_|cexpr|sgrd[a-z]|^rgc_",
    "NIC": r"^(us)?nic_|^(ant)?arctic\d{6}",
    "DMI": r"^dmi_|^\d{12}_[a-z]+_(ric|wa)(_|$)",
    "NOAA": r"^(full|forecast)_(\d{6}|latest)|^(asip|noaa|nws)_",
    "MET Norway": r"^nis_|^metno_",
}
_SIGRID_NAME = r"^([a-z][a-z0-9-]*)_.+_\d{8}.*_pl_[a-z]"
_CLOCK = r"(?:[t_ ]?(?P<hour>[01]\d|2[0-3])(?::?(?P<minute>[0-5]\d)(?::?[0-5]\d)?)?)?(?!\d)"
_DATES = (
    r"(?<!\d)(?P<day>\d\d)(?P<month>\d\d)(?P<year>\d{4})_cexpr",
    r"miz(?P<year>\d{4})(?P<ordinal>\d{3})",
    r"(?:arctic|full_|forecast_)(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
    r"(?<!\d)(?P<year>(?:19|20)\d\d)-?(?P<month>\d\d)-?(?P<day>\d\d)" + _CLOCK,
)
_YEAR_LAST = r"(?<!\d)(\d\d)[-_.]?(\d\d)[-_.]?((?:19|20)\d\d)(?!\d)"


class AmbiguousDate(ValueError):
    """Digits that give one date with the day first and another with the month first."""


def agency_in(name: str) -> str | None:
    for agency, pattern in _AGENCIES.items():
        if re.search(pattern, name.lower()):
            return agency
    standard = re.match(_SIGRID_NAME, name.lower())
    return standard[1].upper() if standard else None


def time_in(*names: str) -> datetime | None:
    """The first time with an hour in any of the names; else the first date, at noon UTC."""
    times = [found for found in map(_time_in, names) if found]
    return max(times, key=lambda found: found[1])[0] if times else None


def _time_in(name: str) -> tuple[datetime, bool] | None:
    """The time in a name, and whether it gives an hour."""
    for pattern in _DATES:
        for match in re.finditer(pattern, name.lower()):
            parts = {key: int(value) for key, value in match.groupdict().items() if value}
            if time := _time(**parts):
                return time, "hour" in parts

    if year_last := re.search(_YEAR_LAST, name):
        first, second, year = map(int, year_last.groups())
        readings = {_time(year, second, first), _time(year, first, second)}
        times = sorted(time for time in readings if time)
        if len(times) > 1:
            raise AmbiguousDate(f"{year_last[0]} is {times[0]:%d %B} or {times[1]:%d %B} {year}")
        if times:
            return times[0], False
    return None


def _time(
    year: int, month: int = 1, day: int = 1, hour: int = 12, minute: int = 0, ordinal: int = 1
) -> datetime | None:
    if year < 100:
        year += 2000 if year < 70 else 1900
    try:
        start = datetime(year, month, day, hour, minute, tzinfo=timezone.utc)
    except ValueError:
        return None
    return start + timedelta(days=ordinal - 1) if 1 <= ordinal <= 366 else None
