"""Dates and times to and from text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting
from pyrite.native import literals
from pyrite.native.casts import Mode, cast
from pyrite.native.kernels import row_kernel
from pyrite.planner import coercion
from pyrite.planner.functions import (
    NUMERIC,
    Apply,
    cast_to,
    define,
    exactly,
    mismatch,
    one_of,
    optional,
    scalar,
    wrong_count,
)
from pyrite.planner.functions.parameters import Takes, parameter
from pyrite.planner.rules.moment import moment_of
from pyrite.sql.functions.build import Column, ColumnOrName, call, given, literal
from pyrite.sql.functions.time.common import ANY_TIME, has_nullable_argument, is_strict, nullable_unless_strict, or_fail

__all__ = [
    "date_format",
    "from_unixtime",
    "to_date",
    "to_time",
    "to_timestamp",
    "to_timestamp_ltz",
    "to_timestamp_ntz",
    "to_unix_timestamp",
    "try_to_date",
    "try_to_time",
    "try_to_timestamp",
    "unix_timestamp",
]

_DEFAULT_PATTERN = "yyyy-MM-dd HH:mm:ss"
_DATETIMES = (t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ)


def _policy(text: str) -> str:
    if text.upper() not in ("CORRECTED", "LEGACY", "EXCEPTION"):
        raise ValueError("it must be CORRECTED, LEGACY or EXCEPTION.")
    return text.upper()


PARSER_POLICY = Setting("spark.sql.legacy.timeParserPolicy", "CORRECTED", _policy)


def _policy_for(call: Apply, kind: t.DataType) -> str:
    """The types that came after Spark 3 have no legacy parser."""
    is_new = isinstance(kind, t.TimestampNTZType | t.TimeType)
    return "CORRECTED" if is_new else PARSER_POLICY.get(call.semantics.settings)


def _parsed(call: Apply, text: str, pattern: str, target: t.DataType) -> str:
    """NULL where the text does not fit the pattern."""
    from pyrite.native.patterns import parse_sql, parsing, syntax

    policy, known = _policy_for(call, target), call.known(1)
    if target == t.DATE and (known is None or set(known) & set(syntax.ZONE_LETTERS)):
        return cast(_parsed(call, text, pattern, t.TIMESTAMP), t.TIMESTAMP, t.DATE, Mode.TRY, call.zone)
    if known is None:
        arguments = (pattern, t.STRING), (text, t.STRING)
        return row_kernel(parsing.parse, target, *arguments, constants=(target, call.zone, policy))
    return parse_sql(text, known, target, call.zone, policy)


def _known_result(call: Apply, target: t.DataType) -> int | None:
    """The result for text that is a literal. It needs no guard, so a filter that uses it can reach the scan."""
    values = [call.known(position) for position in range(len(call.args))]
    if None in values or call.types[0] != t.STRING:
        return None
    if len(values) == 1:
        return datetimes.parse_constant(values[0], target, call.zone)
    from pyrite.native.patterns.parsing import parser_of

    parser = parser_of(values[1], _policy_for(call, target) == "LEGACY")
    if target != t.DATE:
        return parser.parse(values[0], target, call.zone)
    instant = parser.parse(values[0], t.TIMESTAMP, call.zone)
    return None if instant is None else datetimes.to_local(instant, call.zone) // datetimes.DAY


def _converted(target: t.DataType, call: Apply, value: str, pattern: str | None = None) -> str:
    if (known := _known_result(call, target)) is not None:
        return literals.literal(known, target)
    if pattern is None or call.types[0] != t.STRING:
        return cast(value, call.types[0], target, Mode.TRY if call.is_try else Mode.of(call.ansi), call.zone)
    parsed = _parsed(call, value, pattern, target)
    if not is_strict(call):
        return parsed
    advice = "'''. Use try_to_timestamp or try_to_date to get NULL for such text.'"
    message = "'The text '''", value, "''' does not fit the pattern '''", pattern, advice
    return or_fail(parsed, [value, pattern], "CANNOT_PARSE_TIMESTAMP", *message)


def _may_be_null(call: Apply) -> bool:
    if len(call.args) > 1:
        return nullable_unless_strict(call)
    return has_nullable_argument(call) or coercion.cast_adds_nulls(call.types[0], call.type)


def _converts_to(target: t.DataType, *also_takes: Takes, **details: Any) -> Callable[..., Any]:
    """Without a pattern it casts, and `also_takes` are accepted as they are."""

    def takes(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
        if len(args) not in (1, 2):
            raise wrong_count(f"to_{target.simpleString()}", "1 or 2 arguments")
        first = one_of(t.STRING, *_DATETIMES, *(also_takes if len(args) == 1 else ()))
        kinds = [each.choose(arg.type) for each, arg in zip([first, parameter(t.STRING)], args, strict=False)]
        if None in kinds:
            raise mismatch("UNEXPECTED_INPUT_TYPE", f"Only text, dates and timestamps convert to {t.sql_name(target)}.")
        return [cast_to(arg, kind, semantics) for arg, kind in zip(args, filter(None, kinds), strict=True)]

    return scalar(takes=takes, returns=target, duckdb=partial(_converted, target), nullable=_may_be_null, **details)


def _with_pattern(name: str, col: ColumnOrName, pattern: str | None) -> Column:
    return call(name, col, *map(literal, given(pattern)))


@_converts_to(t.DATE, aliases=["try_to_date"])
def to_date(col: ColumnOrName, format: str | None = None) -> Column:
    """Text as a date, read by a pattern such as `dd/MM/yyyy`, or else as a cast reads it."""
    return _with_pattern("to_date", col, format)


def try_to_date(col: ColumnOrName, format: str | None = None) -> Column:
    """Like `to_date`, but NULL for text that is not a date."""
    return _with_pattern("try_to_date", col, format)


@_converts_to(t.TIMESTAMP, NUMERIC, aliases=["try_to_timestamp", "to_timestamp_ltz"])
def to_timestamp(col: ColumnOrName, format: str | None = None) -> Column:
    """Text as a timestamp, read by a pattern such as `dd/MM/yyyy HH:mm`, or else as a cast reads it."""
    return _with_pattern("to_timestamp", col, format)


def try_to_timestamp(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Like `to_timestamp`, but NULL for text that is not a timestamp."""
    return call("try_to_timestamp", col, *given(format))


def to_timestamp_ltz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Like `to_timestamp`, with the pattern as a column."""
    return call("to_timestamp_ltz", timestamp, *given(format))


@_converts_to(t.TIMESTAMP_NTZ)
def to_timestamp_ntz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Text as a timestamp without a time zone."""
    return call("to_timestamp_ntz", timestamp, *given(format))


def _to_time(call: Apply, text: str, *pattern: str) -> str:
    by_cast = cast(text, t.STRING, t.TIME, Mode.TRY, call.zone)
    parsed = _parsed(call, text, pattern[0], t.TIME) if pattern else by_cast
    if call.is_try:
        return parsed
    message = "'The text '''", text, "''' is not a time. Use try_to_time to get NULL for such text.'"
    return or_fail(parsed, [text, *pattern], "CANNOT_PARSE_TIME", *message)


def _to_time_name(call: Apply, *args: str) -> str:
    name = f"to_time({', '.join(args)})"
    return f"try_to_time({name})" if call.is_try else name


@scalar(
    aliases=["try_to_time"],
    takes=[t.STRING, optional(t.STRING)],
    returns=t.TIME,
    duckdb=_to_time,
    nullable=True,
    shown=_to_time_name,
)
def to_time(str: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Text as a time of day, read by a pattern, or else as a cast reads it."""
    return call("to_time", str, *given(format))


def try_to_time(str: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Like `to_time`, but NULL for text that is not a time."""
    return call("try_to_time", str, *given(format))


def _unix_timestamp(call: Apply, value: str, pattern: str) -> str:
    instant = value if call.types[0] == t.TIMESTAMP_NTZ else _converted(t.TIMESTAMP, call, value, pattern)
    return f"epoch_us({instant}) // 1000000"


define(
    "unix_timestamp",
    when=lambda *kinds: not kinds,
    returns=t.LONG,
    duckdb=lambda call, *_: str(moment_of(call) // 1_000_000),
    per_query=True,
    shown=f"unix_timestamp(current_timestamp(), {_DEFAULT_PATTERN})",
)


@scalar(
    aliases=["to_unix_timestamp"],
    takes=[exactly(t.STRING, *_DATETIMES), optional(t.STRING, _DEFAULT_PATTERN)],
    returns=t.LONG,
    duckdb=_unix_timestamp,
    nullable=nullable_unless_strict,
)
def unix_timestamp(timestamp: ColumnOrName | None = None, format: str = _DEFAULT_PATTERN) -> Column:
    """The seconds since 1970 of a date, a timestamp or text; by default, of the moment when the query began."""
    return call("unix_timestamp") if timestamp is None else call("unix_timestamp", timestamp, literal(format))


def to_unix_timestamp(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Like `unix_timestamp`, with the pattern as a column."""
    return call("to_unix_timestamp", timestamp, *given(format))


def _formatted(call: Apply, value: str, kind: t.DataType, pattern: str) -> str:
    from pyrite.native.patterns import format_each_sql, format_sql, syntax

    policy, known = _policy_for(call, kind), call.known(1)
    if kind == t.DATE and (known is None or set(known) & set(syntax.CLOCK_LETTERS + syntax.ZONE_LETTERS)):
        value, kind = cast(value, t.DATE, t.TIMESTAMP, Mode.TRY, call.zone), t.TIMESTAMP
    if known is not None:
        return format_sql(value, kind, known, call.zone, policy)
    return format_each_sql(value, kind, pattern, call.zone, policy)


@scalar(
    takes=[one_of(t.TIMESTAMP, t.DATE, ANY_TIME), t.STRING],
    returns=t.STRING,
    duckdb=lambda call, value, pattern: _formatted(call, value, call.types[0], pattern),
)
def date_format(date: ColumnOrName, format: str) -> Column:
    """A date, a timestamp or a time as text, written by a pattern such as `dd/MM/yyyy HH:mm`."""
    return call("date_format", date, literal(format))


def _from_unixtime(call: Apply, seconds: str, pattern: str) -> str:
    return _formatted(call, f"make_timestamptz({seconds} * 1000000)", t.TIMESTAMP, pattern)


@scalar(takes=[t.LONG, optional(t.STRING, _DEFAULT_PATTERN)], returns=t.STRING, duckdb=_from_unixtime, nullable=True)
def from_unixtime(timestamp: ColumnOrName, format: str = _DEFAULT_PATTERN) -> Column:
    """Seconds since 1970 as text, in the session's time zone."""
    return call("from_unixtime", timestamp, literal(format))
