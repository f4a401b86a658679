"""Shifting timestamps between time zones."""

from __future__ import annotations

from collections.abc import Callable

from pyrite.model import types as t
from pyrite.model.errors import DateTimeException
from pyrite.model.semantics import time_zone
from pyrite.native import zones
from pyrite.native.kernels import distinct_kernel
from pyrite.native.sql import bound, let, unless_null
from pyrite.native.types import field_of
from pyrite.planner.functions import Apply, define, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
from pyrite.sql.functions.time.common import plus_micros

__all__ = ["convert_timezone", "from_utc_timestamp", "to_utc_timestamp"]

_RULES = t.StructType([t.StructField("region", t.STRING), t.StructField("offset", t.LONG)])


def _checked(zone: str) -> str:
    try:
        time_zone(zone)
    except ValueError as error:
        raise DateTimeException(f"{zone!r} is not a time zone: {error}", "INVALID_TIMEZONE") from None
    return zone


def _region_and_offset(zone: str) -> tuple[str, int]:
    offset = zones.fixed_offset(_checked(zone))
    return (str(time_zone(zone)), 0) if offset is None else ("UTC", offset)


def _in_any_zone(convert: Callable[[str, str], str], zone: str, value: str) -> str:
    """`convert` gets a region and a further offset."""
    rules = distinct_kernel(_region_and_offset, _RULES, (unless_null([value], zone), t.STRING))
    return bound(lambda found: convert(field_of(found, 0), field_of(found, 1)), rules)


def local_in(call: Apply, position: int, zone: str, instant: str) -> str:
    """The wall-clock time of an instant, in the zone that an argument names. `zone` is that argument's SQL."""
    if (written := call.literal(position)) and written.value is not None:
        return zones.to_local(instant, _checked(written.value))

    def convert(value: str) -> str:
        return _in_any_zone(
            lambda region, offset: plus_micros(f"timezone({region}, {value})", t.TIMESTAMP_NTZ, offset), zone, value
        )

    return let(convert, instant)


def instant_in(call: Apply, position: int, zone: str, local: str) -> str:
    """The reverse of `local_in`."""
    if (written := call.literal(position)) and written.value is not None:
        return zones.to_instant(local, _checked(written.value))

    def convert(value: str) -> str:
        return _in_any_zone(
            lambda region, offset: plus_micros(zones.to_instant_in(region, value), t.TIMESTAMP, f"-{offset}"),
            zone,
            value,
        )

    return let(convert, local)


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
