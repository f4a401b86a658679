"""The fields of dates, times and intervals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr
from pyrite.model.intervals import UNIT_SIZES, units_of
from pyrite.model.semantics import Semantics
from pyrite.native import decimals
from pyrite.native.sql import let
from pyrite.planner import constants
from pyrite.planner.functions import ANY_TIMESTAMP, Apply, cast_to, mismatch, one_of, scalar, wrong_count
from pyrite.planner.functions.parameters import Parameter, parameter
from pyrite.sql.functions.build import Column, ColumnOrName, call
from pyrite.sql.functions.time.common import ANY_TIME, calendar_parts, has_nullable_argument, wall_clock

__all__ = [
    "date_part",
    "datepart",
    "day",
    "dayname",
    "dayofmonth",
    "dayofweek",
    "dayofyear",
    "extract",
    "hour",
    "minute",
    "month",
    "monthname",
    "quarter",
    "second",
    "weekday",
    "weekofyear",
    "year",
]

_DATE_FIELDS = {
    "year": "year({0})",
    "yearofweek": "isoyear({0})",
    "quarter": "quarter({0})",
    "month": "month({0})",
    "week": "weekofyear({0})",
    "day": "day({0})",
    "dayofweek": "dayofweek({0}) + 1",
    "dayofweek_iso": "isodow({0})",
    "doy": "dayofyear({0})",
}
_CLOCK_FIELDS = ("hour", "minute", "second")
_SYNONYMS = {
    "year": "y years yr yrs",
    "quarter": "qtr",
    "month": "mon mons months",
    "week": "w weeks",
    "day": "d days",
    "dayofweek": "dow",
    "dayofweek_iso": "dow_iso",
    "hour": "h hours hr hrs",
    "minute": "m min mins minutes",
    "second": "s sec seconds secs",
}
_WITH_CLOCK = one_of(ANY_TIMESTAMP, ANY_TIME)


def _of_date(field: str, **details: Any) -> Callable[..., Any]:
    return scalar(takes=[t.DATE], returns=t.INT, duckdb=_DATE_FIELDS[field], **details)


@_of_date("year")
def year(col: ColumnOrName) -> Column:
    """The year of a date."""
    return call("year", col)


@_of_date("quarter")
def quarter(col: ColumnOrName) -> Column:
    """The quarter of the year, from 1 to 4."""
    return call("quarter", col)


@_of_date("month")
def month(col: ColumnOrName) -> Column:
    """The month, from 1 to 12."""
    return call("month", col)


@_of_date("week")
def weekofyear(col: ColumnOrName) -> Column:
    """The ISO week: weeks start on Monday, and the first has the year's first Thursday."""
    return call("weekofyear", col)


@_of_date("day", aliases=["day"])
def dayofmonth(col: ColumnOrName) -> Column:
    """The day of the month."""
    return call("dayofmonth", col)


def day(col: ColumnOrName) -> Column:
    """The same as `dayofmonth`."""
    return call("day", col)


@_of_date("doy")
def dayofyear(col: ColumnOrName) -> Column:
    """The day of the year, from 1 to 366."""
    return call("dayofyear", col)


@_of_date("dayofweek")
def dayofweek(col: ColumnOrName) -> Column:
    """The day of the week, from 1 for Sunday to 7 for Saturday."""
    return call("dayofweek", col)


@scalar(takes=[t.DATE], returns=t.INT, duckdb="isodow({0}) - 1")
def weekday(col: ColumnOrName) -> Column:
    """The day of the week, from 0 for Monday to 6 for Sunday."""
    return call("weekday", col)


@scalar(takes=[t.DATE], returns=t.STRING, duckdb="strftime({0}, '%a')")
def dayname(col: ColumnOrName) -> Column:
    """The first three letters of the day's English name."""
    return call("dayname", col)


@scalar(takes=[t.DATE], returns=t.STRING, duckdb="strftime({0}, '%b')")
def monthname(col: ColumnOrName) -> Column:
    """The first three letters of the month's English name."""
    return call("monthname", col)


def _may_be_null(call: Apply) -> bool:
    return has_nullable_argument(call) or isinstance(call.types[-1], t.TimeType)


_of_clock = scalar(
    takes=[_WITH_CLOCK],
    returns=t.INT,
    duckdb=lambda call, value: f"{call.function.name}({wall_clock(value, call.types[0], call.zone)})",
    nullable=_may_be_null,
)


@_of_clock
def hour(col: ColumnOrName) -> Column:
    """The hour, from 0 to 23."""
    return call("hour", col)


@_of_clock
def minute(col: ColumnOrName) -> Column:
    """The minute of the hour."""
    return call("minute", col)


@_of_clock
def second(col: ColumnOrName) -> Column:
    """The whole second of the minute."""
    return call("second", col)


class _Extraction(NamedTuple):
    takes: Parameter | None
    returns: t.DataType
    lower: Callable[[str], str]


def _extraction(written: str | None, source: t.DataType, zone: str) -> _Extraction:
    if written is None:
        return _Extraction(None, t.DOUBLE, lambda _: "NULL")
    word = written.lower()
    field = next((field for field, others in _SYNONYMS.items() if word in others.split()), word)
    if isinstance(source, t.AnsiIntervalType):
        if field in units_of(source):
            return _of_count(field, lambda count: count)
    elif source == t.CALENDAR_INTERVAL:
        if field in UNIT_SIZES:
            return _of_calendar_interval(field)
    elif field == "second":
        digits = source.precision if isinstance(source, t.TimeType) else 6
        seconds = t.DecimalType(2 + digits, digits)
        return _Extraction(
            _WITH_CLOCK, seconds, lambda value: decimals.scaled(f"microsecond({wall_clock(value, source, zone)})", 6)
        )
    elif field in _CLOCK_FIELDS:
        return _Extraction(_WITH_CLOCK, t.INT, lambda value: f"{field}({wall_clock(value, source, zone)})")
    elif field in _DATE_FIELDS and not isinstance(source, t.TimeType):
        return _Extraction(parameter(t.DATE), t.INT, _DATE_FIELDS[field].format)
    raise AnalysisException(f"A {t.sql_name(source)} has no field {written!r}.", "INVALID_EXTRACT_FIELD")


def _of_count(field: str, count: Callable[[str], str]) -> _Extraction:
    """A field of an interval, whose months or microseconds `count` gives."""
    size = UNIT_SIZES[field]
    if field == "second":
        return _Extraction(None, t.DecimalType(8, 6), lambda value: decimals.scaled(f"({count(value)} % 60000000)", 6))
    if field in ("year", "day"):
        return _Extraction(None, t.INT, lambda value: f"{count(value)} // {size}")
    limit = {"month": 12, "hour": 24, "minute": 60}[field]
    return _Extraction(None, t.BYTE, lambda value: f"{count(value)} // {size} % {limit}")


def _of_calendar_interval(field: str) -> _Extraction:
    of_count = _of_count(field, lambda value: calendar_parts(value)[0 if field in ("year", "month") else 2])
    if field == "day":
        return of_count._replace(lower=lambda value: f"day({value}) + {of_count.lower(value)}")
    return of_count


def _extract_arguments(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) != 2:
        raise wrong_count("extract", "2 arguments")
    field, source = args
    if not field.is_constant or field.type not in (t.STRING, t.VOID):
        raise AnalysisException("The field to extract must be a constant string.", "NON_FOLDABLE_ARGUMENT")
    takes = _extraction(constants.evaluate(field), source.type, semantics.zone).takes
    target = takes.choose(source.type) if takes else source.type
    if target is None:
        raise mismatch("UNEXPECTED_INPUT_TYPE", f"A {t.sql_name(source.type)} has no fields of a date or a time.")
    return [constants.fold(field), cast_to(source, target, semantics)]


def _extraction_of(call: Apply) -> _Extraction:
    return _extraction(call.value(0), call.types[1], call.zone)


def _extract_name(call: Apply, field: str, source: str) -> str:
    return f"date_part({field}, {source})" if call.name == "date_part" else f"{call.name}({field} FROM {source})"


@scalar(
    aliases=["date_part", "datepart"],
    takes=_extract_arguments,
    returns=lambda call: _extraction_of(call).returns,
    duckdb=lambda call, _, source: let(_extraction_of(call).lower, source),
    nullable=_may_be_null,
    shown=_extract_name,
)
def extract(field: Column, source: ColumnOrName) -> Column:
    """A field, given by its name, of a date, a time or an interval."""
    return call("extract", field, source)


def date_part(field: Column, source: ColumnOrName) -> Column:
    """The same as `extract`."""
    return call("date_part", field, source)


def datepart(field: Column, source: ColumnOrName) -> Column:
    """The same as `extract`."""
    return call("datepart", field, source)
