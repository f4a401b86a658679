"""The types of dates, times and intervals."""

from __future__ import annotations

import datetime as dt
from typing import ClassVar

from pyrite.model.errors import PySparkRuntimeError
from pyrite.model.types.atomic import AtomicType, DataType

EPOCH = dt.datetime(1970, 1, 1)
MICROSECOND = dt.timedelta(microseconds=1)
EPOCH_UTC = EPOCH.replace(tzinfo=dt.UTC)
_EPOCH_ORDINAL = EPOCH.toordinal()


class DatetimeType(AtomicType):
    pass


class DateType(DatetimeType):
    def toInternal(self, obj: dt.date | None) -> int | None:
        return None if obj is None else obj.toordinal() - _EPOCH_ORDINAL

    def fromInternal(self, obj: int | None) -> dt.date | None:
        return None if obj is None else dt.date.fromordinal(obj + _EPOCH_ORDINAL)


class TimestampType(DatetimeType):
    """An instant. A `datetime` without a zone is in the process's local time, going in and coming out."""

    def toInternal(self, obj: dt.datetime | None) -> int | None:
        if obj is None:
            return None
        if obj.tzinfo is not None:
            return (obj - EPOCH_UTC) // MICROSECOND
        return int(dt.datetime.timestamp(obj.replace(microsecond=0))) * 1_000_000 + obj.microsecond

    def fromInternal(self, obj: int | None) -> dt.datetime | None:
        if obj is None:
            return None
        seconds, micros = divmod(obj, 1_000_000)
        return dt.datetime.fromtimestamp(seconds).replace(microsecond=micros, fold=0)


class TimestampNTZType(DatetimeType):
    @classmethod
    def typeName(cls) -> str:
        return "timestamp_ntz"

    def toInternal(self, obj: dt.datetime | None) -> int | None:
        return None if obj is None else (obj.replace(tzinfo=None) - EPOCH) // MICROSECOND

    def fromInternal(self, obj: int | None) -> dt.datetime | None:
        return None if obj is None else EPOCH + obj * MICROSECOND


class TimeType(DatetimeType):
    """A time of day. Its internal form counts nanoseconds."""

    def __init__(self, precision: int = 6) -> None:
        self.precision = precision

    def simpleString(self) -> str:
        return f"time({self.precision})"

    def toInternal(self, obj: dt.time | None) -> int | None:
        return None if obj is None else (dt.datetime.combine(EPOCH, obj, None) - EPOCH) // MICROSECOND * 1000

    def fromInternal(self, obj: int | None) -> dt.time | None:
        return None if obj is None else (EPOCH + obj // 1000 * MICROSECOND).time()


class AnsiIntervalType(AtomicType):
    units: ClassVar[tuple[str, ...]]

    def __init__(self, startField: int | None = None, endField: int | None = None) -> None:
        if startField is None and endField is None:
            startField, endField = 0, len(self.units) - 1
        endField = startField if endField is None else endField
        if startField is None or endField is None or not 0 <= startField <= endField < len(self.units):
            message = f"An interval can't run from field {startField} to field {endField}."
            raise PySparkRuntimeError(message, "INVALID_INTERVAL_CASTING")
        self.startField = startField
        self.endField = endField

    def simpleString(self) -> str:
        start, end = self.units[self.startField], self.units[self.endField]
        return f"interval {start}" if start == end else f"interval {start} to {end}"


class DayTimeIntervalType(AnsiIntervalType):
    units = ("day", "hour", "minute", "second")
    DAY, HOUR, MINUTE, SECOND = range(4)

    def toInternal(self, obj: dt.timedelta | None) -> int | None:
        return None if obj is None else obj // MICROSECOND

    def fromInternal(self, obj: int | None) -> dt.timedelta | None:
        return None if obj is None else obj * MICROSECOND


class YearMonthIntervalType(AnsiIntervalType):
    units = ("year", "month")
    YEAR, MONTH = range(2)


class CalendarIntervalType(DataType):
    """Months, days and microseconds, which is also its internal form."""

    @classmethod
    def typeName(cls) -> str:
        return "interval"


DATE = DateType()
TIME = TimeType()
TIMESTAMP = TimestampType()
TIMESTAMP_NTZ = TimestampNTZType()
DAY_TIME = DayTimeIntervalType()
YEAR_MONTH = YearMonthIntervalType()
CALENDAR_INTERVAL = CalendarIntervalType()
