"""Plans the functions that give one value for each row, in as few trips to the workers as their order allows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeVar

from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr, OuterReference, unaliased
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, as_literal
from pyrite.planner.functions import ANY, define, same_as
from pyrite.planner.functions.registry import FUNCTIONS, Function, Kind
from pyrite.planner.operators.logic import AND, conjunction, conjuncts, filtered
from pyrite.planner.python.calls import internal_call, invocation, reads_lambda_parameter, runs_python, value_of
from pyrite.planner.syntax import Keyword

E = TypeVar("E", bound=Expr)

Guards = tuple[Attribute, ...]
"""Columns that say whether a row reaches a place in an expression, outermost first. The last implies the others."""

ONLY_IF = define("$only_if", takes=[t.BOOLEAN, ANY], returns=same_as(1), duckdb="CASE WHEN {0} THEN {1} END")
IS_TRUE, _IS_NOT_TRUE, _IS_NOT_FALSE, _IS_NULL, _IS_NOT_NULL = (
    define(f"$is {test}", takes=[ANY], returns=t.BOOLEAN, duckdb=f"({{0}} IS {test})")
    for test in ("TRUE", "NOT TRUE", "NOT FALSE", "NULL", "NOT NULL")
)
# For the functions that take their arguments in turn: what must hold of one for the next to be computed.
_GOES_ON = {"and": _IS_NOT_FALSE, "or": _IS_NOT_TRUE, "coalesce": _IS_NULL, "nvl": _IS_NULL, "ifnull": _IS_NULL}
# For those that have conditions and values by turns: what must hold of a condition for its value, and for the rest.
_BRANCHES = {"when": (IS_TRUE, _IS_NOT_TRUE), "if": (IS_TRUE, _IS_NOT_TRUE), "nvl2": (_IS_NOT_NULL, _IS_NULL)}


class Trips:
    """Adds columns to a plan. Trip n has SQL that computes arguments and guards, and then the Python calls."""

    def __init__(self, child: p.Plan) -> None:
        self._child = child
        self._columns: dict[int, list[Alias]] = defaultdict(list)
        self._calls: dict[int, list[Alias]] = defaultdict(list)
        self._first_sql: dict[int, int] = {}
        """For each added column, the first trip whose SQL can read it."""
        self._first_call: dict[int, int] = {}
        self._known: dict[Hashable, Attribute] = {}
        self._renamed: dict[int, Expr] = {}
        self._postponed: dict[int, Alias] = {}
        """Columns that are computed after the last trip, unless one needs them."""

    def add_projection(self, aliases: Sequence[Any]) -> None:
        """Add columns that later expressions may read."""
        for alias in aliases:
            alias = self.extract(alias.substitute(self._renamed))
            self._postponed[alias.id] = alias
            if isinstance(alias.child, Attribute):
                self._renamed[alias.id] = alias.child

    def extract(self, expr: E, guards: Guards = ()) -> E:
        """`expr`, reading columns of `plan()` in place of calling Python."""

        def visit(part: Expr) -> Expr | None:
            if not isinstance(part, Apply):
                return None
            if part.function.kind is Kind.PYTHON:
                return self._call(part, guards)
            name = part.function.name
            is_lazy = (name in _GOES_ON or name in _BRANCHES) and part.function in FUNCTIONS[name]
            if is_lazy and any(map(runs_python, part.args[1:])) and not reads_lambda_parameter(part):
                return self._conditional(part, guards)
            return None

        return expr.rewrite(visit)  # type: ignore[return-value]

    def plan(self) -> p.Plan:
        if not self._calls and not self._postponed:
            return self._child
        plan, correlated = _uncorrelated(self._child)
        for trip in range(max([*self._calls, *self._columns], default=0) + 1):
            plan = _adding(self._columns[trip], plan)
            if self._calls[trip]:
                plan = p.CallPython(list(plan.output), tuple(self._calls[trip]), plan)
        return _adding(self._postponed.values(), filtered(plan, correlated))

    def _call(self, call: Apply, guards: Guards) -> Attribute:
        """A call that is made for more rows already is not made again."""
        for guard in (None, *guards):
            if known := self._known.get((call.key, guard)):
                return known
        args = [self._argument(arg, guards) for arg in call.args]
        planned = call.replace(args=tuple(args), filter=guards[-1] if guards else None)
        trip = max([self._first_call.get(id_, 0) for id_ in planned.references], default=0)
        self._calls[trip].append(alias := Alias.new(planned, call.name))
        self._first_call[alias.id], self._first_sql[alias.id] = trip, trip + 1
        self._known[call.key, planned.filter] = alias.attribute
        return alias.attribute

    def _argument(self, argument: Expr, guards: Guards) -> Expr:
        column = self._column(self.extract(value_of(argument), guards), guards)
        return argument.replace(child=column) if isinstance(argument, Keyword) else column

    def _column(self, value: Expr, guards: Guards) -> Attribute:
        """A column with the value, which is computed only for the rows that reach it."""
        if isinstance(value := unaliased(value), Attribute):
            self._bring_forward(value)
            return value
        if guards and not as_literal(value):
            value = internal_call(ONLY_IF, value.type, guards[-1], value)
        return self._compute_early(Alias.new(value, "input"))

    def _compute_early(self, alias: Alias) -> Attribute:
        self._bring_forward(alias)
        trip = max([self._first_sql.get(id_, 0) for id_ in alias.references], default=0)
        self._columns[trip].append(alias)
        self._first_call[alias.id] = self._first_sql[alias.id] = trip
        return alias.attribute

    def _bring_forward(self, reader: Expr) -> None:
        for id_ in sorted(reader.references):
            if postponed := self._postponed.pop(id_, None):
                self._compute_early(postponed)

    def _where(self, test: Function, value: Attribute, guards: Guards) -> Guards:
        condition = conjunction([*guards[-1:], internal_call(test, t.BOOLEAN, value)], AND)
        return (*guards, self._column(condition, ()))

    def _conditional(self, call: Apply, guards: Guards) -> Apply:
        """What decides about later arguments becomes a column, so that it is computed once."""
        name, args = call.function.name, list(call.args)
        last = max(position for position, arg in enumerate(args) if runs_python(arg))
        step = 2 if name in _BRANCHES else 1
        for position in range(0, last + 1, step):
            args[position] = self.extract(args[position], guards)
            if position == last:
                break
            decisive = args[position] = self._column(args[position], guards)
            if name in _BRANCHES:
                if runs_python(args[position + 1]):
                    taken = self._where(_BRANCHES[name][0], decisive, guards)
                    args[position + 1] = self.extract(args[position + 1], taken)
                guards = self._where(_BRANCHES[name][1], decisive, guards)
            else:
                guards = self._where(_GOES_ON[name], decisive, guards)
        return call.replace(args=tuple(args))


def _adding(aliases: Iterable[Alias], plan: p.Plan) -> p.Plan:
    """An alias may read earlier ones."""
    layer: dict[int, Alias] = {}
    for alias in aliases:
        if not alias.references.isdisjoint(layer):
            plan, layer = p.Project((*plan.output, *layer.values()), plan), {}
        layer[alias.id] = alias
    return p.Project((*plan.output, *layer.values()), plan) if layer else plan


def _uncorrelated(plan: p.Plan) -> tuple[p.Plan, list[Expr]]:
    """The workers can't see an enclosing query's row, so the conditions on it have to wait until after the trip."""
    if isinstance(plan, p.Project):
        child, correlated = _uncorrelated(plan.child)
        more = [column for column in child.output if column.id not in plan.ids]
        return (p.Project((*plan.items, *more), child), correlated) if correlated else (plan, [])
    if not isinstance(plan, p.Filter):
        return plan, []
    child, correlated = _uncorrelated(plan.child)
    own: list[Expr] = []
    for condition in conjuncts(plan.condition):
        (correlated if condition.find(OuterReference) else own).append(condition)
    if not correlated:
        return plan, []
    return filtered(child, own), correlated


def as_map_batches(node: p.Plan) -> p.Plan:
    """Done last, once it is known which columns have to make the trip."""
    if not isinstance(node, p.CallPython):
        return node
    from pyrite.planner.python.scalars import CallForEachRow, Step

    available = [*node.child.output, *[alias.attribute for alias in node.calls]]
    positions = {column.id: position for position, column in enumerate(available)}
    steps = []
    for alias in node.calls:
        call: Any = alias.child
        columns: list[Any] = list(map(value_of, call.args))
        guard = call.filter and positions[call.filter.id]
        steps.append(Step(invocation(call, [positions[column.id] for column in columns]), guard))
    operator = CallForEachRow(steps, [positions[column.id] for column in node.output])
    label = ", ".join(alias.name for alias in node.calls)
    return p.MapBatches(operator, list(node.output), node.child, label, is_row_wise=True)
