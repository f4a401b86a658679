"""Other ways to compute the aggregates that keep a group's values, built from operators that spill."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr, Literal, SortOrder
from pyrite.model.semantics import ANY_SEMANTICS
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, WindowCall, as_literal
from pyrite.planner.functions.registry import FUNCTIONS, Function, Kind, Lowering, Part
from pyrite.planner.syntax import Frame

Rewrite = Callable[[Apply, "Groups"], Apply]
"""Reshapes the rows, and returns an aggregate over them that needs little memory and has the call's result.

The call has no FILTER or DISTINCT, and its arguments are columns or literals. A group may lose all its rows.
"""

REWRITES: dict[Function, Rewrite] = {}

SO_FAR = Frame(True, None, Literal(0, t.INT))
_WHOLE = Frame(True, None, None)


def past_budget(*names: str) -> Callable[[Rewrite], Rewrite]:
    """Register how some aggregates are computed when a group's values may not fit in memory."""

    def register(rewrite: Rewrite) -> Rewrite:
        REWRITES.update({function: rewrite for name in names for function in FUNCTIONS[name]})
        return rewrite

    return register


def internal_call(name: str, result: t.DataType, args: Sequence[Expr], kind: Kind, **details: Any) -> Apply:
    return Apply(Function(name, kind, **details), name, tuple(args), result, True, ANY_SEMANTICS)


def scalar_call(duckdb: Lowering, result: t.DataType, *args: Expr) -> Apply:
    return internal_call("scalar", result, args, Kind.SCALAR, duckdb=duckdb)


def aggregate_call(parts: Sequence[Part], finish: Lowering, result: t.DataType, *args: Expr) -> Apply:
    return internal_call("aggregate", result, args, Kind.AGGREGATE, parts=parts, duckdb=finish)


COUNT = aggregate_call([Part("count", "*")], "{0}", t.LONG)


class Groups:
    """The rows of all groups. Each method adds an operator above them."""

    def __init__(self, keys: Sequence[Attribute], plan: p.Plan, settle: Callable[[p.Aggregate], p.Plan]) -> None:
        """`settle` plans an aggregate of which one group fits in memory, but perhaps not all at once."""
        self._keys = tuple(keys)
        self._plan = plan
        self._settle = settle

    def result(self, call: Apply) -> p.Plan:
        """The keys of the groups that have rows left, and then the call's value."""
        call = REWRITES[call.function](self._plain(call), self)
        return self._settle(p.Aggregate(self._keys, (Alias.new(call, "result"),), self._plan))

    def _plain(self, call: Apply) -> Apply:
        if call.filter is not None:
            self._plan = p.Filter(call.filter, self._plan)
        args = tuple(arg if as_literal(arg) else self._add(arg) for arg in call.args)
        orders = tuple(key.replace(child=self._add(key.child)) for key in call.within_group)
        if call.distinct:
            self.collapse(*[arg for arg in args if isinstance(arg, Attribute)])
        return call.replace(args=args, within_group=orders, filter=None, distinct=False)

    def _add(self, expr: Expr) -> Attribute:
        alias = Alias.new(expr, "value")
        self._plan = p.Project((*self._plan.output, alias), self._plan)
        return alias.attribute

    def column(self, duckdb: Lowering, kind: t.DataType, *args: Expr) -> Attribute:
        return self._add(scalar_call(duckdb, kind, *args))

    def keep(self, condition: Lowering, *args: Expr) -> None:
        self._plan = p.Filter(scalar_call(condition, t.BOOLEAN, *args), self._plan)

    def elements(self, array: Expr) -> Attribute:
        """Repeat each row for each element."""
        assert isinstance(array.type, t.ArrayType)
        element = Attribute.new(t.StructField("element", array.type.elementType))
        self._plan = p.Generate(array, [element], False, self._plan)
        return element

    def collapse(self, *columns: Attribute) -> Attribute:
        """Leave only these columns, and a row for each of a group's values of them. Returns how many rows it was."""
        count = Alias.new(COUNT, "count")
        self._plan = p.Aggregate((*self._keys, *columns), (count,), self._plan)
        return count.attribute

    def running_count(self, *orders: SortOrder, weight: Expr | None = None) -> Attribute:
        """How many rows of the group, or how much weight, there are up to each row."""
        if weight is not None:
            return self._window("sum", Part("sum"), [weight], orders, SO_FAR)
        return self._window("row_number", Part("row_number"), [], orders, SO_FAR)

    def whole_count(self, weight: Expr | None = None) -> Attribute:
        return self._window("sum", Part("sum"), [weight or Literal(1, t.LONG)], (), _WHOLE)

    def _window(self, name: str, part: Part, args: list[Expr], orders: Sequence[SortOrder], frame: Frame) -> Attribute:
        call = internal_call(name, t.LONG, args, Kind.AGGREGATE if args else Kind.WINDOW, parts=[part])
        alias = Alias.new(WindowCall(call, self._keys, tuple(orders), frame), name)
        self._plan = p.Window((alias,), self._plan)
        return alias.attribute

    def in_chunks(self, rows: int, *calls: Apply) -> list[Attribute]:
        """Aggregate each run of so many rows of a group. Returns the run's number, and then the calls' results."""
        number = self.column(f"({{0}} - 1) // {rows}", t.LONG, self.running_count())
        results = tuple(Alias.new(call, "partial") for call in calls)
        self._plan = self._settle(p.Aggregate((*self._keys, number), results, self._plan))
        return [number, *[result.attribute for result in results]]
