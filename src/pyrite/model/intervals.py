"""The text forms of intervals."""

from __future__ import annotations

import re
from decimal import Decimal

from pyrite.model.types import INT, LONG, AnsiIntervalType, DayTimeIntervalType, YearMonthIntervalType

MICROS = {"day": 86_400_000_000, "hour": 3_600_000_000, "minute": 60_000_000, "second": 1_000_000}
MONTHS = {"year": 12, "month": 1}
UNIT_SIZES = MICROS | MONTHS
_OTHER_MICROS = {"week": 7 * MICROS["day"], "millisecond": 1000, "microsecond": 1}
SEPARATOR_BEFORE = {"month": "-", "hour": " ", "minute": ":", "second": ":"}
_LIMITS = {"month": 12, "hour": 24, "minute": 60, "second": 60}


def units_of(kind: AnsiIntervalType) -> tuple[str, ...]:
    return kind.units[kind.startField : kind.endField + 1]


def format_interval(value: int, kind: AnsiIntervalType) -> str:
    """Such as `INTERVAL '1 02:03' DAY TO MINUTE`."""
    text, rest = "-" if value < 0 else "", abs(value)
    for position, unit in enumerate(units_of(kind)):
        count, rest = divmod(rest, UNIT_SIZES[unit])
        text += SEPARATOR_BEFORE[unit] if position else ""
        text += f"{count:02}" if unit in ("hour", "minute", "second") else str(count)
        if unit == "second" and rest:
            text += f".{rest:06}".rstrip("0")
    return f"INTERVAL '{text}' {kind.simpleString().removeprefix('interval ').upper()}"


def format_calendar_interval(months: int, days: int, micros: int) -> str:
    """Such as `1 years 2 days 3.5 seconds`."""
    counts: dict[str, object] = {}
    for total, sizes in ((months, MONTHS), (days, {"day": 1}), (micros, {u: MICROS[u] for u in ("hour", "minute")})):
        sign, rest = -1 if total < 0 else 1, abs(total)
        for unit, size in sizes.items():
            count, rest = divmod(rest, size)
            counts[unit] = sign * count
    counts["second"] = rest and format(Decimal(sign * rest).scaleb(-6).normalize(), "f")
    return " ".join(f"{count} {unit}s" for unit, count in counts.items() if count) or "0 seconds"


def parse_fields(text: str, kind: AnsiIntervalType) -> int:
    """The value of text such as `-1 02:03`, which has exactly the type's fields. Raises ValueError."""
    units = units_of(kind)
    pattern = r"([+-]?)(\d+)" + "".join(rf"{SEPARATOR_BEFORE[unit]}(\d\d?)" for unit in units[1:])
    match = re.fullmatch(pattern + (r"(?:\.(\d{1,9}))?" if units[-1] == "second" else "()"), text.strip())
    if not match:
        raise ValueError(f"{text!r} does not have the form of an {kind.simpleString()}")
    sign, *counts, fraction = match.groups("")
    if any(int(count) >= _LIMITS[unit] for unit, count in zip(units[1:], counts[1:], strict=True)):
        raise ValueError(f"a field of {text!r} is out of range")
    value = sum(int(count) * UNIT_SIZES[unit] for unit, count in zip(units, counts, strict=True))
    value += int(fraction.ljust(6, "0")[:6])
    return _in_range(-value if sign == "-" else value, kind)


def parse_units(text: str) -> list[tuple[Decimal, str]]:
    """The amounts and singular units of text such as `interval 1 day 2 hours`. Raises ValueError."""
    rest = re.sub(r"^\s*interval\s", "", text.lower())
    amount = r"\s*([+-]?)\s*(\d+\.?\d{0,9}|\.\d{1,9})\s+([a-z]+?)s?(?:\s+|$)"
    if not re.fullmatch(f"(?:{amount})+", rest):
        raise ValueError(f"{text!r} is not a list of amounts with units")
    amounts = [(Decimal(sign + number), unit) for sign, number, unit in re.findall(amount, rest)]
    for number, unit in amounts:
        if unit not in UNIT_SIZES and unit not in _OTHER_MICROS:
            raise ValueError(f"{unit} is not a unit of time")
        if unit != "second" and number.as_tuple().exponent != 0:
            raise ValueError("only seconds may have a fraction")
    return amounts


def calendar_interval(amounts: list[tuple[Decimal, str]]) -> tuple[int, int, int]:
    """Months, days and microseconds."""
    months = days = micros = 0
    for number, unit in amounts:
        if unit in MONTHS:
            months += int(number) * MONTHS[unit]
        elif unit in ("day", "week"):
            days += int(number) * (7 if unit == "week" else 1)
        else:
            micros += int(number * (MICROS | _OTHER_MICROS)[unit])
    if not (INT.holds(months) and INT.holds(days) and LONG.holds(micros)):
        raise ValueError("the interval is too long")
    return months, days, micros


def ansi_interval(amounts: list[tuple[Decimal, str]]) -> tuple[int, AnsiIntervalType]:
    """The sum of `amounts`, and the type that spans their units. Raises ValueError."""
    months, days, micros = calendar_interval(amounts)
    units = {{"week": "day", "millisecond": "second", "microsecond": "second"}.get(u, u) for _, u in amounts}
    for family, value in ((YearMonthIntervalType, months), (DayTimeIntervalType, days * MICROS["day"] + micros)):
        if units <= set(family.units):
            positions = [family.units.index(unit) for unit in units]
            kind = family(min(positions), max(positions))
            return _in_range(value, kind), kind
    raise ValueError("years and months can't be mixed with days and times")


def _in_range(value: int, kind: AnsiIntervalType) -> int:
    if not (INT if isinstance(kind, YearMonthIntervalType) else LONG).holds(value):
        raise ValueError("the interval is too long")
    return value
