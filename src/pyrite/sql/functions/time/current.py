"""The moment at which the query runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.native import literals
from pyrite.native.sql import quote
from pyrite.planner.functions import Apply, constant, mismatch, optional, scalar
from pyrite.planner.rules.moment import moment_of
from pyrite.sql.functions.build import Column, call, given

__all__ = ["curdate", "current_date", "current_time", "current_timestamp", "current_timezone", "localtimestamp", "now"]


def _moment(call: Apply, *_: str) -> str:
    instant = moment_of(call)
    local = datetimes.to_local(instant, call.zone)
    days, micros = divmod(local, datetimes.DAY)
    if isinstance(call.type, t.TimeType):
        return literals.literal((micros - micros % 10 ** (6 - call.type.precision)) * 1000, call.type)
    values: dict[t.DataType, int] = {t.TIMESTAMP: instant, t.TIMESTAMP_NTZ: local, t.DATE: days}
    return literals.literal(values[call.type], call.type)


def _current(returns: Any, **details: Any) -> Callable[..., Any]:
    return scalar(returns=returns, duckdb=_moment, per_query=True, nullable=False, **details)


@_current(t.DATE, aliases=["curdate"], shown="current_date()")
def current_date() -> Column:
    """The date on which the query began, in the session's time zone."""
    return call("current_date")


def curdate() -> Column:
    """The same as `current_date`."""
    return current_date()


@_current(t.TIMESTAMP, aliases=["now"])
def current_timestamp() -> Column:
    """The instant at which the query began."""
    return call("current_timestamp")


def now() -> Column:
    """The same as `current_timestamp`."""
    return call("now")


@_current(t.TIMESTAMP_NTZ)
def localtimestamp() -> Column:
    """The wall-clock time at which the query began, in the session's time zone."""
    return call("localtimestamp")


def _time_type(call: Apply) -> t.DataType:
    precision = call.value(0)
    if precision not in range(10):
        raise mismatch("VALUE_OUT_OF_RANGE", f"A time's precision is from 0 to 9, not {precision}.")
    if precision > 6:
        raise not_implemented("times that are finer than a microsecond")
    return t.TimeType(precision)


@_current(_time_type, takes=[optional(constant(t.INT), 6)], aliases=["localtime"], shown="current_time({0})")
def current_time(precision: int | None = None) -> Column:
    """The time of day at which the query began, with `precision` digits after the point."""
    return call("current_time", *given(precision))


@scalar(returns=t.STRING, duckdb=lambda call: quote(call.zone))
def current_timezone() -> Column:
    """The session's time zone."""
    return call("current_timezone")
