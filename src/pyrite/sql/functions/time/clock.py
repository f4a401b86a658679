"""Times of day, the TIME type."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyrite.model import types as t
from pyrite.model.datetimes import DAY
from pyrite.native import decimals
from pyrite.native.sql import fail, let, unless_null
from pyrite.planner.functions import INTEGRAL, NUMERIC, Apply, one_of, same_as, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call
from pyrite.sql.functions.time.common import ANY_TIME, CLOCK_UNITS, by_name, from_micros, or_fail

__all__ = [
    "make_time",
    "time_diff",
    "time_from_micros",
    "time_from_millis",
    "time_from_seconds",
    "time_to_micros",
    "time_to_millis",
    "time_to_seconds",
    "time_trunc",
]

SECONDS = t.DecimalType(16, 6)
_TIME_OR_TEXT = one_of(ANY_TIME, t.TIME)
_OUT_OF_BOUNDS = "DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION"


def time_within_day(micros: str) -> str:
    """A time, or NULL if the count is not within a day."""
    return let(
        lambda count: f"CASE WHEN {count} >= 0 AND {count} < {DAY} THEN {from_micros(count, t.TIME)} END", micros
    )


def clock_micros(hour: str, minute: str, second: str) -> str:
    """The microseconds since midnight, or NULL for a field that is out of range. The second may be 60."""
    is_valid = f"{hour} BETWEEN 0 AND 23 AND {minute} BETWEEN 0 AND 59 AND {second} BETWEEN 0 AND 60"
    micros = f"({hour} * 60 + {minute}) * 60000000::BIGINT + CAST({decimals.unscaled(second, SECONDS)} AS BIGINT)"
    return f"CASE WHEN {is_valid} THEN {micros} END"


def _make_time(call: Apply, hour: str, minute: str, second: str) -> str:
    time = f"CASE WHEN {second} < 60 THEN {from_micros(clock_micros(hour, minute, second), t.TIME)} END"
    return or_fail(time, [hour, minute, second], _OUT_OF_BOUNDS, "'A field of the time is out of range.'")


@scalar(takes=[t.INT, t.INT, SECONDS], returns=t.TIME, duckdb=_make_time, nullable=True)
def make_time(hour: ColumnOrName, minute: ColumnOrName, second: ColumnOrName) -> Column:
    """A time of day from its fields."""
    return call("make_time", hour, minute, second)


def _from_count(unit: int, takes: Any) -> Callable[..., Any]:
    def lower(call: Apply, count: str) -> str:
        if isinstance(call.types[0], t.DecimalType):
            micros = f"trunc(TRY_CAST({count} AS DECIMAL(30,20)) * {unit})"
        else:
            micros = f"trunc(CAST({count} AS DOUBLE) * {unit})"
        time = time_within_day(f"TRY_CAST({micros} AS BIGINT)")
        return or_fail(time, [count], _OUT_OF_BOUNDS, "'No time of day has the count '", count, "'.'")

    return scalar(takes=[takes], returns=t.TIME, duckdb=lower, nullable=True)


@_from_count(10**6, NUMERIC)
def time_from_seconds(col: ColumnOrName) -> Column:
    """The time so many seconds after midnight."""
    return call("time_from_seconds", col)


@_from_count(1000, INTEGRAL)
def time_from_millis(col: ColumnOrName) -> Column:
    """The time so many milliseconds after midnight."""
    return call("time_from_millis", col)


@_from_count(1, INTEGRAL)
def time_from_micros(col: ColumnOrName) -> Column:
    """The time so many microseconds after midnight."""
    return call("time_from_micros", col)


@scalar(takes=[ANY_TIME], returns=t.DecimalType(14, 6), duckdb=decimals.scaled("epoch_us({0})", 6), nullable=True)
def time_to_seconds(col: ColumnOrName) -> Column:
    """The seconds since midnight, with their fraction."""
    return call("time_to_seconds", col)


@scalar(takes=[ANY_TIME], returns=t.LONG, duckdb="epoch_us({0}) // 1000", nullable=True)
def time_to_millis(col: ColumnOrName) -> Column:
    """The whole milliseconds since midnight."""
    return call("time_to_millis", col)


@scalar(takes=[ANY_TIME], returns=t.LONG, duckdb="epoch_us({0})", nullable=True)
def time_to_micros(col: ColumnOrName) -> Column:
    """The microseconds since midnight."""
    return call("time_to_micros", col)


def _unit_size(call: Apply, unit: str, *others: str) -> str:
    message = f"'The unit must be one of {', '.join(CLOCK_UNITS)}, not '''", unit, "'''.'"
    unknown = unless_null([unit, *others], fail("INVALID_PARAMETER_VALUE.TIME_UNIT@IllegalArgumentException", *message))
    size = by_name(call, 0, unit, {name: str(size) for name, size in CLOCK_UNITS.items()}, unknown)
    return f"CAST({size} AS BIGINT)"


def _time_diff(call: Apply, unit: str, start: str, end: str) -> str:
    return f"(epoch_us({end}) - epoch_us({start})) // {_unit_size(call, unit, start, end)}"


@scalar(takes=[t.STRING, _TIME_OR_TEXT, _TIME_OR_TEXT], returns=t.LONG, duckdb=_time_diff, nullable=True)
def time_diff(unit: ColumnOrName, start: ColumnOrName, end: ColumnOrName) -> Column:
    """The whole units from one time to another. The units run from `MICROSECOND` to `HOUR`."""
    return call("time_diff", unit, start, end)


def _time_trunc(call: Apply, unit: str, time: str) -> str:
    return from_micros(f"epoch_us({time}) - epoch_us({time}) % {_unit_size(call, unit, time)}", t.TIME)


@scalar(takes=[t.STRING, _TIME_OR_TEXT], returns=same_as(1), duckdb=_time_trunc, nullable=True)
def time_trunc(unit: ColumnOrName, time: ColumnOrName) -> Column:
    """The time, rounded down to a unit from `MICROSECOND` to `HOUR`."""
    return call("time_trunc", unit, time)
