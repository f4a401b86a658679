"""Casts from string. DuckDB accepts more forms than Spark, so a pattern admits a value before DuckDB sees it."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

from pyrite.model import datetimes, intervals
from pyrite.model import types as t
from pyrite.model.errors import ArithmeticException, IllegalArgumentException
from pyrite.model.numbers import fit_decimal
from pyrite.native import zones
from pyrite.native.casts.mode import Mode
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import bound, let, or_else
from pyrite.native.types import duck_type

_BAD_NUMBER = "CAST_INVALID_INPUT@NumberFormatException"
_BAD_TIME = "CAST_INVALID_INPUT@DateTimeException"
_ROUNDED_DIGITS = 17
_BLANK = r"[\x00-\x20\x7f]*"
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_ISO_CLOCK = r"[ T](?:[01]\d|2[0-3]):\d\d:[0-5]\d(?:\.\d{1,9})?"
_ISO_TIMESTAMP = rf"{_ISO_DATE}(?:{_ISO_CLOCK}|[ T](?:[01]\d|2[0-3]):\d\d)?"
_ISO_OFFSET = r"(?:Z| UTC|[+-](?:0\d|1[0-7])(?::?[0-5]\d)?)"
_LATER_FIELDS = {
    "month": r"-(?:0?\d|1[01])",
    "hour": r" (?:[01]?\d|2[0-3])",
    "minute": r":[0-5]?\d",
    "second": r":[0-5]?\d",
}
# All that may be a date or a time starts so.
_DATETIME_START = rf"^{_BLANK}(?:[+-]?\d{{4,7}}(?:-|{_BLANK}$)|T\d|\d\d?:)"


def from_text(value: str, target: t.DataType, mode: Mode, zone: str) -> str:
    """`value` must be cheap to repeat."""
    name = duck_type(target)
    match target:
        case t.BooleanType():
            word = rf"lower(regexp_extract({value}, '^{_BLANK}(\w+){_BLANK}$', 1))"
            attempt = let(_boolean, word)
            return mode.checked(attempt, value, target, "CAST_INVALID_INPUT")
        case t.IntegralType():
            return mode.checked(_integer(value, name, mode), value, target, _BAD_NUMBER)
        case t.DecimalType():
            # Long fractions, exponents and failures all go to the exact kernel.
            quick = _matching(value, rf"-?\d{{1,38}}(?:\.\d{{0,{max(target.scale, _ROUNDED_DIGITS)}}})?", name)
            exact = row_kernel(_decimal, target, (value, t.STRING), constants=(target, mode))
            return mode.checked(or_else(quick, value, exact), value, target, _BAD_NUMBER)
        case t.FractionalType():
            return mode.checked(_float(value, name), value, target, _BAD_NUMBER)
        case t.BinaryType():
            return f"encode({value})"
        case t.DatetimeType():
            exact = row_kernel(_datetime, target, (value, t.STRING), constants=(target, zone))
            exact = f"CASE WHEN regexp_matches({value}, '{_DATETIME_START}') THEN {exact} END"
            return mode.checked(f"coalesce({_iso_datetime(value, target, zone)}, {exact})", value, target, _BAD_TIME)
    exact = row_kernel(parse_interval, target, (value, t.STRING), constants=(target, mode))
    return or_else(_interval(value, target), value, exact) if isinstance(target, t.AnsiIntervalType) else exact


def _interval(value: str, target: t.AnsiIntervalType) -> str:
    """For bare fields, such as `-1 02:03`, that are surely in range."""
    units = intervals.units_of(target)
    pattern = r"-?\d{1,7}" + "".join(_LATER_FIELDS[unit] for unit in units[1:])

    def total(fields: str) -> str:
        counts = [f"CAST({fields}[{n + 1}] AS BIGINT) * {intervals.UNIT_SIZES[unit]}" for n, unit in enumerate(units)]
        if units[-1] == "second":
            counts.append(f"coalesce(CAST(rpad({fields}[{len(units) + 1}], 6, '0') AS BIGINT), 0)")
        return f"CAST(({' + '.join(counts)}) * if(starts_with({value}, '-'), -1, 1) AS {duck_type(target)})"

    digits = f"substr({value}, 1 + CAST(starts_with({value}, '-') AS INTEGER))"
    fields = f"string_split(replace(replace(replace({digits}, '-', ':'), ' ', ':'), '.', ':'), ':')"
    fraction = r"(?:\.\d{1,6})?" * (units[-1] == "second")
    return f"CASE WHEN regexp_full_match({value}, '{pattern}{fraction}') THEN {bound(total, fields)} END"


def _matching(value: str, pattern: str, name: str) -> str:
    return f"CASE WHEN regexp_full_match({value}, '{pattern}') THEN TRY_CAST({value} AS {name}) END"


def _extracted(value: str, pattern: str, name: str) -> str:
    return f"TRY_CAST(regexp_extract({value}, '^{_BLANK}{pattern}{_BLANK}$', 1) AS {name})"


def _boolean(word: str) -> str:
    true, false = "('t', 'true', 'y', 'yes', '1')", "('f', 'false', 'n', 'no', '0')"
    return f"CASE WHEN {word} IN {true} THEN true WHEN {word} IN {false} THEN false END"


def _integer(value: str, name: str, mode: Mode) -> str:
    attempt = f"TRY_CAST({value} AS {name})"
    # Text that survives the round trip is a plain integer, and that test is far cheaper than a pattern.
    quick = f"CASE WHEN CAST({attempt} AS VARCHAR) = {value} THEN {attempt} END"
    if mode is not Mode.LEGACY:
        return f"coalesce({quick}, " + _extracted(value, r"([+-]?\d+)", name) + ")"
    truncated = _extracted(value, r"([+-]?\d+)(?:\.\d*)?", name)
    only_fraction = rf"CASE WHEN regexp_full_match({value}, '{_BLANK}[+-]?\.\d*{_BLANK}') THEN 0::{name} END"
    return f"coalesce({quick}, {truncated}, {only_fraction})"


def _float(value: str, name: str) -> str:
    special = _extracted(value, "((?i:[+-]?inf(?:inity)?|nan)|[+-]NaN)", name)
    return f"coalesce({_matching(value, _NUMBER, name)}, {_extracted(value, f'({_NUMBER})[dDfF]?', name)}, {special})"


def _iso_datetime(value: str, target: t.DataType, zone: str) -> str:
    match target:
        case t.DateType():
            has_more = f"regexp_matches({value}, '^{_ISO_DATE}[ T]')"
            before_more = f"CASE WHEN {has_more} THEN TRY_CAST(left({value}, 10) AS DATE) END"
            plain = _matching(value, r"\d{4}-\d\d?-\d\d?", "DATE")
            return f"coalesce({plain}, {before_more}, {_first_day(value)})"
        case t.TimestampNTZType():
            return f"coalesce({_matching(value, _ISO_TIMESTAMP, 'TIMESTAMP')}, CAST({_first_day(value)} AS TIMESTAMP))"
        case t.TimestampType():
            local = zones.to_instant(_iso_datetime(value, t.TIMESTAMP_NTZ, zone), zone)
            with_offset = _ISO_DATE + _ISO_CLOCK + _ISO_OFFSET
            return f"coalesce({local}, {_matching(value, with_offset, 'TIMESTAMPTZ')})"
        case t.TimeType():
            fraction = rf"(?:\.\d{{1,{min(target.precision, 6)}}})?" if target.precision else ""
            return _matching(value, rf"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d{fraction}", "TIME")
    return "NULL"


def _first_day(value: str) -> str:
    """For a year, or a year and a month."""
    date = f"TRY_CAST({value} || if(contains({value}, '-'), '-01', '-01-01') AS DATE)"
    return rf"CASE WHEN regexp_full_match({value}, '[1-9]\d{{3,4}}(?:-\d\d)?') THEN {date} END"


def _datetime(target: t.DataType, zone: str, text: str) -> int | None:
    return datetimes.parse(text, target, zone)


def _decimal(target: t.DecimalType, mode: Mode, text: str) -> Any:
    text = text.strip(datetimes.BLANKS)
    if not re.fullmatch(_NUMBER.replace(r"[eE][+-]?\d+", r"[eE][+-]?\d{1,9}"), text):
        return None
    number = Decimal(text)
    fitted = fit_decimal(number, target)
    if fitted is None and mode is Mode.ANSI:
        is_huge = number.adjusted() >= t.MAX_PRECISION
        condition = "NUMERIC_OUT_OF_SUPPORTED_RANGE" if is_huge else "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"
        raise ArithmeticException(f"{text} has too many digits for {t.sql_name(target)}.", condition)
    return fitted


def parse_interval(target: t.DataType, mode: Mode, text: str) -> Any:
    try:
        if not isinstance(target, t.AnsiIntervalType):
            return intervals.calendar_interval(intervals.parse_units(text))
        written = re.fullmatch(r"(?i)\s*interval\s+([+-]?)'(.*)'\s+(\w+)(?:\s+to\s+(\w+))?\s*", text)
        if not written:
            return intervals.parse_fields(text, target)
        sign, fields, start, end = written.groups()
        if (target.units.index(start.lower()), target.units.index((end or start).lower())) != (
            target.startField,
            target.endField,
        ):
            raise ValueError(f"its fields are not those of {t.sql_name(target)}")
        return intervals.parse_fields(fields, target) * (-1 if sign == "-" else 1)
    except ValueError as error:
        if mode is Mode.TRY or not isinstance(target, t.AnsiIntervalType):
            return None
        message = f"The value {text!r} can't be cast to {t.sql_name(target)}: {error}."
        raise IllegalArgumentException(message, "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING") from None
