"""Takes a query apart: a table to sample, the tables joined to it, conditions, an aggregate, and what follows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pyrite.approx.bounds import NoEstimate
from pyrite.approx.statements import is_present
from pyrite.approx.tables import fixed_column, position_of
from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Binding, Expr, OuterReference, unaliased
from pyrite.native.types import contains
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, Subquery
from pyrite.planner.functions.registry import Function, Kind
from pyrite.planner.operators.logic import conjuncts, filtered

Columns = dict[int, Expr]
"""What each column of a node is, by its id, in terms of the inputs' columns."""

_MAX_EXPRESSION_NODES = 2000
_PASSING = (p.Project, p.Filter, p.Sort, p.Repartition, p.Shared)
_NAMES = {
    p.Aggregate: "another aggregate",
    p.MapBatches: "Python code",
    p.Join: "a full or lateral join",
    p.Positions: "rows that are numbered or drawn at random",
    p.Window: "a window function",
}
_FIRST = Function("first_element", Kind.SCALAR, duckdb="({0})[1]")


class Side(NamedTuple):
    """A table or a subquery that is joined, whole, to the sampled table and the sides before it."""

    plan: p.Plan
    how: str = "inner"
    condition: Expr | None = None
    """That of an inner join is among the shape's conditions."""

    @property
    def only_filters(self) -> bool:
        return self.how in ("semi", "anti")


class Shape:
    """Its expressions read `fixed_column`s, with all projections inlined."""

    def __init__(self, query: p.Plan) -> None:
        """It raises if the query has another shape."""
        self.above: list[p.Plan] = []
        """From the aggregate up."""
        while isinstance(query, p.Project | p.Filter | p.Sort | p.Limit):
            self.above.insert(0, query)
            query = query.child
        if not isinstance(query, p.Aggregate):
            is_aggregated = any(isinstance(node, p.Aggregate) for node in query.walk())
            raise NoEstimate(f"{_name(query)} follows the aggregate" if is_aggregated else "the query has no aggregate")
        self.aggregate = query
        scans = [node for node in _inputs(query.child) if isinstance(node, p.Scan)]
        if not scans:
            raise NoEstimate(f"the aggregate reads {_name(next(_inputs(query.child)))}, not a table")
        self._unsampled: p.Scan | None = max(scans, key=_size)
        self.source = self._unsampled.source
        self.sides: list[Side] = []
        self.conditions: list[Expr] = []
        columns = self._flatten(query.child)
        self.keys = [unaliased(key).substitute(columns) for key in query.keys]
        self.calls: list[Apply] = [alias.child.substitute(columns) for alias in query.aggregates]  # type: ignore[misc]
        self._check()

    @property
    def expressions(self) -> list[Expr]:
        return [*self.keys, *self.calls, *self.conditions, *[side.condition for side in self.sides if side.condition]]

    def rows(self, table: p.Plan, sides: Sequence[Side], conditions: Sequence[Expr]) -> p.Plan:
        """The aggregate's input, from other rows in place of the table's."""
        for side in sides:
            table = p.Join(table, side.plan, side.how, side.condition)
        return filtered(table, conditions)

    def _check(self) -> None:
        self.read = frozenset().union(*[expr.references for expr in self.expressions])
        self.positions = positions_in(self.read)
        """Those of the table's columns that it reads."""
        if self.positions and self.positions[-1] >= len(self.source.schema):
            raise NoEstimate("a sample has no hidden columns")
        if any(contains(key.type, t.MapType) for key in self.keys):
            raise NoEstimate("a sample can't be stratified by a map")
        parts = [part for expr in self.expressions for part in expr.walk()]
        if any(part.varies for part in parts):
            raise NoEstimate("the query has a function that is not deterministic")
        if any(isinstance(part, OuterReference) for part in parts):
            raise NoEstimate("the query depends on an outer one")
        if not all(map(is_stable, [*self.keys, *[arg for call in self.calls for arg in call.children]])):
            raise NoEstimate("a key or an aggregate has Python code, a subquery or the present time in it")

    def _flatten(self, node: p.Plan) -> Columns:
        if isinstance(node, _PASSING) or _is_tumbling(node):
            return self._passed(node, self._flatten(node.children[0]))
        if not _is_flat_join(node):
            return self._input(node)
        assert isinstance(node, p.Join)
        kept, other = (node.right, node.left) if node.how == "right" else (node.left, node.right)
        columns = self._flatten(kept)
        if node.how == "inner":
            columns = columns | self._flatten(other)
            self.conditions += conjuncts(node.condition.substitute(columns)) if node.condition else []
            return columns
        columns = columns | self._side(other)
        condition = node.condition and node.condition.substitute(columns)
        self.sides[-1] = Side(self.sides[-1].plan, "left" if node.how == "right" else node.how, condition)
        return columns

    def _passed(self, node: p.Plan, columns: Columns) -> Columns:
        if isinstance(node, p.Project):
            return {item.id: _inlined(item, columns) for item in node.items}
        if isinstance(node, p.Filter):
            self.conditions += conjuncts(node.condition.substitute(columns))
        elif isinstance(node, p.Generate):
            (added,), windows = node.added, node.generator.substitute(columns)
            assert isinstance(windows, Apply)
            window = Apply(_FIRST, "window", (windows,), added.type, True, windows.semantics)
            self.conditions.append(is_present(window))
            return columns | {added.id: window}
        return columns

    def _input(self, node: p.Plan) -> Columns:
        if node is not self._unsampled:
            return self._side(node)
        self._unsampled = None  # In a self-join, the other use is a side.
        return {column.id: fixed_column(column, n) for column, n in zip(node.columns, node.positions, strict=True)}

    def _side(self, node: p.Plan) -> Columns:
        columns = [fixed_column(column, n, len(self.sides) + 1) for n, column in enumerate(node.output)]
        pairs = list(zip(node.output, columns, strict=True))
        self.sides.append(Side(p.Project(tuple(Alias(old, new.name, new.id) for old, new in pairs), node)))
        return {old.id: new for old, new in pairs}


def _inlined(item: Expr, columns: Columns) -> Expr:
    if type(item) is Attribute:
        return columns[item.id]
    value = unaliased(item).substitute(columns)
    if next(islice(value.walk(), _MAX_EXPRESSION_NODES, None), None):
        raise NoEstimate("an expression is too large to bound")
    return value


def _inputs(node: p.Plan) -> Iterator[p.Plan]:
    """Those in whose rows the node is linear: it gives the sum of what it gives for each of their rows."""
    if isinstance(node, _PASSING) or _is_tumbling(node):
        yield from _inputs(node.children[0])
    elif isinstance(node, p.Join) and _is_flat_join(node):
        for side in {"inner": node.children, "right": [node.right]}.get(node.how, [node.left]):
            yield from _inputs(side)
    else:
        yield node


def _is_flat_join(node: p.Plan) -> bool:
    return isinstance(node, p.Join) and node.how != "full" and not node.bindings


def _is_tumbling(node: p.Plan) -> bool:
    """Only a sliding `window` is nullable."""
    call = node.generator if isinstance(node, p.Generate) and not node.outer else None
    return isinstance(call, Apply) and call.function.name == "window" and not call.nullable


def _size(scan: p.Scan) -> float:
    return float("inf") if scan.source.size is None and not scan.source.is_small else scan.source.size or 0


def _name(node: p.Plan) -> str:
    return _NAMES.get(type(node), f"a {type(node).__name__} node")


def positions_in(ids: Iterable[int]) -> list[int]:
    return sorted(position for position in map(position_of, ids) if position is not None)


def is_of_table(expr: Expr) -> bool:
    """Whether it reads no column but the sampled table's."""
    return all(position_of(id_) is not None for id_ in expr.references)


def is_stable(expr: Expr) -> bool:
    """Whether it gives the same for the same row in any later query."""
    for part in expr.walk():
        if part.varies or isinstance(part, Subquery | OuterReference | Binding):
            return False
        if isinstance(part, Apply) and (part.function.per_query or part.function.payload is not None):
            return False
    return True


def signature(expr: Expr) -> Hashable:
    """Equal for expressions that mean the same, also under different settings."""
    if type(expr) is Attribute:
        return expr.id
    return expr.key, *[(call.zone, call.ansi) for call in expr.find(Apply)]


def signatures(exprs: Iterable[Expr]) -> tuple[Hashable, ...]:
    return tuple([signature(expr) for expr in exprs])


def in_terms_of(known: Sequence[Expr], columns: Sequence[Attribute]) -> Callable[[Expr], Expr | None]:
    """Rewrites an expression to read the columns that hold the `known` ones. None if it needs more than those."""
    by_signature = dict(zip(signatures(known), columns, strict=True))
    ids = {column.id for column in columns}

    def rewritten(expr: Expr) -> Expr | None:
        result = expr.rewrite(lambda part: by_signature.get(signature(part)))
        return result if result.references <= ids else None

    return rewritten
