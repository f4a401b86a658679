"""Windows of time to group rows by."""

from __future__ import annotations

from pyrite.model import intervals
from pyrite.model import types as t
from pyrite.model.datetimes import DAY
from pyrite.model.errors import AnalysisException, IllegalArgumentException
from pyrite.model.expressions import Expr
from pyrite.native.sql import each, let
from pyrite.native.types import field_of, struct_of
from pyrite.planner.calls import as_literal
from pyrite.planner.functions import ANY, ANY_TIMESTAMP, Apply, mismatch, one_of, optional, scalar
from pyrite.planner.functions.parameters import Parameter
from pyrite.sql.arguments import wrong_type
from pyrite.sql.column import Column
from pyrite.sql.functions.build import ColumnOrName, call, literal
from pyrite.sql.functions.time.common import ANY_INSTANT, from_micros, plus_micros, plus_span
from pyrite.sql.functions.time.truncation import rounded_down

__all__ = ["session_window", "window", "window_time"]


def _window_of(kind: t.DataType) -> t.StructType:
    return t.StructType([t.StructField("start", kind), t.StructField("end", kind)])


def _bound_type(kind: t.DataType) -> t.DataType | None:
    """The type of a window's start and end, or None if `kind` is no window."""
    if isinstance(kind, t.StructType) and kind.names == ["start", "end"] and kind[0].dataType == kind[1].dataType:
        return ANY_INSTANT.choose(kind[0].dataType)
    return None


_WINDOW = Parameter("a window", lambda kind: kind if _bound_type(kind) else None)
_EVENT_TIME = one_of(ANY_TIMESTAMP, _WINDOW)
_GAP_TYPES = dict.fromkeys([t.STRING, t.CALENDAR_INTERVAL], t.CALENDAR_INTERVAL)
_GAP = Parameter("text or a calendar interval", _GAP_TYPES.get)


def _time_type(call: Apply) -> t.DataType:
    return _bound_type(call.types[0]) or call.types[0]


def _event_time(call: Apply, value: str) -> str:
    """That of a window is its last microsecond."""
    return plus_micros(field_of(value, 1), _time_type(call), "-1") if _bound_type(call.types[0]) else value


def _duration(arg: Expr) -> int:
    written = as_literal(arg)
    if written is None or written.value is None or written.type not in (t.STRING, t.INT, t.LONG):
        raise AnalysisException("A window's durations must be literals: text such as '5 minutes', or microseconds.")
    if written.type != t.STRING:
        return written.value
    try:
        months, days, micros = intervals.calendar_interval(intervals.parse_units(written.value))
    except ValueError as error:
        raise AnalysisException(f"The duration is not valid: {error}.", "CANNOT_PARSE_INTERVAL") from None
    if months:
        raise IllegalArgumentException(f"A window can't be measured in months or years, as {written.value!r} is.")
    return days * DAY + micros


def _durations(call: Apply) -> tuple[int, int, int]:
    """A window's length, the step to the next, and the offset of their starts from 1970."""
    length, *others = map(_duration, call.args[1:])
    slide, offset = (*others, *(length, 0)[len(others) :])
    if length <= 0 or slide <= 0:
        raise mismatch("VALUE_OUT_OF_RANGE", "A window's duration and its slide must be positive.")
    if slide > length or abs(offset) >= slide:
        message = "A window's slide can't exceed its duration, and its start time must be less than the slide."
        raise mismatch("PARAMETER_CONSTRAINT_VIOLATION", message)
    return length, slide, offset


def _is_sliding(call: Apply) -> bool:
    length, slide, _ = _durations(call)
    return slide < length


def _windows(call: Apply, value: str, *_: str) -> str:
    length, slide, offset = _durations(call)
    kind = _time_type(call)

    def starting_at(micros: str) -> str:
        return struct_of([from_micros(micros, kind), from_micros(f"{micros} + {length}", kind)])

    def holding(time: str) -> str:
        latest = f"epoch_us({rounded_down(time, kind, slide, offset)})"
        if slide == length:
            return f"CASE WHEN {time} IS NOT NULL THEN [{let(starting_at, latest)}] END"
        return each(f"range({latest}, epoch_us({time}) - {length}, {-slide})", starting_at)

    return let(holding, _event_time(call, value))


def _text(argument: str, value: object) -> Column:
    if not isinstance(value, str):
        raise wrong_type(argument, "a string", value)
    return literal(value)


@scalar(
    takes=[_EVENT_TIME, ANY, optional(ANY), optional(ANY)],
    returns=lambda call: _window_of(_time_type(call)),
    duckdb=_windows,
    expands=True,
    nullable=_is_sliding,
    shown="window",
)
def window(
    timeColumn: ColumnOrName, windowDuration: str, slideDuration: str | None = None, startTime: str | None = None
) -> Column:
    """The start and end of each window that holds the time. A row is repeated if windows overlap."""
    durations = {
        "windowDuration": windowDuration,
        "slideDuration": slideDuration or windowDuration,
        "startTime": startTime or "0 seconds",
    }
    return call("window", timeColumn, *[_text(*item) for item in durations.items()])


def _window_time_type(call: Apply) -> t.DataType:
    if not _bound_type(call.types[0]):
        raise AnalysisException("`window_time` takes a column that `window` or `session_window` made.")
    return _time_type(call)


@scalar(takes=[ANY], returns=_window_time_type, duckdb=_event_time, nullable=True)
def window_time(windowColumn: ColumnOrName) -> Column:
    """The last microsecond of a window."""
    return call("window_time", windowColumn)


def _session(call: Apply, value: str, gap: str) -> str:
    """A row's own session, if it is not empty. Grouping merges those that overlap."""

    def from_time(start: str) -> str:
        end = plus_span(start, _time_type(call), call.zone, gap)
        return let(lambda bound: f"CASE WHEN {bound} > {start} THEN [{struct_of([start, bound])}] END", end)

    return let(from_time, _event_time(call, value))


@scalar(
    takes=[_EVENT_TIME, _GAP],
    returns=lambda call: _window_of(_time_type(call)),
    duckdb=_session,
    expands=True,
    nullable=False,
    shown="session_window",
)
def session_window(timeColumn: ColumnOrName, gapDuration: Column | str) -> Column:
    """To group by: the start and end of a run of rows, which ends when none follows within `gapDuration`."""
    if not isinstance(gapDuration, Column | str):
        raise wrong_type("gapDuration", "a Column or a string", gapDuration)
    return call("session_window", timeColumn, literal(gapDuration))
