"""SQL that several of the date and time functions are made of."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from pyrite.model import types as t
from pyrite.model.intervals import MICROS
from pyrite.native import zones
from pyrite.native.sql import fail, quote, unless_null
from pyrite.planner.functions import Apply, exactly

ANY_TIME = exactly(t.TIME)
ANY_INSTANT = exactly(t.TIMESTAMP, t.TIMESTAMP_NTZ)
CLOCK_UNITS = {
    "HOUR": MICROS["hour"],
    "MINUTE": MICROS["minute"],
    "SECOND": 10**6,
    "MILLISECOND": 1000,
    "MICROSECOND": 1,
}


def is_strict(call: Apply) -> bool:
    """Whether invalid input raises an error, in a function where it could give NULL."""
    return call.ansi and not call.is_try


def has_nullable_argument(call: Apply) -> bool:
    return any(arg.nullable for arg in call.args)


def nullable_unless_strict(call: Apply) -> bool:
    return not is_strict(call) or has_nullable_argument(call)


def or_fail(attempt: str, args: Sequence[str], condition: str, *message: str) -> str:
    """`attempt`, or an error where it is NULL though no argument is. The parts of the message are SQL."""
    return f"coalesce({attempt}, {unless_null(args, fail(condition, *message))})"


def by_name(call: Apply, position: int, name: str, choices: Mapping[str, str], otherwise: str = "NULL") -> str:
    """The SQL that an argument picks. A key of `choices` lists names in capitals, with blanks between them."""
    written = call.literal(position)
    if written is not None and written.value is not None:
        return next((sql for names, sql in choices.items() if written.value.upper() in names.split()), otherwise)
    branches = [
        f"WHEN upper({name}) IN ({', '.join(map(quote, names.split()))}) THEN {sql}" for names, sql in choices.items()
    ]
    return f"CASE {' '.join(branches)} ELSE {otherwise} END"


def floor_mod(number: str, divisor: int) -> str:
    return f"(({number} % {divisor} + {divisor}) % {divisor})"


def floor_div(number: str, divisor: int) -> str:
    return f"({number} // {divisor} - CAST({number} % {divisor} < 0 AS INTEGER))"


def from_micros(micros: str, kind: t.DataType) -> str:
    """A timestamp or a time, from its count of microseconds."""
    if isinstance(kind, t.TimeType):
        return f"CAST(make_timestamp({micros}) AS TIME)"
    return f"make_timestamptz({micros})" if kind == t.TIMESTAMP else f"make_timestamp({micros})"


def plus_micros(value: str, kind: t.DataType, micros: str) -> str:
    return from_micros(f"epoch_us({value}) + {micros}", kind)


def wall_clock(value: str, kind: t.DataType, zone: str) -> str:
    return zones.to_local(value, zone) if kind == t.TIMESTAMP else value


def on_wall_clock(value: str, kind: t.DataType, zone: str, change: Callable[[str], str]) -> str:
    """A timestamp whose wall-clock time is changed by `change`."""
    return zones.moved(value, zone, change) if kind == t.TIMESTAMP else change(value)


def calendar_parts(interval: str) -> tuple[str, str, str]:
    """The months, days and microseconds of a calendar interval."""
    micros = f"(hour({interval}) * 60 + minute({interval})) * 60000000 + microsecond({interval})"
    return f"(year({interval}) * 12 + month({interval}))", f"day({interval})", f"({micros})"


def plus_span(value: str, kind: t.DataType, zone: str, span: str, sign: str = "+") -> str:
    """A timestamp plus a calendar interval. Months and days move the wall clock; the rest is time that passes."""
    months, days, micros = calendar_parts(span)
    moved = on_wall_clock(value, kind, zone, lambda local: f"({local} {sign} (to_months({months}) + to_days({days})))")
    return plus_micros(moved, kind, f"({sign} {micros})")
