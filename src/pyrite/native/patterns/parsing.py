"""Reads text by a pattern, a value at a time.

Java reads each element greedily and never goes back, so a pattern becomes a regular expression of atomic groups.
"""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import SparkUpgradeException, not_implemented
from pyrite.model.intervals import MICROS
from pyrite.model.semantics import time_zone
from pyrite.native.patterns.names import ZONE_NAMES, names_of
from pyrite.native.patterns.syntax import ZONE_LETTERS, Element, Field, Section, elements_of, fields_in

_LONGEST_NUMBER = 19
_SAME_FIELD = {"L": "M", "u": "E"} | dict.fromkeys("XxZO", "offset") | dict.fromkeys("Vz", "zone")
_OFFSETS = {1: r"\d\d(?:\d\d)?", 2: r"\d{4}", 3: r"\d\d:\d\d", 4: r"\d{4}(?:\d\d)?", 5: r"\d\d:\d\d(?::\d\d)?"}
_AS_JAVA_READS = {"bst": "Pacific/Bougainville", "ist": "Africa/Abidjan"}
_OTHER_ZONE_NAME = r"(?-i:[A-Z]{2,4}T\b|[A-Z][A-Za-z ]{3,40}? Time\b)"
_RANGES = {
    "H": range(24),
    "k": range(1, 25),
    "K": range(12),
    "h": range(1, 13),
    "m": range(60),
    "s": range(60),
    "S": range(10**9),
}
_CLOCK_FIELDS = frozenset([*_RANGES, "a"])


class Rule(NamedTuple):
    """How one field is read."""

    shape: str
    """A regular expression that DuckDB understands too."""
    convert: Callable[[str], Any]
    exact: str | None = None
    """One for Python, where `shape` admits more than Java does."""


def is_fixed_width(element: Element) -> bool:
    if not isinstance(element, Field) or not element.is_number:
        return False
    return element.width == {"D": 3, "S": 1}.get(element.letter, 2)


def starts_with_number(elements: Sequence[Element]) -> bool:
    return bool(elements) and isinstance(elements[0], Field) and elements[0].is_number


def reserved_digits(following: Sequence[Element]) -> int:
    """The digits that a number of open width leaves for the fixed ones right after it."""
    total = 0
    for element in following:
        if not isinstance(element, Field) or not is_fixed_width(element):
            break
        total += element.width
    return total


def _number(field: Field, following: Sequence[Element]) -> Rule:
    letter, width = field
    if letter == "S":
        return Rule(rf"\d{{1,{width}}}", lambda digits: int(digits.ljust(9, "0")))
    if is_fixed_width(field):
        return Rule(rf"\d{{{width}}}", (lambda digits: 2000 + int(digits)) if letter == "y" else int)
    reserved = reserved_digits(following)
    leaves = rf"(?=\d{{{reserved}}})"
    if field == ("D", 2):
        return Rule(r"\d{2,3}", int, r"\d{2,3}" + leaves)
    digits = rf"\d{{{width},{_LONGEST_NUMBER}}}"
    negative = rf"-(?!0+(?!\d)){digits}{leaves}"
    if width < 4:
        return Rule(f"-?{digits}", int, f"{negative}|{digits}{leaves}")
    # A year that is longer than its field has a sign.
    longer = rf"\+\d{{{width + 1},{_LONGEST_NUMBER}}}{leaves}"
    return Rule(rf"\d{{{width}}}|[+-]{digits}", int, rf"\d{{{width}}}(?!\d{{{reserved + 1}}})|{negative}|{longer}")


def _legacy_number(field: Field, following: Sequence[Element]) -> Rule:
    """Blanks may come first. Only a number that touches the next is held to its width, which counts the blanks."""
    shape = rf"[ \t]*\d{{1,{_LONGEST_NUMBER}}}"
    if starts_with_number(following):
        shape = "|".join(rf"[ \t]{{{blanks}}}\d{{1,{field.width - blanks}}}" for blanks in range(field.width))
    if field.letter == "S":
        return Rule(shape, lambda digits: int(digits) * 1_000_000)
    return Rule(shape, _legacy_year if field.letter == "y" and field.width < 3 else int)


def _legacy_year(digits: str) -> int:
    return int(digits) if len(digits.lstrip()) != 2 else _TwoDigitYear(digits)


class _TwoDigitYear(int):
    """Its century is the one that puts the date between 80 years ago and 20 years ahead."""


def _named(*fields: Field) -> Rule:
    values = {name.lower(): value for field in fields for value, name in names_of(field).items()}
    return Rule(f"(?i:{'|'.join(values)})", lambda name: values[name.lower()])


def _offset(text: str) -> str:
    """As the name of a zone."""
    zone = text.upper().removeprefix("GMT") or "Z"
    if re.fullmatch(_OTHER_ZONE_NAME, text) and text != "GMT":
        raise not_implemented(f"reading the time zone name {text}")
    time_zone(zone)
    return zone


@cache
def _zone_ids(field: Field) -> dict[str, str]:
    import zoneinfo

    ids = {name.lower(): name for name in zoneinfo.available_timezones()}
    if field.letter == "z":
        for region, *names in reversed(ZONE_NAMES):
            ids.update({name.lower(): region for name in names[field.width >= 4 :: 2]})
    return ids | {"z": "Z", "ut": "Z"} | (_AS_JAVA_READS if field.letter == "z" and field.width < 4 else {})


def _zone(field: Field) -> Rule:
    ids = _zone_ids(field)
    known = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    offset = rf"(?:UTC|GMT|UT)?[+-]{_OFFSETS[5]}"
    exact = f"{offset}|{known}" if field.letter == "V" else rf"{offset}|(?:{known})(?![a-z])|{_OTHER_ZONE_NAME}|{known}"
    return Rule(r"[\w/+: -]+", lambda text: ids.get(text.lower()) or _offset(text), exact)


def _legacy_zone(text: str) -> str:
    """The name of a summer or a standard time stands for that offset, whatever the date."""
    for region, *names in ZONE_NAMES:
        for position, name in enumerate(names):
            if name.lower() == text.lower():
                seasons = [time_zone(region).utcoffset(dt.datetime(2018, month, 15)) for month in (1, 7)]
                return str(dt.timezone((max if position > 1 else min)(filter(None, seasons), default=dt.timedelta())))
    return _offset(text)


def rule_of(field: Field, following: Sequence[Element], legacy: bool) -> Rule:
    letter, width = field
    if legacy and letter in "YwWF":
        raise not_implemented(f"parsing the field {letter} with spark.sql.legacy.timeParserPolicy=LEGACY")
    if field.is_number:
        return (_legacy_number if legacy else _number)(field, following)
    if letter not in ZONE_LETTERS:
        return _named(Field(letter, 4), Field(letter, 3)) if legacy else _named(field)
    if legacy and letter != "X":
        names = "|".join(name for _, *names in ZONE_NAMES for name in names)
        return Rule(rf"[+-]\d{{4}}|GMT[+-]\d\d?:\d\d|(?i:{names})|{_OTHER_ZONE_NAME}", _legacy_zone)
    if legacy and width == 1:
        return Rule(r"Z|[+-]\d\d", _offset)
    if letter in "Vz":
        return _zone(field)
    if letter == "O" or field == ("Z", 4):
        return Rule(rf"GMT(?:[+-]{_OFFSETS[5]})?" if width == 4 else r"GMT(?:[+-]\d\d?(?::\d\d){0,2})?", _offset)
    shape = "[+-]" + _OFFSETS[2 if letter == "Z" and width < 4 else width]
    return Rule(f"Z|{shape}" if letter == "X" or field == ("Z", 5) else shape, _offset)


class Parser:
    def __init__(self, pattern: str, legacy: bool) -> None:
        self.elements = elements_of(pattern, True, legacy)
        self._legacy = legacy
        self._needs_era = not legacy and any(field.letter == "G" for field in fields_in(self.elements))
        self._groups: list[tuple[str, Callable[[str], Any]]] = []
        exact, shape = self._expressions(self.elements)
        self._match = re.compile(exact, re.ASCII).match if legacy else re.compile(exact, re.ASCII | re.I).fullmatch
        self.shape = f"(?s){shape}.*" if legacy else f"(?i){shape}"
        """A regular expression for DuckDB, which all text that can be read matches."""

    def _expressions(self, elements: Sequence[Element]) -> tuple[str, str]:
        exact = shape = ""
        for position, element in enumerate(elements):
            if isinstance(element, str):
                exact, shape = exact + re.escape(element), shape + escaped(element)
            elif isinstance(element, Section):
                inner_exact, inner_shape = self._expressions(element.elements)
                exact, shape = f"{exact}(?>{inner_exact}|)", f"{shape}(?:{inner_shape})?"
            else:
                rule = rule_of(element, elements[position + 1 :], self._legacy)
                self._groups.append((_SAME_FIELD.get(element.letter, element.letter), rule.convert))
                exact += f"(?>({rule.exact or rule.shape}))"
                shape += f"(?:{rule.shape})"
        return exact, shape

    def parse(self, text: str, target: t.DataType, zone: str) -> int | None:
        """A value in its internal form, or None if the text does not fit the pattern."""
        match = self._match(text)
        if match is None:
            return None
        values: dict[str, Any] = {}
        try:
            for (name, convert), written in zip(self._groups, match.groups(), strict=True):
                if written is not None and values.setdefault(name, value := convert(written)) != value:
                    return None
            days, micros = self._days(values), _micros_of_day(values)
        except (ValueError, OverflowError):
            return None
        if isinstance(target, t.TimeType):
            return micros * 1000
        if isinstance(target, t.DateType):
            return days if t.INT.holds(days) else None
        micros += days * datetimes.DAY
        if isinstance(target, t.TimestampType):
            micros = datetimes.to_instant(micros, values.get("zone") or values.get("offset") or zone)
        return micros if t.LONG.holds(micros) else None

    def _days(self, values: dict[str, Any]) -> int:
        year, month, day = values.get("y", 1970), values.get("M", 1), values.get("d", 1)
        if isinstance(year, _TwoDigitYear):
            today = dt.date.today()
            year += (today.year - 80) // 100 * 100
            year += 100 * ((year, month, day) <= (today.year - 80, today.month, today.day))
        if year < 1 and (self._needs_era or self._legacy):
            raise ValueError("an era has no such year")
        if self._needs_era and "G" not in values:
            year = 1970
        elif values.get("G") == 0 and "y" in values:
            year = 1 - year
        if self._legacy and (1582, 10, 4) < (year, month, day) < (1582, 10, 15):
            raise ValueError("the change from the Julian calendar skipped the date")
        if self._legacy and year < 1582 and year % 100 == 0 and year % 400 and (month, day) == (2, 29):
            month, day = 3, 1
        days = datetimes.days_of(year, month, day)
        if "D" in values:
            days = datetimes.days_of(year, 1, 1) + values["D"] - 1
            found = datetimes.date_of(days)
            if found != (year, values.get("M", found[1]), values.get("d", found[2])):
                raise ValueError("the day of the year is another date")
        if "E" in values and "d" in values and values["E"] != (days + 3) % 7 + 1:
            raise ValueError("the date is another day of the week")
        return days


def _micros_of_day(values: dict[str, Any]) -> int:
    if _CLOCK_FIELDS.isdisjoint(values):
        return 0
    if any(values[letter] not in _RANGES[letter] for letter in values.keys() & _RANGES.keys()):
        raise ValueError("a field of the time is out of range")
    of_day = {values[letter] % 24 for letter in "Hk" if letter in values}
    of_half = {values[letter] % 12 for letter in "Kh" if letter in values}
    hour = min(of_day) if of_day else min(of_half, default=0) + 12 * values.get("a", 0)
    if of_day - {hour} or of_half - {hour % 12} or values.get("a", hour // 12) != hour // 12:
        raise ValueError("the fields of the hour disagree")
    seconds = (hour * 60 + values.get("m", 0)) * 60 + values.get("s", 0)
    return seconds * MICROS["second"] + values.get("S", 0) // 1000


def escaped(text: str) -> str:
    """For DuckDB's regular expressions."""
    return "".join(char if char.isascii() and char.isalnum() else rf"\x{{{ord(char):x}}}" for char in text)


parser_of = lru_cache(maxsize=256)(Parser)


def parse(target: t.DataType, zone: str, policy: str, pattern: str, text: str) -> int | None:
    """`policy` is the value of spark.sql.legacy.timeParserPolicy."""
    value = parser_of(pattern, policy == "LEGACY").parse(text, target, zone)
    if value is None and policy == "EXCEPTION" and _suits_legacy(target, zone, pattern, text):
        message = (
            f"Only the parser from before Spark 3 can read {text!r}. Set spark.sql.legacy.timeParserPolicy to LEGACY "
            "to use it, or to CORRECTED to treat such text as invalid."
        )
        raise SparkUpgradeException(message, "INCONSISTENT_BEHAVIOR_CROSS_VERSION.PARSE_DATETIME_BY_NEW_PARSER")
    return value


def _suits_legacy(target: t.DataType, zone: str, pattern: str, text: str) -> bool:
    has_legacy_form = not any(field.letter in "VOx" for field in fields_in(elements_of(pattern, True, False)))
    return has_legacy_form and parse(target, zone, "LEGACY", pattern, text) is not None
