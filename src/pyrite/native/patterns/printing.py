"""Writes dates and times by a pattern, a value at a time."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from functools import lru_cache

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import DateTimeException, not_implemented
from pyrite.model.intervals import MICROS
from pyrite.model.semantics import time_zone
from pyrite.native.patterns.names import ZONE_NAMES, names_of, offset_text
from pyrite.native.patterns.syntax import (
    CLOCK_LETTERS,
    DATE_LETTERS,
    ZONE_LETTERS,
    Element,
    Field,
    Section,
    elements_of,
)

_LETTERS = {
    t.DateType: DATE_LETTERS,
    t.TimeType: CLOCK_LETTERS,
    t.TimestampNTZType: DATE_LETTERS + CLOCK_LETTERS,
    t.TimestampType: DATE_LETTERS + CLOCK_LETTERS + ZONE_LETTERS,
}


@lru_cache(maxsize=256)
def printed_elements(pattern: str, kind: t.DataType, legacy: bool) -> list[str | Field]:
    """The elements that are written for a value of the type `kind`."""
    letters = _LETTERS[t.TimestampType if legacy else type(kind)]
    elements = _available(elements_of(pattern, False, legacy), letters)
    if elements is None:
        message = f"The pattern {pattern!r} has a field that a {t.sql_name(kind)} does not have."
        raise DateTimeException(message, "INVALID_PARAMETER_VALUE.PATTERN")
    return elements


def _available(elements: Sequence[Element], letters: str) -> list[str | Field] | None:
    """A section is left out if the value lacks one of its fields."""
    flat: list[str | Field] = []
    for element in elements:
        if isinstance(element, Section):
            flat += _available(element.elements, letters) or []
        elif isinstance(element, Field) and element.letter not in letters:
            return None
        else:
            flat.append(element)
    return flat


def format_value(kind: t.DataType, zone: str, legacy: bool, pattern: str, value: int) -> str:
    """`value` is in the internal form of `kind`."""
    elements = printed_elements(pattern, kind, legacy)
    if isinstance(kind, t.TimestampType):
        local = datetimes.to_local(value, zone)
    else:
        local = value * datetimes.DAY if isinstance(kind, t.DateType) else value
        local = value = local // 1000 if isinstance(kind, t.TimeType) else local
    has_era = legacy or any(isinstance(element, Field) and element.letter == "G" for element in elements)
    numbers = _numbers(local, has_era, legacy)

    def text(field: Field) -> str:
        if field.letter in ZONE_LETTERS:
            return zone_text(field, zone, value, legacy)
        if field.letter not in numbers:
            raise not_implemented(f"the legacy field {field.letter} for dates before 1583")
        return _field_text(field, numbers[field.letter], legacy)

    return "".join(element if isinstance(element, str) else text(element) for element in elements)


def _numbers(local: int, has_era: bool, legacy: bool) -> dict[str, int]:
    """The value of each letter."""
    days, micros = divmod(local, datetimes.DAY)
    year, month, day = datetimes.date_of(days)
    hour, quarter = micros // MICROS["hour"], (month + 2) // 3
    numbers = {"G": int(year > 0), "y": 1 - year if has_era and year < 1 else year, "M": month, "L": month, "d": day}
    numbers |= {"Q": quarter, "q": quarter, "a": hour // 12, "H": hour, "k": hour or 24, "K": hour % 12}
    numbers |= {"h": hour % 12 or 12, "m": micros // MICROS["minute"] % 60, "s": micros // MICROS["second"] % 60}
    numbers["S"] = micros % MICROS["second"]
    if legacy and year < 1583:
        return numbers
    weekday = (days + 3) % 7 + 1
    numbers |= {"E": weekday, "u": weekday, "D": days - datetimes.days_of(year, 1, 1) + 1, "F": (day - 1) % 7 + 1}
    if legacy:
        # Weeks start on Sunday, and belong to the year of their Saturday.
        saturday = days + 6 - weekday % 7
        week_year = datetimes.date_of(saturday)[0]
        numbers |= {"Y": week_year, "w": (saturday - datetimes.days_of(week_year, 1, 1)) // 7 + 1}
        numbers |= {"W": (saturday - days + day - 1) // 7 + 1, "F": (day - 1) // 7 + 1}
    return numbers


def _field_text(field: Field, number: int, legacy: bool) -> str:
    letter, width = field
    if not field.is_number:
        return names_of(Field("G", 1) if legacy and letter == "G" else field)[number]
    if letter == "S":
        return str(number // 1000).zfill(width) if legacy else f"{number:06}000"[:width]
    if letter in "yY" and width == 2:
        return f"{abs(number) % 100:02}"
    digits = str(abs(number)).zfill(width)
    is_too_long = letter == "y" and 4 <= width < len(digits) and not legacy
    return ("-" if number < 0 else "+" if is_too_long else "") + digits


def zone_text(field: Field, zone: str, instant: int, legacy: bool) -> str:
    if field.letter == "V":
        return datetimes.zone_id(zone)
    if field.letter == "z":
        return _zone_name(zone, instant, field.width >= 4, legacy)
    offset = (datetimes.to_local(instant, zone) - instant) // MICROS["second"]
    if legacy and field == ("X", 1):
        return offset_text(field, offset)[:3]
    return offset_text(Field("Z", 1) if legacy and field.letter == "Z" else field, offset)


def _zone_name(zone: str, instant: int, is_full: bool, legacy: bool) -> str:
    region = {"UTC": "UTC", "Etc/UTC": "UTC", "GMT": "Africa/Abidjan", "Etc/GMT": "Africa/Abidjan"}.get(zone)
    if region is None and isinstance(time_zone(zone), dt.timezone):
        return zone_text(Field("O", 4), zone, instant, False) if legacy else datetimes.zone_id(zone)
    names = _names_for(region or datetimes.zone_id(zone))
    is_summer = len(names) > 2 and datetimes.is_summer_time(instant, zone)
    return names[2 * is_summer + is_full]


@lru_cache(maxsize=64)
def _names_for(zone: str) -> list[str]:
    """Those of the listed region that is the zone, or that has the same abbreviations and offsets as it."""

    def seasons(name: str) -> list[tuple[str | None, dt.timedelta | None]]:
        moments = [dt.datetime(2025, month, 15, tzinfo=time_zone(name)) for month in (1, 7)]
        return [(moment.tzname(), moment.utcoffset()) for moment in moments]

    for region, *names in ZONE_NAMES:
        if region == zone or (seasons(region) == seasons(zone) and names[0] in dict(seasons(zone))):
            return names
    raise not_implemented(f"the name of the time zone {zone} (the pattern VV writes its id)")
