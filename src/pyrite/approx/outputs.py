"""What follows the aggregate: the errors of the query's own columns, and whether its rows are the right ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyrite.approx.bounds import NoEstimate
from pyrite.approx.ranges import Range, has_range, range_of
from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr, Literal, SortOrder
from pyrite.planner import plans as p
from pyrite.planner.operators.logic import conjuncts

_ZERO = Literal(0.0, t.DOUBLE)


class Unsettled(Exception):
    """Why a sample of this size does not do. A larger one may."""


class Values(NamedTuple):
    """By the id of a column that depends on estimates, for each group."""

    points: dict[int, Range]
    intervals: dict[int, Range]


class Outputs:
    """Follows the groups through the nodes above the aggregate. All intervals hold at once, so they can be combined."""

    def __init__(self, values: Values, is_present: np.ndarray, is_whole: np.ndarray) -> None:
        """A group that `is_whole` has all its rows in the sample."""
        self._points, self._intervals = values
        self._is_whole = is_whole
        self.may_show = is_present
        self._is_known = True
        """Whether `may_show` is exactly the groups that are left."""
        self._orders: Sequence[SortOrder] = ()

    def follow(self, node: p.Plan) -> None:
        if isinstance(node, p.Project):
            for alias in filter(self.is_estimated, node.aliases):
                self._points[alias.id] = self._range(alias.child, self._points)
                self._intervals[alias.id] = self._range(alias.child, self._intervals)
        elif isinstance(node, p.Filter):
            for condition in conjuncts(node.condition):
                self._filter(condition)
        elif isinstance(node, p.Sort):
            self._orders = node.orders
        elif isinstance(node, p.Limit):
            self._limit(node.offset, None if node.count is None else node.offset + node.count)

    def is_estimated(self, expr: Expr) -> bool:
        return not expr.references.isdisjoint(self._points)

    def errors(self, column: Attribute) -> tuple[np.ndarray, np.ndarray]:
        """Its half-widths, and the least that its estimates are in magnitude."""
        point, interval = self._points[column.id], self._intervals[column.id]
        widths = np.maximum(interval.high - point.low, point.high - interval.low)
        widths = np.where(self._is_whole | ~self.may_show, 0, widths)
        if not np.isfinite(widths).all():
            raise Unsettled(f"a group's `{column.name}` has no finite bound")
        if isinstance(column.type, t.DecimalType):  # It is a difference of two such decimals, but for float noise.
            widths = np.round(widths, column.type.scale)
        return widths, np.maximum(np.maximum(point.low, -point.high), 0)

    def _range(self, expr: Expr, columns: Mapping[int, Range]) -> Range:
        if not has_range(expr.type) or not expr.references <= columns.keys():
            raise NoEstimate("an aggregate is used in an expression that its error can't be carried through")
        low, high = range_of(expr, columns, is_certain=True)
        return Range(*[np.broadcast_to(end, self.may_show.shape) for end in (low, high)])

    def _filter(self, condition: Expr) -> None:
        if not self.is_estimated(condition):
            self._is_known = False
            return
        holds = self._range(condition, self._intervals)
        is_open = self.may_show & (holds.low < holds.high)
        if (is_open & ~self._is_whole).any():
            raise Unsettled("a group is too near the limit in HAVING to tell whether it passes")
        self._is_known &= not is_open.any()
        self.may_show = self.may_show & (holds.high > 0)

    def _limit(self, start: int, end: int | None) -> None:
        groups = np.flatnonzero(self.may_show)
        if not start and (end is None or end >= len(groups)):
            return
        if not any(map(self.is_estimated, self._orders)):
            self._is_known = False
            return
        first = self._orders[0]
        if not self._is_known or not self.is_estimated(first):
            raise NoEstimate("the rows that the limit keeps depend on both keys and estimates")
        low, high = (ends[groups] for ends in self._range(first.child, self._intervals))
        low, high = (low, high) if first.ascending else (-high, -low)
        order = np.argsort(low)
        for cut in (start, end):
            if cut and cut < len(groups) and not high[order[:cut]].max() < low[order[cut]]:
                raise Unsettled("the groups at the limit are too near each other to tell which come first")
        self.may_show = np.isin(np.arange(len(self.may_show)), groups[order[start:end]])


def carried(above: Sequence[p.Plan], rows: p.Plan, extra: Sequence[Attribute]) -> p.Plan:
    """The nodes `above` an aggregate, over `rows` in its place, and with the `extra` columns of those."""
    for node in above:
        changes = {"items": (*node.items, *extra)} if isinstance(node, p.Project) else {}
        rows = node.replace(child=rows, **changes)
    return rows


def with_errors(
    rows: p.Plan,
    columns: Sequence[Attribute],
    measured: Sequence[int],
    errors: Sequence[Attribute],
    found: Mapping[int, Expr],
) -> p.Plan:
    """The `columns`, then the `errors` of those that are `measured`: what is `found` by their id, or else zero."""
    pairs = zip(measured, errors, strict=True)
    widths = [Alias(found.get(columns[n].id, _ZERO), error.name, error.id) for n, error in pairs]
    return p.Project((*columns, *widths), rows)
