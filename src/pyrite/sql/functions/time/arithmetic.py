"""Adding to dates and timestamps, and the distances between them."""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model import types as t
from pyrite.model.datetimes import DAY
from pyrite.model.errors import AnalysisException, IllegalArgumentException
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.native import zones
from pyrite.native.sql import fail, let, unless_null
from pyrite.planner import constants
from pyrite.planner.functions import (
    ANY_TIMESTAMP,
    Apply,
    cast_to,
    constant,
    mismatch,
    one_of,
    optional,
    same_as,
    scalar,
    wrong_count,
)
from pyrite.planner.functions.parameters import parameter
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
from pyrite.sql.functions.time.common import CLOCK_UNITS, by_name, on_wall_clock, or_fail, plus_micros, wall_clock

__all__ = [
    "add_months",
    "date_add",
    "date_diff",
    "date_sub",
    "dateadd",
    "datediff",
    "last_day",
    "months_between",
    "next_day",
    "timestamp_add",
    "timestamp_diff",
]

DAY_COUNTS = (t.INT, t.SHORT, t.BYTE)
_MOMENT = one_of(t.TIMESTAMP, t.DATE)
_MONTH_UNITS = {"YEAR": 12, "QUARTER": 3, "MONTH": 1}
_DAY_UNITS = {"WEEK": 7, "DAY": 1}
_WEEKDAYS = "MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY".split()


def _date_and_days(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) != 2:
        raise wrong_count("date_add", "2 arguments")
    date, days = args
    is_number_as_text = days.type == t.STRING and (semantics.ansi or days.is_constant)
    if parameter(t.DATE).choose(date.type) is None or not (days.type in (*DAY_COUNTS, t.VOID) or is_number_as_text):
        kinds = f"{t.sql_name(date.type)} and {t.sql_name(days.type)}"
        raise mismatch("UNEXPECTED_INPUT_TYPE", f"Adding days needs a date and an INT, not {kinds}.")
    if days.type == t.STRING and not semantics.ansi:
        days = constants.fold(cast_to(days, t.INT, semantics))
        if constants.evaluate(days) is None:
            raise AnalysisException("The number of days is not an integer.", "SECOND_FUNCTION_ARGUMENT_NOT_INTEGER")
    return [cast_to(date, t.DATE, semantics), cast_to(days, t.INT, semantics)]


@scalar(aliases=["dateadd"], takes=_date_and_days, returns=t.DATE, duckdb="{0} + {1}", shown="date_add({args})")
def date_add(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date so many days later."""
    return call("date_add", start, days)


def dateadd(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The same as `date_add`."""
    return date_add(start, days)


@scalar(takes=_date_and_days, returns=t.DATE, duckdb="{0} - {1}")
def date_sub(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date so many days earlier."""
    return call("date_sub", start, days)


@scalar(aliases=["date_diff"], takes=[t.DATE, t.DATE], returns=t.INT, duckdb="{0} - {1}")
def datediff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """The number of days from `start` to `end`."""
    return call("datediff", end, start)


def date_diff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """The same as `datediff`."""
    return call("date_diff", end, start)


@scalar(takes=[t.DATE, t.INT], returns=t.DATE, duckdb="{0} + to_months({1})")
def add_months(start: ColumnOrName, months: ColumnOrName | int) -> Column:
    """The date so many months later, or the last of that month if it is too short."""
    return call("add_months", start, months)


@scalar(takes=[t.DATE], returns=t.DATE, duckdb="last_day({0})")
def last_day(date: ColumnOrName) -> Column:
    """The last day of the date's month."""
    return call("last_day", date)


def _next_day(call: Apply, date: str, name: str) -> str:
    numbers = {f"{day} {day[:2]} {day[:3]}": str(number) for number, day in enumerate(_WEEKDAYS, 1)}
    unknown = fail("ILLEGAL_DAY_OF_WEEK@IllegalArgumentException", "''''", name, "''' is not a day of the week.'")
    wanted = by_name(call, 1, name, numbers, unless_null([date, name], unknown) if call.ansi else "NULL")
    return f"{date} + CAST((CAST({wanted} AS INTEGER) - isodow({date}) + 6) % 7 + 1 AS INTEGER)"


@scalar(takes=[t.DATE, t.STRING], returns=t.DATE, duckdb=_next_day, nullable=True)
def next_day(date: ColumnOrName, dayOfWeek: str) -> Column:
    """The first later date that falls on a day of the week, such as `Mon`."""
    return call("next_day", date, literal(dayOfWeek))


def _month_number(local: str) -> str:
    return f"(year({local}) * 12 + month({local}))"


def _months_between(call: Apply, end: str, start: str, rounds: str) -> str:
    def seconds(position: int, local: str) -> str:
        """Since the start of the month, where the last day counts the time that has passed."""
        if call.types[position] == t.DATE:
            return f"day({local}) * 86400"
        midnight = zones.to_instant(f"date_trunc('day', {local})", call.zone)
        return f"(day({local}) * 86400 + (epoch_us({(end, start)[position]}) - epoch_us({midnight})) // 1000000)"

    def between(a: str, b: str) -> str:
        whole = f"({_month_number(a)} - {_month_number(b)})"
        is_whole = f"day({a}) = day({b}) OR (day({a}) = day(last_day({a})) AND day({b}) = day(last_day({b})))"
        exact = f"({whole} + ({seconds(0, a)} - {seconds(1, b)}) / {31 * 86400})"
        months = let(lambda x: f"CASE {rounds} WHEN true THEN floor({x} * 1e8 + 0.5) / 1e8 ELSE {x} END", exact)
        return unless_null([rounds], f"CASE WHEN {is_whole} THEN {whole} ELSE {months} END")

    return let(between, wall_clock(end, call.types[0], call.zone), wall_clock(start, call.types[1], call.zone))


@scalar(takes=[_MOMENT, _MOMENT, optional(t.BOOLEAN, True)], returns=t.DOUBLE, duckdb=_months_between)
def months_between(date1: ColumnOrName, date2: ColumnOrName, roundOff: bool = True) -> Column:
    """The months from `date2` to `date1`. A part of a month counts in 31ths, rounded to 8 digits if `roundOff`."""
    return call("months_between", date1, date2, roundOff)


def _unit(call: Apply, **synonyms: str) -> str:
    unit = str(call.value(0)).upper()
    unit = synonyms.get(unit, unit)
    known = [*_MONTH_UNITS, *_DAY_UNITS, *CLOCK_UNITS]
    if unit not in known:
        message = f"The unit of `{call.name}` must be one of {', '.join(known)}, not {call.value(0)!r}."
        raise IllegalArgumentException(message, "INVALID_PARAMETER_VALUE.DATETIME_UNIT")
    return unit


def _timestamp_add(call: Apply, _: str, count: str, value: str) -> str:
    unit = _unit(call, DAYOFYEAR="DAY")
    if unit in CLOCK_UNITS:
        moved = plus_micros(value, call.type, f"{count} * {CLOCK_UNITS[unit]}")
    else:
        step = (
            f"to_months({count} * {_MONTH_UNITS[unit]})"
            if unit in _MONTH_UNITS
            else f"to_days({count} * {_DAY_UNITS[unit]})"
        )
        moved = on_wall_clock(value, call.type, call.zone, lambda local: f"({local} + {step})")
    return or_fail(f"TRY({moved})", [count, value], "DATETIME_OVERFLOW", "'The timestamp is out of range.'")


@scalar("timestampadd", takes=[constant(t.STRING), t.LONG, ANY_TIMESTAMP], returns=same_as(2), duckdb=_timestamp_add)
def timestamp_add(unit: str, quantity: ColumnOrName, ts: ColumnOrName) -> Column:
    """The timestamp so many units later. The units run from `MICROSECOND` to `YEAR`."""
    return call("timestampadd", literal(unit), quantity, ts)


def _whole_months(start: str, end: str) -> str:
    """As Java counts them: the end's date loses a day if its time of day falls short of the start's."""
    first, last = f"CAST({start} AS DATE)", f"CAST({end} AS DATE)"
    start_clock, end_clock = f"CAST({start} AS TIME)", f"CAST({end} AS TIME)"
    adjusted = (
        f"CASE WHEN {last} > {first} AND {end_clock} < {start_clock} THEN {last} - 1 "
        f"WHEN {last} < {first} AND {end_clock} > {start_clock} THEN {last} + 1 ELSE {last} END"
    )
    return let(
        lambda day: f"(({_month_number(day)} - {_month_number(start)}) * 32 + day({day}) - day({start})) // 32",
        adjusted,
    )


def _timestamp_diff(call: Apply, _: str, start: str, end: str) -> str:
    unit = _unit(call)
    start, end = (wall_clock(value, t.TIMESTAMP, call.zone) for value in (start, end))
    if unit in _MONTH_UNITS:
        return f"{let(_whole_months, start, end)} // {_MONTH_UNITS[unit]}"
    return f"(epoch_us({end}) - epoch_us({start})) // {CLOCK_UNITS.get(unit) or _DAY_UNITS[unit] * DAY}"


@scalar("timestampdiff", takes=[constant(t.STRING), t.TIMESTAMP, t.TIMESTAMP], returns=t.LONG, duckdb=_timestamp_diff)
def timestamp_diff(unit: str, start: ColumnOrName, end: ColumnOrName) -> Column:
    """The whole units from `start` to `end` on the wall clock. The units run from `MICROSECOND` to `YEAR`."""
    return call("timestampdiff", literal(unit), start, end)
