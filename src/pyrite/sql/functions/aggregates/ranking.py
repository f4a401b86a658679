"""Functions that need a window."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.planner.analyzer.windows import RUNNING_ROWS
from pyrite.planner.functions import Part, window
from pyrite.sql.functions.build import Column, call

__all__ = ["rank", "row_number"]


@window(returns=t.INT, parts=[Part("row_number")], frame=lambda _: RUNNING_ROWS, nullable=False)
def row_number() -> Column:
    """The row's position in its window partition, from 1."""
    return call("row_number")


@window(returns=t.INT, parts=[Part("rank")], frame=lambda _: RUNNING_ROWS, nullable=False, shown="RANK()")
def rank() -> Column:
    """The row's rank. Rows that tie share one, and leave a gap after it."""
    return call("rank")
