"""Shifting timestamps between time zones."""

from __future__ import annotations

from collections.abc import Callable

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import DateTimeException
from pyrite.model.semantics import time_zone
from pyrite.native import zones
from pyrite.native.kernels import row_kernel
from pyrite.planner.functions import Apply, define, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal

__all__ = ["convert_timezone", "from_utc_timestamp", "to_utc_timestamp"]


def _checked(zone: str) -> str:
    try:
        time_zone(zone)
    except ValueError as error:
        raise DateTimeException(f"{zone!r} is not a time zone: {error}", "INVALID_TIMEZONE") from None
    return zone


def _shift(convert: Callable[[int, str], int], micros: int, zone: str) -> int:
    return convert(micros, _checked(zone))


def local_in(call: Apply, position: int, zone: str, instant: str) -> str:
    """The wall-clock time of an instant, in the zone that an argument names. `zone` is that argument's SQL."""
    if (written := call.literal(position)) and written.value is not None:
        return zones.to_local(instant, _checked(written.value))
    arguments = (instant, t.TIMESTAMP), (zone, t.STRING)
    return row_kernel(_shift, t.TIMESTAMP_NTZ, *arguments, constants=[datetimes.to_local])


def instant_in(call: Apply, position: int, zone: str, local: str) -> str:
    """The reverse of `local_in`."""
    if (written := call.literal(position)) and written.value is not None:
        return zones.to_instant(local, _checked(written.value))
    arguments = (local, t.TIMESTAMP_NTZ), (zone, t.STRING)
    return row_kernel(_shift, t.TIMESTAMP, *arguments, constants=[datetimes.to_instant])


@scalar(
    takes=[t.TIMESTAMP, t.STRING],
    returns=t.TIMESTAMP,
    duckdb=lambda call, value, zone: zones.to_instant(local_in(call, 1, zone, value), "UTC"),
)
def from_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """The timestamp, moved forward by the zone's offset from UTC."""
    return call("from_utc_timestamp", timestamp, literal(tz))


@scalar(
    takes=[t.TIMESTAMP, t.STRING],
    returns=t.TIMESTAMP,
    duckdb=lambda call, value, zone: instant_in(call, 1, zone, zones.to_local(value, "UTC")),
)
def to_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """The timestamp, moved back by the zone's offset from UTC."""
    return call("to_utc_timestamp", timestamp, literal(tz))


define(
    "convert_timezone",
    when=lambda *kinds: len(kinds) == 2,
    takes=[t.STRING, t.TIMESTAMP_NTZ],
    returns=t.TIMESTAMP_NTZ,
    duckdb=lambda call, target, local: local_in(call, 0, target, zones.to_instant(local, call.zone)),
    shown="convert_timezone(current_timezone(), {args})",
)


@scalar(
    takes=[t.STRING, t.STRING, t.TIMESTAMP_NTZ],
    returns=t.TIMESTAMP_NTZ,
    duckdb=lambda call, source, target, local: local_in(call, 1, target, instant_in(call, 0, source, local)),
)
def convert_timezone(sourceTz: Column | None, targetTz: Column, sourceTs: ColumnOrName) -> Column:
    """A wall-clock time in one zone (by default the session's) as the wall-clock time in another."""
    sources = [] if sourceTz is None else [sourceTz]
    return call("convert_timezone", *sources, targetTz, sourceTs)
