"""Conversions between instants (TIMESTAMPTZ) and wall-clock times (TIMESTAMP)."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable

from pyrite.model.datetimes import DAY
from pyrite.model.semantics import time_zone
from pyrite.model.types import MICROSECOND
from pyrite.native.sql import let, quote


def fixed_offset(zone: str) -> int | None:
    """In microseconds. None for a region."""
    rules = time_zone(zone)
    return rules.utcoffset(None) // MICROSECOND if isinstance(rules, dt.timezone) else None


def _shifted(value: str, offset: int) -> str:
    return f"epoch_us({value}) + ({offset})" if offset else f"epoch_us({value})"


def _region(zone: str) -> str:
    return quote(str(time_zone(zone)))


def to_local(instant: str, zone: str) -> str:
    offset = fixed_offset(zone)
    return f"timezone({_region(zone)}, {instant})" if offset is None else f"make_timestamp({_shifted(instant, offset)})"


def to_instant(local: str, zone: str) -> str:
    offset = fixed_offset(zone)
    if offset is not None:
        return f"make_timestamptz({_shifted(local, -offset)})"
    return to_instant_in(_region(zone), local)


def to_instant_in(region: str, local: str) -> str:
    """A time that is skipped moves forward. One that occurs twice takes the earlier instant; DuckDB, the later."""

    def earlier(value: str) -> str:
        day_before = f"timezone({region}, make_timestamp({_shifted(value, -DAY)}))"
        with_old_offset = f"make_timestamptz({_shifted(day_before, DAY)})"
        is_repeated = f"CASE WHEN early < late THEN timezone({region}, early) = {value} END"
        choice = f"CASE WHEN {is_repeated} THEN early ELSE late END"
        return f"invoke(lambda early, late: {choice}, {with_old_offset}, timezone({region}, {value}))"

    return let(earlier, local)


def moved(instant: str, zone: str, change: Callable[[str], str]) -> str:
    """The instant at which the clock shows `change(local time)`. If it does so twice, the offset stays as it was."""
    if fixed_offset(zone) is not None:
        return to_instant(let(change, to_local(instant, zone)), zone)

    def resolve(start: str, old: str, new: str) -> str:
        same_offset = f"make_timestamptz(epoch_us({start}) + (epoch_us({new}) - epoch_us({old})))"
        return f"CASE WHEN {to_local(same_offset, zone)} = {new} THEN {same_offset} ELSE {to_instant(new, zone)} END"

    def from_start(start: str) -> str:
        return let(lambda old: let(resolve, start, old, change(old)), to_local(start, zone))

    return let(from_start, instant)
