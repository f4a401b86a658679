"""Adding to dates. These entries also overload `+` and `-`."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.model.intervals import MICROS
from pyrite.planner.functions import ANY, define, exactly, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = ["date_add"]

_WHOLE_DAYS = t.DayTimeIntervalType(t.DayTimeIntervalType.DAY)


@scalar(takes=[t.DATE, exactly(t.INT, t.SHORT, t.BYTE)], returns=t.DATE, duckdb="{0} + {1}")
def date_add(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date so many days later."""
    return call("date_add", start, days)


def _overload(sign: str) -> None:
    days = "extractansiintervaldays({1})"
    define(
        sign,
        when=lambda a, b: a == t.DATE and b == _WHOLE_DAYS,
        takes=[ANY, ANY],
        returns=t.DATE,
        duckdb=f"{{0}} {sign} CAST({{1}} // {MICROS['day']} AS INTEGER)",
        shown=f"date_add({{0}}, {days if sign == '+' else f'(- {days})'})",
    )
    define(
        sign,
        when=lambda a, b: a == t.DATE and isinstance(b, t.YearMonthIntervalType),
        takes=[ANY, ANY],
        returns=t.DATE,
        duckdb=f"{{0}} {sign} to_months({{1}})",
        shown=f"{{0}} {sign} {{1}}",
    )


_overload("+")
_overload("-")
