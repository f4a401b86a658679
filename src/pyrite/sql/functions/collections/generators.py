"""Functions that turn one row into several."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.planner.functions import ANY_ARRAY, Apply, generator
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = ["explode"]


def _exploded(call: Apply) -> t.StructType:
    kind = call.types[0]
    assert isinstance(kind, t.ArrayType)
    return t.StructType([t.StructField("col", kind.elementType, kind.containsNull)])


@generator(takes=[ANY_ARRAY], returns=_exploded, duckdb="{0}")
def explode(col: ColumnOrName) -> Column:
    """A row for each element."""
    return call("explode", col)
