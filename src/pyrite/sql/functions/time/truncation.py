"""Rounding dates and timestamps down."""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.datetimes import DAY
from pyrite.model.expressions import Expr, Literal
from pyrite.model.semantics import Semantics
from pyrite.native import zones
from pyrite.native.sql import bound, let
from pyrite.native.types import typed
from pyrite.planner import constants
from pyrite.planner.functions import Apply, cast_to, mismatch, same_as, scalar, wrong_count
from pyrite.sql.functions.build import Column, ColumnOrName, call, given, literal
from pyrite.sql.functions.time.common import (
    ANY_INSTANT,
    CLOCK_UNITS,
    by_name,
    floor_div,
    floor_mod,
    from_micros,
    on_wall_clock,
    plus_micros,
    wall_clock,
)

__all__ = ["date_trunc", "time_bucket", "trunc"]

_DATE_UNITS = {"YEAR YYYY YY": "year", "QUARTER": "quarter", "MONTH MON MM": "month", "WEEK": "week"}


def _trunc(call: Apply, date: str, unit: str) -> str:
    return by_name(call, 1, unit, {names: f"date_trunc('{part}', {date})" for names, part in _DATE_UNITS.items()})


@scalar(takes=[t.DATE, t.STRING], returns=t.DATE, duckdb=_trunc, nullable=True)
def trunc(date: ColumnOrName, format: str) -> Column:
    """The first day of the date's `year`, `quarter`, `month` or `week`. NULL for another unit."""
    return call("trunc", date, literal(format))


def rounded_down(value: str, kind: t.DataType, step: int, origin: int = 0) -> str:
    """The last time, up to `value`, that is a whole number of steps from `origin`. Both are microseconds."""
    return from_micros(f"epoch_us({value}) - {floor_mod(f'(epoch_us({value}) - ({origin}))', step)}", kind)


def _date_trunc(call: Apply, unit: str, instant: str) -> str:
    def first_instant_of(part: str) -> str:
        return zones.to_instant(f"date_trunc('{part}', {zones.to_local(instant, call.zone)})", call.zone)

    def start_of(part: str) -> str:
        return zones.moved(instant, call.zone, lambda local: f"date_trunc('{part}', {local})")

    choices = {names: first_instant_of(part) for names, part in _DATE_UNITS.items()}
    choices |= {"DAY DD": start_of("day"), "HOUR": start_of("hour"), "MINUTE": start_of("minute")}
    choices |= {name: rounded_down(instant, t.TIMESTAMP, step) for name, step in CLOCK_UNITS.items() if step <= 10**6}
    return by_name(call, 0, unit, choices)


@scalar(takes=[t.STRING, t.TIMESTAMP], returns=t.TIMESTAMP, duckdb=_date_trunc, nullable=True)
def date_trunc(format: str, timestamp: ColumnOrName) -> Column:
    """The start of the timestamp's `year`, `month`, `day`, `hour` and so on. NULL for an unknown unit."""
    return call("date_trunc", literal(format), timestamp)


def _bucket_arguments(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) not in (2, 3):
        raise wrong_count("time_bucket", "2 or 3 arguments")
    size, value, *origins = args
    kinds = {ANY_INSTANT.choose(arg.type) for arg in args[1:] if arg.type != t.VOID} or {t.TIMESTAMP}
    kind = kinds.pop()
    if kinds or kind is None or not isinstance(size.type, t.AnsiIntervalType | t.NullType):
        raise mismatch("UNEXPECTED_INPUT_TYPE", "`time_bucket` takes an interval, then timestamps of one type.")
    start_of_1970 = Literal(datetimes.to_instant(0, semantics.zone) if kind == t.TIMESTAMP else 0, kind)
    origin = cast_to(origins[0], kind, semantics) if origins else start_of_1970
    if not size.is_constant or not origin.is_constant:
        raise mismatch("NON_FOLDABLE_INPUT", "The size and the origin of `time_bucket` must be constants.")
    size = constants.fold(size)
    if (count := constants.evaluate(size)) is not None and count <= 0:
        raise mismatch("VALUE_OUT_OF_RANGE", "The size of a bucket must be positive.")
    return [size, cast_to(value, kind, semantics), constants.fold(origin)]


def _calendar_bucket(value: str, kind: t.DataType, months: int, micros: int, origin: int, zone: str) -> str:
    """The start of the value's bucket, where the months and whole days of a size follow the calendar."""
    local_origin = datetimes.to_local(origin, zone)

    def start(number: str) -> str:
        count = f"{number} * {months}" if months else floor_div(f"({number} * {micros})", DAY)
        step = f"to_{'months' if months else 'days'}(CAST({count} AS INTEGER))"
        moved = on_wall_clock(from_micros(f"({origin})", kind), kind, zone, lambda local: f"({local} + {step})")
        return plus_micros(moved, kind, floor_mod(f"{number} * {micros}", DAY)) if micros % DAY else moved

    def nearest(number: str) -> str:
        """The wall clock gives the bucket's number, or else that of a neighbour."""
        before = start(f"({number} - 1)")
        following = "NULL" if zones.fixed_offset(zone) is not None else start(f"({number} + 1)")

        def choose(guess: str, after: str) -> str:
            return f"CASE WHEN {guess} > {value} THEN {before} WHEN {after} <= {value} THEN {after} ELSE {guess} END"

        return bound(choose, start(number), typed(following, kind))

    def number_of(local: str) -> str:
        if not months:
            return floor_div(f"(epoch_us({local}) - ({local_origin}))", micros)
        year, month, _ = datetimes.date_of(local_origin // DAY)
        return bound(lambda n: floor_div(n, months), f"year({local}) * 12 + month({local}) - ({year * 12 + month})")

    return bound(nearest, let(number_of, wall_clock(value, kind, zone)))


def _time_bucket(call: Apply, _size: str, value: str, _origin: str) -> str:
    size, origin = call.value(0), call.value(2)
    if size is None or origin is None:
        return "NULL"
    zone = call.zone if call.type == t.TIMESTAMP else "UTC"
    months, micros = (size, 0) if isinstance(call.types[0], t.YearMonthIntervalType) else (0, size)
    if micros and (micros < DAY or zones.fixed_offset(zone) is not None):
        return rounded_down(value, call.type, micros, origin)
    return _calendar_bucket(value, call.type, months, micros, origin, zone)


@scalar(takes=_bucket_arguments, returns=same_as(1), duckdb=_time_bucket)
def time_bucket(bucket_size: Column, ts: ColumnOrName, origin: Column | None = None) -> Column:
    """The start of the timestamp's bucket. Buckets are an interval long, and one starts at `origin`, or at 1970."""
    return call("time_bucket", bucket_size, ts, *given(origin))
