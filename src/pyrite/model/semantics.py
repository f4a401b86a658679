"""The settings that decide what an expression means. A call keeps those in force when it was analysed."""

from __future__ import annotations

import datetime as dt
import os
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from pyrite.model.settings import Setting, boolean


@lru_cache(maxsize=128)
def time_zone(name: str) -> dt.tzinfo:
    """A region such as `Europe/Paris`, or an offset such as `+01:00` or `UTC-8`. Raises ValueError."""
    if name in ("Z", "UT", "UTC", "GMT", "Etc/UTC", "Etc/GMT"):
        return dt.UTC
    forms = r"(?=(?:\d|(?:\d\d){1,3}|\d\d?:\d\d?|\d\d?:\d\d:\d\d)$)"
    if match := re.fullmatch(rf"(?:UTC|GMT|UT)?([+-]){forms}(\d\d?)(?::?(\d\d?)(?::?(\d\d))?)?", name):
        hours, minutes, seconds = (int(part or 0) for part in match.groups()[1:])
        offset = dt.timedelta(hours=hours, minutes=minutes, seconds=seconds)
        if offset > dt.timedelta(hours=18) or max(minutes, seconds) > 59:
            raise ValueError("an offset is at most 18 hours.")
        return dt.timezone(offset if match[1] == "+" else -offset)
    if name in _SHORT_ZONES:
        return time_zone(_SHORT_ZONES[name])
    import zoneinfo

    import tzdata

    # From the tzdata package, since the system's rules are often years older than DuckDB's and Spark's.
    parts = name.split("/") if re.fullmatch(r"[\w+-]+(/[\w+-]+)*", name) else []
    try:
        with open(os.path.join(tzdata.__path__[0], "zoneinfo", *parts), "rb") as file:
            return zoneinfo.ZoneInfo.from_file(file, name)
    except (OSError, ValueError):
        raise ValueError("it is neither a known region nor an offset.") from None


# The three-letter ids that Java still accepts.
_SHORT_ZONES = {
    "ACT": "Australia/Darwin",
    "AET": "Australia/Sydney",
    "AGT": "America/Argentina/Buenos_Aires",
    "ART": "Africa/Cairo",
    "AST": "America/Anchorage",
    "BET": "America/Sao_Paulo",
    "BST": "Asia/Dhaka",
    "CAT": "Africa/Harare",
    "CNT": "America/St_Johns",
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "EAT": "Africa/Addis_Ababa",
    "ECT": "Europe/Paris",
    "EST": "-05:00",
    "HST": "-10:00",
    "IET": "America/Indiana/Indianapolis",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "MIT": "Pacific/Apia",
    "MST": "-07:00",
    "NET": "Asia/Yerevan",
    "NST": "Pacific/Auckland",
    "PLT": "Asia/Karachi",
    "PNT": "America/Phoenix",
    "PRT": "America/Puerto_Rico",
    "PST": "America/Los_Angeles",
    "SST": "Pacific/Guadalcanal",
    "VST": "Asia/Ho_Chi_Minh",
}


def _zone_name(name: str) -> str:
    time_zone(name)
    return name


def system_zone() -> str:
    """The process's time zone: by its name if it has one, else by its present offset."""
    name = os.environ.get("TZ", "").lstrip(":") or os.path.realpath("/etc/localtime")
    name = name.rpartition("zoneinfo/")[2]
    # In TZ, "UTC+8" follows POSIX and means the opposite of what it means to Java.
    if not re.match(r"(UTC|GMT|UT)?[+-]", name):
        try:
            return _zone_name(name)
        except ValueError:
            pass
    offset = dt.datetime.now().astimezone().strftime("%z")
    return f"{offset[:3]}:{offset[3:5]}"


ANSI = Setting("spark.sql.ansi.enabled", "true", boolean)
CASE_SENSITIVE = Setting("spark.sql.caseSensitive", "false", boolean)
TIME_ZONE = Setting("spark.sql.session.timeZone", "UTC", _zone_name)


class Semantics(NamedTuple):
    ansi: bool
    zone: str
    case_sensitive: bool
    settings: Mapping[str, str]
    """All of the SparkSession's settings, for the rarer ones: `SOME_SETTING.get(semantics.settings)`."""

    @classmethod
    def of(cls, settings: Mapping[str, str]) -> Semantics:
        return cls(ANSI.get(settings), TIME_ZONE.get(settings), CASE_SENSITIVE.get(settings), dict(settings))

    @property
    def fold(self) -> Callable[[str], str]:
        """Gives the form in which names are compared."""
        return str if self.case_sensitive else str.lower


ANY_SEMANTICS = Semantics.of({})
"""For calls whose meaning no setting changes."""
