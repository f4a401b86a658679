"""The fields of dates and times."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.planner.functions import ANY, Apply, constant, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = ["extract", "year"]


@scalar(takes=[t.DATE], returns=t.INT, duckdb="year({0})")
def year(col: ColumnOrName) -> Column:
    """The year of a date."""
    return call("year", col)


def _extract(call: Apply) -> str:
    if call.value(0).lower() != "year":
        raise not_implemented(f"extracting the field {call.value(0)}")
    return "year(_1)"


@scalar(takes=[constant(t.STRING), ANY], formula=_extract, shown="extract({0} FROM {1})")
def extract(field: Column, source: ColumnOrName) -> Column:
    """A field, given by its name, of a date, a time or an interval."""
    return call("extract", field, source)
