"""Windows for `Column.over`."""

from __future__ import annotations

from pyrite.model.expressions import Expr
from pyrite.planner.syntax import Frame, WindowOf
from pyrite.sql.arguments import ColumnOrName, as_sort_order, column_exprs, value_expr

__all__ = ["Window", "WindowSpec"]

_LARGEST = (1 << 63) - 1


def _bound(offset: int) -> Expr | None:
    return None if abs(offset) >= _LARGEST else value_expr(offset)


class WindowSpec:
    def __init__(self, window: WindowOf) -> None:
        self._window = window

    def partitionBy(self, *cols: ColumnOrName | list[ColumnOrName]) -> WindowSpec:
        return WindowSpec(self._window.replace(partition=column_exprs(cols)))

    def orderBy(self, *cols: ColumnOrName | list[ColumnOrName]) -> WindowSpec:
        return WindowSpec(self._window.replace(order=tuple(map(as_sort_order, column_exprs(cols)))))

    def rowsBetween(self, start: int, end: int) -> WindowSpec:
        """The rows from `start` to `end`, both included, counted from the current row."""
        return WindowSpec(self._window.replace(frame=Frame(True, _bound(start), _bound(end))))

    def rangeBetween(self, start: int, end: int) -> WindowSpec:
        """The rows whose sort key differs from the current row's by `start` to `end`."""
        return WindowSpec(self._window.replace(frame=Frame(False, _bound(start), _bound(end))))


class Window:
    """The start of a chain of `WindowSpec` calls."""

    unboundedPreceding = -_LARGEST - 1
    unboundedFollowing = _LARGEST
    currentRow = 0

    _whole = WindowSpec(WindowOf())
    partitionBy = _whole.partitionBy
    orderBy = _whole.orderBy
    rowsBetween = _whole.rowsBetween
    rangeBetween = _whole.rangeBetween
