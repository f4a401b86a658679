"""Conversions between instants (TIMESTAMPTZ) and wall-clock times (TIMESTAMP)."""

from __future__ import annotations

import datetime as dt

from pyrite.model.semantics import time_zone
from pyrite.model.types import MICROSECOND
from pyrite.native.sql import let, quote

_DAY = "86400000000"


def _fixed_offset(zone: str) -> int | None:
    rules = time_zone(zone)
    return rules.utcoffset(None) // MICROSECOND if isinstance(rules, dt.timezone) else None


def _shifted(value: str, offset: int) -> str:
    return f"epoch_us({value}) + ({offset})" if offset else f"epoch_us({value})"


def to_local(instant: str, zone: str) -> str:
    offset = _fixed_offset(zone)
    if offset is None:
        return f"timezone({quote(str(time_zone(zone)))}, {instant})"
    return f"make_timestamp({_shifted(instant, offset)})"


def to_instant(local: str, zone: str) -> str:
    offset = _fixed_offset(zone)
    if offset is None:
        return let(lambda value: region_to_instant(value, quote(str(time_zone(zone)))), local)
    return f"make_timestamptz({_shifted(local, -offset)})"


def region_to_instant(local: str, region: str) -> str:
    """`region` is SQL too. An hour that occurs twice takes the earlier one; DuckDB would take the later."""
    day_before = f"make_timestamp(epoch_us({local}) - {_DAY})"
    with_old_offset = f"make_timestamptz(epoch_us(timezone({region}, {day_before})) + {_DAY})"

    def choose(early: str, late: str) -> str:
        return f"CASE WHEN {early} < {late} AND timezone({region}, {early}) = {local} THEN {early} ELSE {late} END"

    return f"invoke(lambda early, late: {choose('early', 'late')}, {with_old_offset}, timezone({region}, {local}))"
