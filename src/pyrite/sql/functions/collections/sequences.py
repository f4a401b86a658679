"""Arrays that count from one number, date or time to another."""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model import types as t
from pyrite.model.datetimes import DAY
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.native import zones
from pyrite.native.casts import to_text
from pyrite.native.sql import bound, each, fail, unless_null
from pyrite.native.types import typed
from pyrite.planner import coercion
from pyrite.planner.functions import Apply, cast_to, mismatch, scalar, wrong_count
from pyrite.sql.functions.build import Column, ColumnOrName, call, given
from pyrite.sql.functions.collections.lists import keep, within_limit
from pyrite.sql.functions.time.common import calendar_parts

__all__ = ["sequence"]

_INTERVALS = (t.AnsiIntervalType, t.CalendarIntervalType)
_BAD_STEP = "@IllegalArgumentException"


def _arguments(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) not in (2, 3):
        raise wrong_count("sequence", "a start, a stop and perhaps a step")
    has_interval = isinstance(args[-1].type, _INTERVALS) and len(args) == 3
    counted = args[:2] if has_interval else args
    common = coercion.common_type([arg.type for arg in counted], semantics.ansi)
    is_temporal = common in (t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ) and len(counted) == 2
    if common is None or not (is_temporal or (isinstance(common, t.IntegralType) and not has_interval)):
        message = "`sequence` takes integers, or two dates or timestamps and an interval."
        raise mismatch("SEQUENCE_WRONG_INPUT_TYPES", message)
    return [*[cast_to(arg, common, semantics) for arg in counted], *args[len(counted) :]]


def _checked(call: Apply, start: str, stop: str, stride: str, span: str, items: str) -> str:
    """`items`, if steps of about `stride` lead across `span`."""
    ends = [to_text(end, call.types[0], call.zone) for end in (start, stop)]
    astray = fail(_BAD_STEP, "'The step of a sequence does not lead from '", ends[0], "' to '", ends[1], "'.'")
    return (
        f"CASE WHEN {start} = {stop} THEN [{start}] WHEN sign({stride}) <> sign({span}) THEN {astray} "
        f"ELSE {within_limit(f'(CAST({span} / {stride} AS HUGEINT) + 1)', items)} END"
    )


def _integers(call: Apply, start: str, stop: str, step: str) -> str:
    span = f"(CAST({stop} AS DOUBLE) - {start})"
    if call.types[0] == t.LONG:
        span = f"CAST(CAST({stop} AS HUGEINT) - {start} AS DOUBLE)"
    return _checked(call, start, stop, step, span, f"generate_series({start}, {stop}, {step})")


def _step_parts(step: str, kind: t.DataType) -> list[str]:
    """Months, days and microseconds."""
    if isinstance(kind, t.YearMonthIntervalType):
        return [step, "0", "0"]
    if isinstance(kind, t.DayTimeIntervalType):
        return ["0", f"({step} // {DAY})", f"({step} % {DAY})"]
    return list(calendar_parts(step))


def _moments(call: Apply, start: str, stop: str, months: str, days: str, micros: str) -> str:
    """Each moment is the start plus a multiple of the step, so a short month does not shift those after it."""
    kind = call.types[0]
    zone = call.zone if kind == t.TIMESTAMP else "UTC"
    local = zones.to_local(start, zone) if kind == t.TIMESTAMP else f"CAST({start} AS TIMESTAMP)"
    stride = f"(({months} * 28 + {days}) * {DAY}::DOUBLE + {micros})"
    span = f"CAST(epoch_us({stop}) - epoch_us({start}) AS DOUBLE)"

    def moment(n: str) -> str:
        moved = f"({local} + to_months(CAST({n} * {months} AS INTEGER)) + to_days(CAST({n} * {days} AS INTEGER)))"
        is_unmoved = f"{n} = 0 OR ({months} = 0 AND {days} = 0)"
        base = f"CASE WHEN {is_unmoved} THEN epoch_us({start}) ELSE epoch_us({zones.to_instant(moved, zone)}) END"
        return f"{base} + {n} * {micros}"

    def has_not_passed(instant: str) -> str:
        return f"sign({instant} - epoch_us({stop})) <> sign({span})"

    # A month has at least 28 days, and one spare step makes up for a change of the clocks.
    candidates = each(f"generate_series(0, CAST(floor({span} / {stride}) AS BIGINT) + 1)", moment)
    build = "make_timestamptz" if kind == t.TIMESTAMP else "make_timestamp"
    items = each(keep(candidates, has_not_passed), lambda instant: typed(f"{build}({instant})", kind))
    checked = _checked(call, start, stop, stride, span, items)
    if kind != t.DATE:
        return checked
    too_short = fail(_BAD_STEP, "'The step of a sequence of dates must be a day or more.'")
    return f"CASE WHEN {months} = 0 AND {days} = 0 THEN {too_short} ELSE {checked} END"


def _sequence(call: Apply, start: str, stop: str, *step: str) -> str:
    def between(first: str, last: str, *given_step: str) -> str:
        direction = f"CASE WHEN {first} <= {last} THEN 1 ELSE -1 END"
        if isinstance(call.types[0], t.IntegralType):
            items = _integers(call, first, last, *(given_step or [direction]))
        elif call.types[0] == t.DATE and not given_step:
            days = f"generate_series(0, {last} - {first}, {direction})"
            items = each(days, lambda day: f"{first} + CAST({day} AS INTEGER)")
        else:
            parts = _step_parts(given_step[0], call.types[2]) if given_step else ["0", direction, "0"]
            items = bound(lambda *units: _moments(call, first, last, *units), *parts)
        return unless_null([first, last, *given_step], items)

    return bound(between, start, stop, *step)


@scalar(takes=_arguments, returns=lambda call: t.ArrayType(call.types[0], False), duckdb=_sequence)
def sequence(start: ColumnOrName, stop: ColumnOrName, step: ColumnOrName | None = None) -> Column:
    """The integers, dates or timestamps from `start` to `stop`, both included. The default step is 1, or one day."""
    return call("sequence", *given(start, stop, step))
