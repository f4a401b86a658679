"""Dates and timestamps as counts since 1970."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.native import decimals
from pyrite.planner.functions import ANY, INTEGRAL, Apply, exactly, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call
from pyrite.sql.functions.time.common import ANY_INSTANT, floor_div, has_nullable_argument, or_fail

__all__ = [
    "date_from_unix_date",
    "timestamp_micros",
    "timestamp_millis",
    "timestamp_nanos",
    "timestamp_seconds",
    "unix_date",
    "unix_micros",
    "unix_millis",
    "unix_nanos",
    "unix_seconds",
]

_FLOATS = (t.FLOAT, t.DOUBLE)
_ANY_NUMBER = exactly(t.LONG, t.INT, t.SHORT, t.BYTE, *_FLOATS, t.DecimalType())


@scalar(takes=[exactly(t.DATE)], returns=t.INT, duckdb="{0} - DATE '1970-01-01'")
def unix_date(col: ColumnOrName) -> Column:
    """The days since 1970."""
    return call("unix_date", col)


@scalar(takes=[t.INT], returns=t.DATE, duckdb="DATE '1970-01-01' + {0}")
def date_from_unix_date(days: ColumnOrName) -> Column:
    """The date so many days after the first of 1970."""
    return call("date_from_unix_date", days)


@scalar(takes=[ANY_INSTANT], returns=t.LONG, duckdb=floor_div("epoch_us({0})", 10**6))
def unix_seconds(col: ColumnOrName) -> Column:
    """The seconds since 1970, rounded down."""
    return call("unix_seconds", col)


@scalar(takes=[ANY_INSTANT], returns=t.LONG, duckdb=floor_div("epoch_us({0})", 1000))
def unix_millis(col: ColumnOrName) -> Column:
    """The milliseconds since 1970, rounded down."""
    return call("unix_millis", col)


@scalar(takes=[ANY_INSTANT], returns=t.LONG, duckdb="epoch_us({0})")
def unix_micros(col: ColumnOrName) -> Column:
    """The microseconds since 1970."""
    return call("unix_micros", col)


def _from_count(unit: int, takes: Any) -> Callable[..., Any]:
    def lower(call: Apply, count: str) -> str:
        kind = call.types[0]
        if kind in _FLOATS:
            count = f"CASE WHEN isfinite({count}) THEN CAST({count} AS DOUBLE) END"
            micros = f"TRY_CAST(trunc({count} * {unit}) AS BIGINT)"
        elif isinstance(kind, t.DecimalType):
            exact = f"TRY_CAST({count} AS DECIMAL(19,6))"
            unscaled = decimals.unscaled(exact, t.DecimalType(19, 6))
            is_exact = f"{count} = TRY_CAST({exact} AS {kind.simpleString()})"
            micros = f"CASE WHEN {is_exact} THEN TRY_CAST({unscaled} AS BIGINT) END"
        else:
            limit = (2**63 - 1) // unit
            micros = f"CASE WHEN {count} BETWEEN {-limit} AND {limit} THEN CAST({count} AS BIGINT) * {unit} END"
        message = "'No timestamp has the count '", count, "'.'"
        return f"make_timestamptz({or_fail(micros, [count], 'DATETIME_OVERFLOW', *message)})"

    return scalar(
        takes=[takes],
        returns=t.TIMESTAMP,
        duckdb=lower,
        nullable=lambda call: has_nullable_argument(call) or call.types[0] in _FLOATS,
    )


@_from_count(10**6, _ANY_NUMBER)
def timestamp_seconds(col: ColumnOrName) -> Column:
    """The timestamp so many seconds after the start of 1970."""
    return call("timestamp_seconds", col)


@_from_count(1000, INTEGRAL)
def timestamp_millis(col: ColumnOrName) -> Column:
    """The timestamp so many milliseconds after the start of 1970."""
    return call("timestamp_millis", col)


@_from_count(1, INTEGRAL)
def timestamp_micros(col: ColumnOrName) -> Column:
    """The timestamp so many microseconds after the start of 1970."""
    return call("timestamp_micros", col)


def _refuse_nanoseconds(call: Apply) -> t.DataType:
    raise not_implemented(f"timestamps with nanoseconds, which `{call.name}` needs")


@scalar(takes=[ANY], returns=_refuse_nanoseconds)
def timestamp_nanos(col: ColumnOrName) -> Column:
    """Not implemented: it needs timestamps with nanoseconds."""
    return call("timestamp_nanos", col)


@scalar(takes=[ANY], returns=_refuse_nanoseconds)
def unix_nanos(col: ColumnOrName) -> Column:
    """Not implemented: it needs timestamps with nanoseconds."""
    return call("unix_nanos", col)
