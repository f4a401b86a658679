"""The arithmetic operators, and their `try_` forms, for dates, times and intervals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from pyrite.model import types as t
from pyrite.model.datetimes import DAY
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.native import zones
from pyrite.native.casts import Mode, cast
from pyrite.native.sql import fail, let, unless_null
from pyrite.planner import coercion
from pyrite.planner.functions import ANY, Apply, define, mismatch, same_as
from pyrite.planner.functions.parameters import make_cast
from pyrite.planner.operators.arithmetic import operand_mismatch
from pyrite.sql.functions.time.arithmetic import DAY_COUNTS
from pyrite.sql.functions.time.clock import time_within_day
from pyrite.sql.functions.time.common import (
    calendar_parts,
    has_nullable_argument,
    is_strict,
    on_wall_clock,
    or_fail,
    plus_micros,
    plus_span,
    wall_clock,
)
from pyrite.sql.functions.time.scaling import scaled_count, scaled_span

_TRY_NAMES = {"+": "try_add", "-": "try_subtract", "*": "try_multiply", "/": "try_divide"}
_INTERVALS = (t.AnsiIntervalType, t.CalendarIntervalType)
_TIMESTAMPS = (t.TimestampType, t.TimestampNTZType)
_WITH_CLOCK = (t.DayTimeIntervalType, t.CalendarIntervalType)
_WHOLE_DAYS = t.DayTimeIntervalType(t.DayTimeIntervalType.DAY)
_NO_CONDITION = "@ArithmeticException"
_TOO_LONG = "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION"


class Operands(NamedTuple):
    """A call's operands, with the date before the interval and the interval before the number."""

    call: Apply
    symbol: str
    left: str
    right: str
    left_type: t.DataType
    right_type: t.DataType

    def unguarded(self, sql: str) -> str:
        """For SQL that fails only far outside the usual years. With no guard, DuckDB can fold it into a scan."""
        return f"TRY({sql})" if self.call.is_try else sql

    def checked(self, attempt: str, condition: str, message: str = "'The interval is too long.'") -> str:
        """`attempt` is NULL where the result does not fit."""
        return attempt if self.call.is_try else or_fail(attempt, [self.left, self.right], condition, message)

    def unless_zero(self, sql: str, raises: bool, condition: str = "INTERVAL_DIVIDED_BY_ZERO") -> str:
        error = unless_null([self.left], fail(condition, "'Division by zero. Use try_divide to get NULL for it.'"))
        return f"CASE WHEN {self.right} = 0 THEN {error if raises else 'NULL'} ELSE {sql} END"


class Operation(NamedTuple):
    returns: t.DataType
    lower: Callable[[Operands], str]
    shown: str = "({0} {symbol} {1})"
    nullable: bool = False


def _date_plus_days(of: Operands) -> str:
    days = f"CAST({of.right} // {DAY} AS INTEGER)" if of.right_type == _WHOLE_DAYS else of.right
    return of.unguarded(f"({of.left} {of.symbol} {days})")


def _date_plus_months(of: Operands) -> str:
    return of.unguarded(f"CAST({of.left} {of.symbol} to_months({of.right}) AS DATE)")


def _date_plus_span(of: Operands) -> str:
    has_time = f"{calendar_parts(of.right)[2]} <> 0"
    if of.call.is_try:
        with_time = "NULL"
    elif not of.call.ansi:
        with_time = _as_timestamp(of)
    else:
        condition = "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION@IllegalArgumentException"
        with_time = unless_null([of.left], fail(condition, "'Only months and days can be added to a date.'"))
    whole_days = of.unguarded(f"CAST({of.left} {of.symbol} {of.right} AS DATE)")
    return f"CASE WHEN {has_time} THEN {with_time} ELSE {whole_days} END"


def _timestamp_plus(of: Operands) -> str:
    """Months and whole days move the wall clock; the rest is time that passes."""
    kind, zone, interval, sign = of.left_type, of.call.zone, of.right, of.symbol

    def moved_by(step: str) -> str:
        return on_wall_clock(of.left, kind, zone, lambda local: f"({local} {sign} {step})")

    if isinstance(of.right_type, t.YearMonthIntervalType):
        sql = moved_by(f"to_months({interval})")
    elif of.right_type == t.CALENDAR_INTERVAL:
        sql = plus_span(of.left, kind, zone, interval, sign)
    elif kind == t.TIMESTAMP_NTZ or zones.fixed_offset(zone) is not None or _is_under_a_day(of.call):
        sql = plus_micros(of.left, kind, f"({sign} {interval})")
    else:
        sql = plus_micros(moved_by(f"to_days({interval} // {DAY})"), kind, f"({sign} {interval} % {DAY})")
    return of.unguarded(sql)


def _is_under_a_day(call: Apply) -> bool:
    written = call.literal(0 if isinstance(call.types[0], t.DayTimeIntervalType) else 1)
    return written is not None and abs(written.value or 0) < DAY


def _as_timestamp(of: Operands) -> str:
    """For a date or text, to which an interval is added as if it were a timestamp."""
    mode, zone = Mode.TRY if of.call.is_try else Mode.of(of.call.ansi), of.call.zone
    instant = cast(of.left, of.left_type, t.TIMESTAMP, mode, zone)
    moved = let(lambda left: _timestamp_plus(of._replace(left=left, left_type=t.TIMESTAMP)), instant)
    return cast(moved, t.TIMESTAMP, of.call.type, mode, zone)


def _time_plus(of: Operands) -> str:
    time = time_within_day(f"TRY(epoch_us({of.left}) {of.symbol} {of.right})")
    return of.checked(time, "DATETIME_OVERFLOW", "'The time is not within the day.'")


def _days_between(of: Operands) -> str:
    return of.unguarded(f"(({of.left} - {of.right}) * {DAY})")


def _micros_between(of: Operands) -> str:
    end, start = (wall_clock(value, of.left_type, of.call.zone) for value in (of.left, of.right))
    return of.unguarded(f"(epoch_us({end}) - epoch_us({start}))")


def _interval_sum(of: Operands) -> str:
    condition = "ARITHMETIC_OVERFLOW" if of.left_type == t.CALENDAR_INTERVAL else _TOO_LONG
    return of.checked(f"TRY({of.left} {of.symbol} {of.right})", condition)


def _scaled_count(of: Operands) -> str:
    attempt = scaled_count(of.symbol, of.left, of.left_type, of.right, of.right_type)
    if of.symbol == "*":
        return of.checked(attempt, _NO_CONDITION)
    condition = _TOO_LONG if isinstance(of.right_type, t.IntegralType) else _NO_CONDITION
    return of.unless_zero(of.checked(attempt, condition), raises=not of.call.is_try)


def _scaled_span(of: Operands) -> str:
    too_long = fail("ARITHMETIC_OVERFLOW", "'The interval is too long.'") if of.call.ansi else None
    sql = scaled_span(of.symbol, of.left, of.right, "NULL" if of.call.is_try else too_long)
    return sql if of.symbol == "*" else of.unless_zero(sql, raises=is_strict(of.call))


def _whole_quotient(of: Operands) -> str:
    return of.unless_zero(f"CAST({of.left} AS BIGINT) // {of.right}", of.call.ansi, "DIVIDE_BY_ZERO")


def _sum_or_difference(symbol: str, a: t.DataType, b: t.DataType, ansi: bool) -> Operation | None:
    bare = "{0} {symbol} {1}"
    match a, b:
        case t.DateType(), _ if b in DAY_COUNTS:
            return Operation(a, _date_plus_days, "date_add({0}, {1})" if symbol == "+" else "date_sub({0}, {1})")
        case t.DateType(), _ if b == _WHOLE_DAYS:
            days = "extractansiintervaldays({1})" if symbol == "+" else "(- extractansiintervaldays({1}))"
            return Operation(a, _date_plus_days, f"date_add({{0}}, {days})")
        case t.DateType(), t.DayTimeIntervalType():
            return Operation(t.TIMESTAMP, _as_timestamp, bare)
        case t.DateType(), t.YearMonthIntervalType():
            return Operation(a, _date_plus_months, bare)
        case t.DateType(), t.CalendarIntervalType():
            return Operation(a, _date_plus_span, bare)
        case t.TimestampType() | t.TimestampNTZType(), t.AnsiIntervalType() | t.CalendarIntervalType():
            return Operation(a, _timestamp_plus, bare)
        case t.StringType(), t.DayTimeIntervalType() | t.CalendarIntervalType():
            return Operation(a, _as_timestamp, bare, nullable=True)
        case t.TimeType(precision=digits), t.DayTimeIntervalType(endField=last):
            return Operation(t.TimeType(6 if last == t.DayTimeIntervalType.SECOND else digits), _time_plus, bare, True)
        case t.AnsiIntervalType() | t.CalendarIntervalType(), _ if type(a) is type(b):
            return Operation(coercion.wider_type(a, b, ansi) or a, _interval_sum)
        case t.DateType(), t.DateType() if symbol == "-":
            return Operation(_WHOLE_DAYS, _days_between)
        case t.TimeType(), t.TimeType() if symbol == "-":
            hours = t.DayTimeIntervalType(t.DayTimeIntervalType.HOUR, t.DayTimeIntervalType.SECOND)
            return Operation(hours, _micros_between, bare, nullable=True)
        case t.TimestampType() | t.TimestampNTZType(), _ if symbol == "-" and a == b:
            return Operation(t.DAY_TIME, _micros_between)
    return None


def _operation(symbol: str, a: t.DataType, b: t.DataType, ansi: bool) -> Operation | None:
    if symbol in "+-":
        return _sum_or_difference(symbol, a, b, ansi)
    if symbol == "div":
        is_valid = isinstance(a, t.AnsiIntervalType) and type(a) is type(b)
        return Operation(t.LONG, _whole_quotient, nullable=True) if is_valid else None
    if isinstance(a, t.AnsiIntervalType) and isinstance(b, t.NumericType):
        return Operation(type(a)(), _scaled_count)
    if a == t.CALENDAR_INTERVAL and isinstance(b, t.NumericType):
        name = "multiply_interval" if symbol == "*" else "divide_interval"
        return Operation(a, _scaled_span, name + "({0}, {1})", nullable=True)
    return None


def _resolved(symbol: str, kinds: Sequence[t.DataType], ansi: bool) -> tuple[Operation, int] | None:
    """The operation, and the step with which to read its operands: -1 if they are written the other way round."""
    for step in (1, -1) if symbol in "+*" else (1,):
        left, right = kinds[::step]
        if operation := _operation(symbol, left, right, ansi):
            return operation, step
    return None


def _operand_type(symbol: str, kind: t.DataType, other: t.DataType, is_left: bool, ansi: bool) -> t.DataType:
    """The type to which an operand is cast beside the other."""
    if symbol in "*/" and isinstance(other, _INTERVALS) and kind in (t.STRING, t.VOID):
        return t.DOUBLE
    if kind == t.VOID:
        return t.DAY_TIME if symbol == "+" and isinstance(other, t.DatetimeType) else other
    if kind == t.STRING and isinstance(other, t.DatetimeType):
        return other if ansi or (symbol == "-" and is_left and other == t.DATE) else kind
    if symbol == "-" and isinstance(kind, t.DatetimeType) and isinstance(other, _TIMESTAMPS):
        return coercion.wider_type(kind, other, ansi) or kind
    return kind


def _operands(symbol: str, tries: bool, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    mode = Mode.TRY if tries else Mode.of(semantics.ansi)
    operands: list[Expr] = []
    for arg, other in (args, args[::-1]):
        target = _operand_type(symbol, arg.type, other.type, not operands, semantics.ansi)
        operands.append(arg if target == arg.type else make_cast(arg, target, mode, semantics.zone, implicit=True))
    if _resolved(symbol, [operand.type for operand in operands], semantics.ansi) is None:
        raise _mismatch(symbol, *operands)
    return operands


def _mismatch(symbol: str, left: Expr, right: Expr) -> Exception:
    """Spark picks an operation by one operand of these types, and then blames the other."""
    picking: dict[str, tuple[tuple[type, ...], tuple[type, ...]]] = {
        "+": ((t.DateType, *_WITH_CLOCK), (t.DateType, *_WITH_CLOCK)),
        "-": ((t.DateType, *_TIMESTAMPS), (t.DateType, *_TIMESTAMPS, *_WITH_CLOCK)),
        "*": (_INTERVALS, _INTERVALS),
        "/": (_INTERVALS, ()),
        "div": ((), ()),
    }
    if not any(map(isinstance, (left.type, right.type), picking[symbol])):
        return operand_mismatch(symbol, left, right)
    message = f"The operator {symbol} can't combine {t.sql_name(left.type)} with {t.sql_name(right.type)}."
    return mismatch("UNEXPECTED_INPUT_TYPE", message)


def _is_temporal(*kinds: t.DataType) -> bool:
    return len(kinds) == 2 and any(isinstance(kind, (t.DatetimeType, *_INTERVALS)) for kind in kinds)


def _overload(name: str, symbol: str) -> None:
    def resolved(call: Apply) -> tuple[Operation, int]:
        found = _resolved(symbol, call.types, call.ansi)
        assert found is not None
        return found

    def lower(call: Apply, *values: str) -> str:
        operation, step = resolved(call)
        (left, right), (left_type, right_type) = values[::step], call.types[::step]
        return operation.lower(Operands(call, symbol, left, right, left_type, right_type))

    def shown(call: Apply, *names: str) -> str:
        operation, step = resolved(call)
        return operation.shown.format(*names[::step], symbol=symbol)

    define(
        name,
        when=_is_temporal,
        takes=partial(_operands, symbol, name != symbol),
        returns=lambda call: resolved(call)[0].returns,
        duckdb=lower,
        nullable=lambda call: call.is_try or resolved(call)[0].nullable or has_nullable_argument(call),
        shown=shown if name == symbol else None,
    )


for _symbol, _try_name in _TRY_NAMES.items():
    _overload(_symbol, _symbol)
    _overload(_try_name, _symbol)
_overload("div", "div")


def _overload_sign(name: str, sql: str, shown: str | None = None) -> None:
    """The most negative interval has no opposite."""

    def lower(call: Apply, value: str) -> str:
        lowest, written = -(2**31 if isinstance(call.type, t.YearMonthIntervalType) else 2**63), call.literal(0)
        if written is not None and written.value != lowest:
            return f"{sql}({value})"
        too_long = fail("INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "'The interval is too long.'")
        return f"CASE WHEN {value} = {lowest} THEN {too_long} ELSE {sql}({value}) END"

    def is_interval(*kinds: t.DataType) -> bool:
        return len(kinds) == 1 and isinstance(kinds[0], t.AnsiIntervalType)

    define(name, when=is_interval, takes=[ANY], returns=same_as(0), duckdb=lower, shown=shown)


_overload_sign("$minus", "-", "(- {0})")
_overload_sign("negative", "-")
_overload_sign("abs", "abs")
