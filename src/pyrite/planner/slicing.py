"""Spilling for the aggregates that keep a group's values, such as `collect_list`, which DuckDB holds in memory.

Over a large input they run in passes. The input is stored sorted by a hash of the keys, and each pass aggregates
a range of hashes. Only one group then has to fit in memory.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeGuard

from pyrite.model import types as t
from pyrite.model.errors import PySparkException
from pyrite.model.expressions import Alias, Expr, Literal, OuterReference, SortOrder
from pyrite.model.semantics import Semantics
from pyrite.native.database import Database
from pyrite.native.types import contains
from pyrite.planner import plans as p
from pyrite.planner.cache import StoredRows
from pyrite.planner.calls import Apply
from pyrite.planner.codegen.aggregates import parts_of
from pyrite.planner.codegen.relation import Order
from pyrite.planner.functions.registry import Function, Kind
from pyrite.planner.physical import Fragment
from pyrite.planner.rules.traversal import bottom_up

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

_HOLDING_VALUES = ("list", "string_agg", "mode", "histogram", "quantile_cont", "quantile_disc")
_BUCKETS = 1 << 16
# Roughly how much larger the states are than the data that they come from.
_GROWTH = 8

_BUCKET = Function("bucket", Kind.SCALAR, duckdb=f"hash({{args}}) % {_BUCKETS}")
_IN_RANGE = Function("in_range", Kind.SCALAR, duckdb="{0} >= {1} AND {0} < {2}")


def slice_large_aggregates(plan: p.Plan, database: Database) -> p.Plan:
    def rule(node: p.Plan) -> p.Plan:
        if not _holds_values(node) or not _should_slice(node, database):
            return node
        return p.Scan(_InPasses(node, database), list(node.output), tuple(range(len(node.output))))

    return bottom_up(plan, [rule]) if any(map(_holds_values, plan.walk())) else plan


def _holds_values(plan: p.Plan) -> TypeGuard[p.Aggregate]:
    if not isinstance(plan, p.Aggregate) or not plan.keys or plan.sets is not None:
        return False
    calls = (alias.child for alias in plan.aggregates if isinstance(alias.child, Apply))
    return any(part.function in _HOLDING_VALUES for call in calls for part in parts_of(call))


def _should_slice(plan: p.Aggregate, database: Database) -> bool:
    nodes = list(plan.walk())
    size = sum(node.source.size or 0 for node in nodes if isinstance(node, p.Scan))
    if size * _GROWTH <= database.engine.sql_memory:
        return False
    is_dependent = any(
        isinstance(node, p.PreviousLevel) or any(expr.find(OuterReference) for expr in node.expressions)
        for node in nodes
    )
    # Equal maps may have different hashes.
    return not is_dependent and not any(contains(key.type, t.MapType) for key in plan.keys)


def _call(function: Function, kind: t.DataType, *args: Expr) -> Apply:
    return Apply(function, function.name, args, kind, False, Semantics.of({}))


def _as_it_is(plan: p.Plan) -> p.Plan:
    return plan


class _InPasses(StoredRows):
    def __init__(self, aggregate: p.Aggregate, database: Database) -> None:
        super().__init__(aggregate, database, _as_it_is)

    def _store(self, aggregate: p.Plan) -> int:
        assert isinstance(aggregate, p.Aggregate)
        bucket = Alias.new(_call(_BUCKET, t.INT, *aggregate.keys), "bucket")
        keyed = p.Project((*aggregate.child.output, bucket), aggregate.child)
        ordered = p.Sort((SortOrder(bucket.attribute),), keyed, is_stable=True)
        rows = StoredRows(ordered, self._database, _as_it_is)
        rows.fill()
        scan = p.Scan(rows, list(keyed.output), tuple(range(len(keyed.output))))

        def in_buckets(span: range) -> Fragment:
            bounds = Literal(span.start, t.INT), Literal(span.stop, t.INT)
            chosen = p.Filter(_call(_IN_RANGE, t.BOOLEAN, bucket.attribute, *bounds), scan)
            return Fragment(aggregate.replace(child=chosen), self._database, Order.NONE)

        length = in_buckets(range(0)).run(self._create)
        start, width = 0, max(1, _BUCKETS * self._database.engine.sql_memory // max((rows.size or 0) * _GROWTH, 1))
        while start < _BUCKETS:
            span = range(start, min(start + width, _BUCKETS))
            try:
                length += in_buckets(span).run(self._insert)
                start = span.stop
            except PySparkException as error:
                if error.getCondition() != "UNABLE_TO_ACQUIRE_MEMORY" or len(span) == 1:
                    raise
                width = len(span) // 2
        return length

    def _insert(self, cursor: Cursor, select: str) -> int:
        return cursor.execute(f"INSERT INTO {self._name}.main.data {select}").fetchall()[0][0]

    def describe(self) -> str:
        return "AggregateInPasses"
