"""Dates, timestamps and intervals from their fields."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import PySparkValueError
from pyrite.native import decimals, zones
from pyrite.native.sql import fail
from pyrite.planner.functions import Apply, define, exactly, optional, scalar
from pyrite.sql.arguments import wrong_type
from pyrite.sql.functions.build import Column, ColumnOrName, call, given
from pyrite.sql.functions.time.clock import SECONDS, clock_micros
from pyrite.sql.functions.time.common import (
    ANY_TIME,
    has_nullable_argument,
    is_strict,
    nullable_unless_strict,
    or_fail,
    plus_micros,
)
from pyrite.sql.functions.time.zones import instant_in

__all__ = [
    "make_date",
    "make_dt_interval",
    "make_interval",
    "make_timestamp",
    "make_timestamp_ltz",
    "make_timestamp_ntz",
    "make_ym_interval",
    "try_make_interval",
    "try_make_timestamp",
    "try_make_timestamp_ltz",
    "try_make_timestamp_ntz",
]

Field = ColumnOrName | None

_OUT_OF_BOUNDS = "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION"
_INTERVAL_SECONDS = t.DecimalType(18, 6)


def _listed(fields: Sequence[str]) -> str:
    return f"concat_ws(', ', {', '.join(fields)})"


def _date_of(year: str, month: str, day: str) -> str:
    """NULL for a day that does not exist. TRY alone would do, but takes microseconds for each error."""
    is_leap = f"CAST({year} % 4 = 0 AND ({year} % 100 <> 0 OR {year} % 400 = 0) AS INTEGER)"
    last = f"CASE WHEN {month} = 2 THEN 28 + {is_leap} WHEN {month} IN (4, 6, 9, 11) THEN 30 ELSE 31 END"
    return (
        f"CASE WHEN {month} BETWEEN 1 AND 12 AND {day} BETWEEN 1 AND {last} THEN make_date({year}, {month}, {day}) END"
    )


def _make_date(call: Apply, *fields: str) -> str:
    date = f"TRY({_date_of(*fields)})"
    return (
        or_fail(date, fields, _OUT_OF_BOUNDS, "'No date has the fields '", _listed(fields), "'.'")
        if call.ansi
        else date
    )


@scalar(takes=[t.INT, t.INT, t.INT], returns=t.DATE, duckdb=_make_date, nullable=nullable_unless_strict)
def make_date(year: ColumnOrName, month: ColumnOrName, day: ColumnOrName) -> Column:
    """A date from its fields."""
    return call("make_date", year, month, day)


def _in_zone(call: Apply, local: str, zone: Sequence[str]) -> str:
    if call.type == t.TIMESTAMP_NTZ:
        return local
    return instant_in(call, -1, zone[0], local) if zone else zones.to_instant(local, call.zone)


def _from_fields(call: Apply, *args: str) -> str:
    year, month, day, hour, minute, second, *zone = args
    midnight = f"CAST({_date_of(year, month, day)} AS TIMESTAMP)"
    local = f"TRY({plus_micros(midnight, t.TIMESTAMP_NTZ, clock_micros(hour, minute, second))})"
    if is_strict(call):
        no_fraction = fail("INVALID_FRACTION_OF_SECOND", "'The 60th second can''t have a fraction.'")
        local = f"CASE WHEN {second} > 60 AND {second} < 61 THEN {no_fraction} ELSE {local} END"
        local = or_fail(local, args, _OUT_OF_BOUNDS, "'No timestamp has the fields '", _listed(args), "'.'")
    return _in_zone(call, local, zone)


def _from_date(call: Apply, date: str, time: str = "TIME '00:00:00'", *zone: str) -> str:
    return _in_zone(call, f"({date} + {time})", zone)


def _name_from_date(call: Apply, *args: str) -> str:
    """Spark names these after what it replaces them with."""
    name = "make_timestamp" if call.name.endswith("_ltz") else call.name
    if name == "try_make_timestamp_ntz":
        return f"{name}(make_timestamp_ntz({', '.join(args)}))"
    return f"{name}({', '.join(args)})"


def _name_from_fields(call: Apply, *args: str) -> str:
    return f"{call.name}({', '.join(args[:6] if call.name == 'try_make_timestamp' else args)})"


def _define_timestamp(name: str, kind: t.DataType, time: Any) -> None:
    zone = [optional(t.STRING)] if kind == t.TIMESTAMP else []
    shared: dict[str, Any] = {"aliases": [f"try_{name}"], "returns": kind}
    define(
        name,
        when=lambda *kinds: len(kinds) <= 3,
        takes=[exactly(t.DATE), time, *zone],
        duckdb=_from_date,
        nullable=lambda call: has_nullable_argument(call) or kind == t.TIMESTAMP_NTZ,
        shown=_name_from_date,
        **shared,
    )
    fields = [*[t.INT] * 5, SECONDS, *zone]
    define(name, takes=fields, duckdb=_from_fields, nullable=nullable_unless_strict, shown=_name_from_fields, **shared)


_define_timestamp("make_timestamp", t.TIMESTAMP, optional(ANY_TIME))
_define_timestamp("make_timestamp_ltz", t.TIMESTAMP, ANY_TIME)
_define_timestamp("make_timestamp_ntz", t.TIMESTAMP_NTZ, ANY_TIME)


def _timestamp_of(name: str, fields: list[Field], date: Field, time: Field, timezone: Field = None) -> Column:
    has_fields = any(field is not None for field in fields)
    if has_fields and (date is not None or time is not None):
        raise PySparkValueError("Give either the six fields, or a date and a time.", "CANNOT_SET_TOGETHER")
    args = fields if has_fields else [date, time]
    if any(arg is None for arg in args):
        raise wrong_type("Each part of a timestamp", "a Column or a column's name", None)
    return call(name, *args, *given(timezone))


def make_timestamp(
    years: Field = None,
    months: Field = None,
    days: Field = None,
    hours: Field = None,
    mins: Field = None,
    secs: Field = None,
    timezone: Field = None,
    date: Field = None,
    time: Field = None,
) -> Column:
    """A timestamp from six fields, or from a date and a time, in a time zone (by default the session's)."""
    return _timestamp_of("make_timestamp", [years, months, days, hours, mins, secs], date, time, timezone)


def try_make_timestamp(
    years: Field = None,
    months: Field = None,
    days: Field = None,
    hours: Field = None,
    mins: Field = None,
    secs: Field = None,
    timezone: Field = None,
    date: Field = None,
    time: Field = None,
) -> Column:
    """Like `make_timestamp`, but NULL for a field that is out of range."""
    return _timestamp_of("try_make_timestamp", [years, months, days, hours, mins, secs], date, time, timezone)


def make_timestamp_ltz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: Field = None,
) -> Column:
    """A timestamp from its fields, in a time zone (by default the session's)."""
    return call("make_timestamp_ltz", years, months, days, hours, mins, secs, *given(timezone))


def try_make_timestamp_ltz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: Field = None,
) -> Column:
    """Like `make_timestamp_ltz`, but NULL for a field that is out of range."""
    return call("try_make_timestamp_ltz", years, months, days, hours, mins, secs, *given(timezone))


def make_timestamp_ntz(
    years: Field = None,
    months: Field = None,
    days: Field = None,
    hours: Field = None,
    mins: Field = None,
    secs: Field = None,
    date: Field = None,
    time: Field = None,
) -> Column:
    """A timestamp without a time zone, from six fields or from a date and a time."""
    return _timestamp_of("make_timestamp_ntz", [years, months, days, hours, mins, secs], date, time)


def try_make_timestamp_ntz(
    years: Field = None,
    months: Field = None,
    days: Field = None,
    hours: Field = None,
    mins: Field = None,
    secs: Field = None,
    date: Field = None,
    time: Field = None,
) -> Column:
    """Like `make_timestamp_ntz`, but NULL for a field that is out of range."""
    return _timestamp_of("try_make_timestamp_ntz", [years, months, days, hours, mins, secs], date, time)


def _months(years: str, months: str) -> str:
    return f"{years} * 12 + {months}"


def _micros(days: str, hours: str, minutes: str, seconds: str) -> str:
    whole_minutes = f"(CAST({days} AS BIGINT) * 24 + {hours}) * 60 + {minutes}"
    return f"({whole_minutes}) * 60000000 + CAST({decimals.unscaled(seconds, _INTERVAL_SECONDS)} AS BIGINT)"


def _calendar_interval(years: str, months: str, weeks: str, days: str, *clock: str) -> str:
    return (
        f"to_months({_months(years, months)}) + to_days({weeks} * 7 + {days}) + to_microseconds({_micros('0', *clock)})"
    )


def _interval(kind: t.DataType, integers: int, total: Callable[..., str], **details: Any) -> Callable[..., Any]:
    """It takes so many integers, then seconds unless it counts months. Missing fields are zero."""
    has_seconds, may_give_null = kind != t.YEAR_MONTH, kind == t.CALENDAR_INTERVAL
    zeros = ["0"] * integers + ["0.000000"] * has_seconds

    def lower(call: Apply, *fields: str) -> str:
        interval = f"TRY({total(*fields, *zeros[len(fields) :])})"
        if not fields or (may_give_null and not is_strict(call)):
            return interval
        condition = "ARITHMETIC_OVERFLOW" if may_give_null else "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION"
        return or_fail(interval, fields, condition, "'The interval is too long.'")

    return scalar(
        takes=[optional(t.INT)] * integers + [optional(_INTERVAL_SECONDS)] * has_seconds,
        returns=kind,
        duckdb=lower,
        nullable=nullable_unless_strict if may_give_null else None,
        shown=lambda call, *fields: f"{call.name}({', '.join([*fields, *zeros[len(fields) :]])})",
        **details,
    )


def _interval_of(name: str, *fields: Field) -> Column:
    return call(name, *[0 if field is None else field for field in fields])


@_interval(t.YEAR_MONTH, 2, _months)
def make_ym_interval(years: Field = None, months: Field = None) -> Column:
    """An interval of years and months."""
    return _interval_of("make_ym_interval", years, months)


@_interval(t.DAY_TIME, 3, _micros)
def make_dt_interval(days: Field = None, hours: Field = None, mins: Field = None, secs: Field = None) -> Column:
    """An interval of days, hours, minutes and seconds."""
    return _interval_of("make_dt_interval", days, hours, mins, secs)


@_interval(t.CALENDAR_INTERVAL, 6, _calendar_interval, aliases=["try_make_interval"])
def make_interval(
    years: Field = None,
    months: Field = None,
    weeks: Field = None,
    days: Field = None,
    hours: Field = None,
    mins: Field = None,
    secs: Field = None,
) -> Column:
    """A calendar interval, which holds months, days and a time."""
    return _interval_of("make_interval", years, months, weeks, days, hours, mins, secs)


def try_make_interval(
    years: Field = None,
    months: Field = None,
    weeks: Field = None,
    days: Field = None,
    hours: Field = None,
    mins: Field = None,
    secs: Field = None,
) -> Column:
    """Like `make_interval`, but NULL for an interval that is too long."""
    return _interval_of("try_make_interval", years, months, weeks, days, hours, mins, secs)
