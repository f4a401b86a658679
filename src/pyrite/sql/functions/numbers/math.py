"""Mathematical functions."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.planner.functions import scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = ["sqrt"]


@scalar(
    takes=[t.DOUBLE],
    returns=t.DOUBLE,
    duckdb="CASE WHEN {0} < 0 THEN 'nan'::DOUBLE ELSE sqrt({0}) END",
    nullable=True,
    shown="SQRT({0})",
)
def sqrt(col: ColumnOrName) -> Column:
    """The square root; NaN for a negative number."""
    return call("sqrt", col)
