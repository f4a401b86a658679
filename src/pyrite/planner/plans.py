"""Analysed plans. Each node knows its output, and its expressions are resolved against its children's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pyrite.engine.dataset import Operator
from pyrite.model.expressions import Alias, Attribute, Binding, Expr, Named, SortOrder
from pyrite.model.tree import MAX_DEPTH, Node, derived, node, too_deep
from pyrite.model.types import StructType
from pyrite.planner.calls import Subquery
from pyrite.storage.source import Source


class Plan(Node):
    children: list[Plan]
    output: Sequence[Attribute]
    hidden: Sequence[Attribute]
    """Columns that `*` leaves out but that a name can reach, such as the right side's key after USING."""
    depth: int
    is_small: bool
    """Whether all its sources are so small that putting its rows in Spark's usual order costs nothing."""
    is_streaming: bool
    """Whether it reads a stream. No subquery does."""

    def __post_init__(self) -> None:
        # Derived here, from the children's, so that no property has to recurse through a deep plan.
        known = self.__dict__
        children = known["children"] = self.parts(Plan)
        known["depth"] = 1 + max([child.depth for child in children], default=0)
        if self.depth > MAX_DEPTH:
            raise too_deep()
        known["output"] = self.derive_output()
        known["hidden"] = self.derive_hidden()
        known["is_small"] = self.derive_is_small()
        known["is_streaming"] = self.derive_is_streaming()

    def derive_output(self) -> Sequence[Attribute]:
        return self.children[0].output

    def derive_hidden(self) -> Sequence[Attribute]:
        return ()

    def derive_is_small(self) -> bool:
        return all(child.is_small for child in self.children)

    def derive_is_streaming(self) -> bool:
        return any(child.is_streaming for child in self.children)

    @derived
    def ids(self) -> frozenset[int]:
        return frozenset([column.id for column in self.output])

    @property
    def schema(self) -> StructType:
        return StructType([column.field for column in self.output])

    @derived
    def expressions(self) -> list[Expr]:
        """What it computes from its children's columns."""
        return self.parts(Expr)

    @derived
    def computations(self) -> list[Expr]:
        """Each node of its expressions, but for the columns that it only passes on."""
        return [part for expr in self.expressions if type(expr) is not Attribute for part in expr.walk()]

    @derived
    def subqueries(self) -> list[Subquery]:
        return [part for part in self.computations if isinstance(part, Subquery)]

    def map_children(self, function: Callable[[Plan], Plan]) -> Plan:
        return self.map_parts(Plan, function) if self.children else self

    def map_subqueries(self, function: Callable[[Plan], Plan]) -> Plan:
        def visit(expr: Expr) -> Expr | None:
            if not isinstance(expr, Subquery):
                return None
            return expr.map_parts(Plan, function).map_children(lambda child: child.rewrite(visit))

        return self.map_parts(Expr, lambda expr: expr.rewrite(visit)) if self.subqueries else self

    def walk(self) -> Iterator[Plan]:
        """Each distinct node of this plan and of its subqueries."""
        seen = {id(self)}
        unvisited: list[Plan] = [self]
        while unvisited:
            plan = unvisited.pop()
            yield plan
            for below in plan.children + [subquery.plan for subquery in plan.subqueries]:
                if id(below) not in seen:
                    seen.add(id(below))
                    unvisited.append(below)


class RowByRow(Plan):
    """A node above which the columns that its child hides or drops can still be named."""

    child: Plan

    def derive_hidden(self) -> Sequence[Attribute]:
        return self.child.hidden


class Clause(Plan):
    """A library's node, with a row for each of its child's. A rule of the library's must replace it."""

    child: Plan


class Defining(Plan):
    """A node that lists its output columns, since it does not take them from its children."""

    columns: list[Attribute]

    def derive_output(self) -> Sequence[Attribute]:
        return self.columns


@node
class Scan(Defining):
    source: Source
    columns: list[Attribute]
    positions: tuple[int, ...]
    """Where each column is among the source's fields."""
    extra: dict[int, Attribute] | None = None
    """The source's hidden fields, by position."""

    @classmethod
    def of(cls, source: Source) -> Scan:
        columns = [Attribute.new(field) for field in source.schema]
        extra = {len(columns) + n: Attribute.new(field) for n, field in enumerate(source.hidden_fields)}
        return cls(source, columns, tuple(range(len(columns))), extra)

    def derive_hidden(self) -> Sequence[Attribute]:
        return list((self.extra or {}).values())

    def derive_is_small(self) -> bool:
        return self.source.is_small

    def derive_is_streaming(self) -> bool:
        return self.source.is_streaming


@node
class InlineTable(Defining):
    rows: tuple[tuple[Expr, ...], ...]
    columns: list[Attribute]


@node
class Project(RowByRow):
    items: tuple[Named, ...]
    child: Plan
    hides: list[Attribute] | None = None
    opaque: bool = False
    """Set for a subquery or an alias: nothing that it drops can be named above it."""

    def derive_output(self) -> Sequence[Attribute]:
        return [item if type(item) is Attribute else item.attribute for item in self.items]

    def derive_hidden(self) -> Sequence[Attribute]:
        return [*(self.hides or ()), *(() if self.opaque else self.child.hidden)]

    @derived
    def aliases(self) -> list[Alias]:
        return [item for item in self.items if type(item) is Alias]

    @derived
    def expressions(self) -> list[Expr]:
        return list(self.items)


@node
class Filter(RowByRow):
    condition: Expr
    child: Plan


@node
class Sort(RowByRow):
    orders: tuple[SortOrder, ...]
    child: Plan
    is_global: bool = True
    is_stable: bool = False
    """Whether rows that tie must stay in their order, whatever that costs."""


@node
class Limit(RowByRow):
    count: int | None
    offset: int
    child: Plan


@node
class Distinct(Plan):
    """The first row for each value of `keys`."""

    keys: tuple[Attribute, ...]
    child: Plan
    opaque: bool = True
    """False for a DataFrame's, above which a filter or a sort may still name a column that was dropped below."""


@node
class Aggregate(Plan):
    keys: tuple[Named, ...]
    aggregates: tuple[Alias, ...]
    child: Plan
    sets: list[tuple[int, ...]] | None = None
    set_id: list[Attribute] | None = None
    """With grouping sets, one column: a bit for each key, set where the row's set lacks the key."""

    def derive_output(self) -> Sequence[Attribute]:
        keys = [key.attribute for key in self.keys]
        if self.sets is not None:
            keys = [key.replace(nullable=True) for key in keys]
        return [*keys, *(self.set_id or ()), *[aggregate.attribute for aggregate in self.aggregates]]


@node
class Window(RowByRow):
    """Adds a column for each window function."""

    calls: tuple[Alias, ...]
    child: Plan

    def derive_output(self) -> Sequence[Attribute]:
        return [*self.child.output, *[call.attribute for call in self.calls]]


@node
class Generate(RowByRow):
    """Repeats each row for each row of `generator`; if `outer`, at least once."""

    generator: Expr
    added: list[Attribute]
    outer: bool
    child: Plan

    def derive_output(self) -> Sequence[Attribute]:
        return [*self.child.output, *self.added]


@node
class Positions(RowByRow):
    """Adds two columns: the row's partition, and its position there from 0."""

    added: list[Attribute]
    child: Plan

    def derive_output(self) -> Sequence[Attribute]:
        return [*self.child.output, *self.added]


@node
class Repartition(RowByRow):
    """By `target`, which gives a row's partition; else by ranges of `orders`; else evenly.

    If it does not shuffle, it only merges neighbouring partitions.
    """

    count: int
    target: Expr | None
    orders: tuple[SortOrder, ...]
    shuffles: bool
    child: Plan
    is_fixed: bool = True
    """Whether the user gave the count. If not, Spark merges small partitions, and so may Pyrite."""


@node
class Join(Plan):
    left: Plan
    right: Plan
    how: str
    condition: Expr | None
    bindings: tuple[Binding, ...] = ()
    """What the right side of a lateral join takes from the left."""

    def derive_output(self) -> Sequence[Attribute]:
        return self._joined(self.left.output, self.right.output)

    def derive_hidden(self) -> Sequence[Attribute]:
        return self._joined(self.left.hidden, self.right.hidden)

    def _joined(self, left: Sequence[Attribute], right: Sequence[Attribute]) -> Sequence[Attribute]:
        if self.how in ("semi", "anti"):
            return left
        if self.how in ("right", "full"):
            left = [column.replace(nullable=True) for column in left]
        if self.how in ("left", "full"):
            right = [column.replace(nullable=True) for column in right]
        return [*left, *right]


@node
class Union(Defining):
    """All rows of `inputs`, whose columns match by position."""

    inputs: tuple[Plan, ...]
    columns: list[Attribute]


@node
class SetOperation(Defining):
    operator: str
    """As SQL: INTERSECT or EXCEPT, with or without ALL."""
    left: Plan
    right: Plan
    columns: list[Attribute]


@node
class Shared(Plan):
    """A common table expression. Nodes with one id are computed once."""

    id: int
    child: Plan


@node
class Recursion(Defining):
    """The rows of `anchor`, then those of `step` applied to the last rows, until there are none."""

    id: int
    anchor: Plan
    step: Plan
    max_levels: int
    columns: list[Attribute]

    def derive_is_small(self) -> bool:
        return False


@node
class PreviousLevel(Defining):
    """Inside the step of the `Recursion` with this id, the rows of the level before."""

    id: int
    columns: list[Attribute]


@node
class CallPython(Plan):
    """Adds a column for each call of a user's function. It is a step on the way to `MapBatches`.

    The arguments are columns, perhaps of earlier calls. A call's `filter` says for which rows it is made.
    """

    kept: list[Attribute]
    calls: tuple[Alias, ...]
    child: Plan
    hidden_calls: frozenset[int] = frozenset()
    """The calls that only other calls read."""

    def derive_output(self) -> Sequence[Attribute]:
        return [*self.kept, *[call.attribute for call in self.calls if call.id not in self.hidden_calls]]


@node
class MapBatches(Defining):
    """Python code, run in the workers over Arrow batches of the child's rows. A plan is cut here.

    The operator's one input yields internal batches of the child's output. It yields those of `columns`.
    """

    operator: Operator
    columns: list[Attribute]
    child: Plan
    label: Any = None
    """What `explain` shows."""
    keys: tuple[int, ...] | None = None
    """The child is sorted by the columns at these positions, and rows that are equal in them go to one task."""
    is_row_wise: bool = False
    """Whether it gives one row for each row, however they are divided among tasks."""
    limit: int | None = None
    """Set if only so many of its first rows are read."""
    barrier: bool = False


@node
class Staged(Plan):
    """The top of an optimised plan that the executors run in stages."""

    child: Plan
    settings: Mapping[str, str]
    runs: list[Any]
    """The report of the last run, if there was one."""
