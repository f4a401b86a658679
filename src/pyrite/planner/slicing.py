"""Spilling for the aggregates that keep a group's values, such as `median`, which DuckDB holds in memory.

Their input is stored first, which tells its true size. If that is too large, those that `groups` knows are computed
from sorts and counts. The others run in passes over ranges of the keys' hashes, so that only one group has to fit.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeGuard, TypeVar

from pyrite.model import types as t
from pyrite.model.errors import PySparkException
from pyrite.model.expressions import Alias, Attribute, Expr, Literal, OuterReference, SortOrder
from pyrite.model.tree import deep_stack
from pyrite.native.database import Database
from pyrite.native.types import contains
from pyrite.planner import plans as p
from pyrite.planner.cache import StoredRows
from pyrite.planner.calls import Apply
from pyrite.planner.codegen.aggregates import parts_of
from pyrite.planner.codegen.relation import Order
from pyrite.planner.groups import REWRITES, Groups, scalar_call
from pyrite.planner.operators.logic import conjunction
from pyrite.planner.physical import Fragment
from pyrite.planner.rules.traversal import bottom_up

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

T = TypeVar("T")
Settle = Callable[[p.Aggregate], p.Plan]

HOLDING_VALUES = ("list", "string_agg", "mode", "histogram", "quantile_cont", "quantile_disc")
_BUCKETS = 1 << 16
# Roughly how much larger the states are than the data that they come from.
_GROWTH = 8
_COMPRESSION = 4
_BYTES_PER_VALUE = 8


def slice_large_aggregates(plan: p.Plan, database: Database, every: bool = False) -> p.Plan:
    """Those that may not fit, going by the size of their sources; or else `every` one."""

    def rule(node: p.Plan) -> p.Plan:
        if not _holds_values(node) or (not every and _fits(node, database)) or _is_dependent(node):
            return node
        return _scan(_Spilling(node, database), node)

    if isinstance(plan, p.Staged) or not any(map(_holds_values, plan.walk())):
        return plan
    with deep_stack():
        return bottom_up(plan, [rule])


def run_spilling(plan: p.Plan, database: Database, consume: Callable[[Cursor, str], T]) -> T:
    """Fetch all rows of an optimised plan; and if its aggregates are larger than its sources suggested, once more."""
    try:
        return Fragment(plan, database).run(consume, only_fetches=True)
    except PySparkException as error:
        if not _is_out_of_memory(error) or (sliced := slice_large_aggregates(plan, database, every=True)) is plan:
            raise
    return Fragment(sliced, database).run(consume, only_fetches=True)


def _is_out_of_memory(error: PySparkException) -> bool:
    return error.getCondition() == "UNABLE_TO_ACQUIRE_MEMORY"


def _keeps_values(call: Expr) -> TypeGuard[Apply]:
    return isinstance(call, Apply) and any(
        part.holds_values or part.function in HOLDING_VALUES for part in parts_of(call)
    )


def _holds_values(plan: p.Plan) -> TypeGuard[p.Aggregate]:
    return isinstance(plan, p.Aggregate) and any(_keeps_values(alias.child) for alias in plan.aggregates)


def _functions(plan: p.Aggregate) -> set[str]:
    return {alias.child.function.name for alias in plan.aggregates if isinstance(alias.child, Apply)}


def _fits(plan: p.Aggregate, database: Database) -> bool:
    return _size(plan.child) * len(plan.sets or [()]) * _GROWTH <= database.engine.sql_memory


def _size(plan: p.Plan) -> float:
    """A guess, in bytes."""
    if isinstance(plan, p.Scan):
        share = min(1, _COMPRESSION * (len(plan.positions) or 1) / (len(plan.source.schema) or 1))
        return math.inf if plan.source.size is None else plan.source.size * share
    if isinstance(plan, p.Limit) and plan.count is not None:
        return min(plan.count * len(plan.output) * _BYTES_PER_VALUE, _size(plan.child))
    sizes = [_size(child) for child in plan.children]
    is_product = isinstance(plan, p.Join) and plan.condition is None and all(sizes)
    return max(sum(sizes), math.prod(sizes) / _BYTES_PER_VALUE if is_product else 0)


def _is_dependent(plan: p.Plan) -> bool:
    return any(
        isinstance(node, p.PreviousLevel) or any(expr.find(OuterReference) for expr in node.expressions)
        for node in plan.walk()
    )


def _as_it_is(plan: p.Plan) -> p.Plan:
    return plan


def _scan(rows: StoredRows, origin: p.Plan) -> p.Scan:
    return p.Scan(rows, list(origin.output), tuple(range(len(origin.output))))


def _stored(plan: p.Plan, database: Database) -> p.Scan:
    rows = StoredRows(plan, database, _as_it_is)
    rows.fill()
    return _scan(rows, plan)


class _Spilling(StoredRows):
    def __init__(self, aggregate: p.Aggregate, database: Database) -> None:
        super().__init__(aggregate, database, _as_it_is)

    def _store(self, aggregate: p.Plan) -> int:
        assert isinstance(aggregate, p.Aggregate)
        # Most inputs of unknown size are small. But DuckDB does not count the memory of `mode`.
        is_worth_trying = _size(aggregate.child) == math.inf and "mode" not in _functions(aggregate)
        if is_worth_trying and (length := self._attempt(aggregate)) is not None:
            return length
        keys = tuple(key.attribute for key in aggregate.keys)
        used = {id_ for call in aggregate.aggregates for id_ in call.references}
        items = {item.id: item for item in (*aggregate.keys, *[c for c in aggregate.child.output if c.id in used])}
        rows = _stored(p.Project(tuple(items.values()), aggregate.child), self._database)
        aggregate = aggregate.replace(keys=keys, child=rows)
        if _fits(aggregate, self._database) and (length := self._attempt(aggregate)) is not None:
            return length
        return super()._store(_rewritten(aggregate, partial(_settled, self._database)))

    def _attempt(self, aggregate: p.Aggregate) -> int | None:
        """Compute it in memory. None if that was too little."""
        try:
            return super()._store(aggregate)
        except PySparkException as error:
            if not _is_out_of_memory(error):
                raise
        return None

    def describe(self) -> str:
        return "SpillingAggregate"


def without_held_values(aggregate: p.Aggregate, size: float, memory: int) -> p.Plan | None:
    """For a task whose input, of this size, is too large for it: a plan that reads the input again for each call."""
    if size * _GROWTH <= memory or not any(_has_rewrite(alias.child) for alias in aggregate.aggregates):
        return None
    plan = _rewritten(aggregate, _as_it_is)
    return p.Project(tuple(Alias(a, b.name, b.id) for a, b in zip(plan.output, aggregate.output, strict=True)), plan)


def _has_rewrite(call: Expr) -> TypeGuard[Apply]:
    return _keeps_values(call) and call.function in REWRITES


def _rewritten(aggregate: p.Aggregate, settle: Settle) -> p.Plan:
    if aggregate.sets is None:
        return _by_call(aggregate, settle)
    return p.Union(tuple(_one_set(aggregate, chosen, settle) for chosen in aggregate.sets), list(aggregate.output))


def _one_set(whole: p.Aggregate, chosen: tuple[int, ...], settle: Settle) -> p.Plan:
    keys = {n: key for n, key in enumerate(whole.keys) if n in chosen}
    grouped = _by_call(p.Aggregate(tuple(keys.values()), whole.aggregates, whole.child), settle)
    items = [keys.get(n) or Alias.new(Literal(None, key.type), key.name) for n, key in enumerate(whole.keys)]
    lacking = sum(1 << bit for bit, n in enumerate(reversed(range(len(whole.keys)))) if n not in chosen)
    items += [Alias.new(Literal(lacking, t.LONG), column.name) for column in whole.set_id or ()]
    return p.Project((*items, *[alias.attribute for alias in whole.aggregates]), grouped)


def _by_call(aggregate: p.Aggregate, settle: Settle) -> p.Plan:
    """Each call that has a rewrite is computed by itself, and joined to the others on the keys."""
    keys = [key.attribute for key in aggregate.keys]
    apart = {a: a.child for a in aggregate.aggregates if _has_rewrite(a.child)}
    plan = settle(aggregate.replace(aggregates=tuple(a for a in aggregate.aggregates if a not in apart)))
    results: dict[int, Alias] = {}
    for alias, call in apart.items():
        branch = Groups(keys, aggregate.child, settle).result(call)
        branch = p.Project(tuple(Alias.new(column, column.name) for column in branch.output), branch)
        plan = _joined(plan, branch, keys)
        value: Expr = branch.output[-1]
        if not call.nullable:
            # A group that lost all its rows gets the result for none.
            empty = p.Aggregate((), (Alias.new(call, "empty"),), p.Limit(0, 0, aggregate.child))
            plan = _joined(plan, empty, [])
            value = scalar_call("coalesce({args})", call.type, value, empty.output[0])
        results[alias.id] = alias.replace(child=value)
    return p.Project(tuple(results.get(column.id, column) for column in aggregate.output), plan)


def _joined(left: p.Plan, right: p.Plan, keys: list[Attribute]) -> p.Plan:
    """The right side has the same keys, as its first columns."""
    pairs = zip(keys, right.output, strict=False)
    tests = [scalar_call("{0} IS NOT DISTINCT FROM {1}", t.BOOLEAN, *pair) for pair in pairs]
    return p.Join(left, right, "left", conjunction(tests) if tests else None)


def _settled(database: Database, aggregate: p.Aggregate) -> p.Plan:
    """Its result, stored now, so that its sorts and tables have all the memory to themselves."""
    # Equal maps may have different hashes.
    can_slice = aggregate.keys and not any(contains(key.type, t.MapType) for key in aggregate.keys)
    if not can_slice or not _holds_values(aggregate):
        return _stored(aggregate, database)
    rows = _InPasses(aggregate, database, _as_it_is)
    rows.fill()
    return _scan(rows, aggregate)


class _InPasses(StoredRows):
    """The input is stored sorted by a hash of the keys, and each pass aggregates a range of hashes."""

    def _store(self, aggregate: p.Plan) -> int:
        assert isinstance(aggregate, p.Aggregate)
        bucket = Alias.new(scalar_call(f"hash({{args}}) % {_BUCKETS}", t.INT, *aggregate.keys), "bucket")
        keyed = p.Project((*aggregate.child.output, bucket), aggregate.child)
        scan = _stored(p.Sort((SortOrder(bucket.attribute),), keyed, is_stable=True), self._database)

        def in_buckets(span: range) -> Fragment:
            is_chosen = scalar_call(f"{{0}} >= {span.start} AND {{0}} < {span.stop}", t.BOOLEAN, bucket.attribute)
            return Fragment(aggregate.replace(child=p.Filter(is_chosen, scan)), self._database, Order.NONE)

        length = in_buckets(range(0)).run(self._create)
        needed = max((scan.source.size or 0) * _GROWTH, 1)
        start, width = 0, max(1, _BUCKETS * self._database.engine.sql_memory // needed)
        while start < _BUCKETS:
            span = range(start, min(start + width, _BUCKETS))
            try:
                length += in_buckets(span).run(self._insert)
                start = span.stop
            except PySparkException as error:
                if not _is_out_of_memory(error) or len(span) == 1:
                    raise
                width = len(span) // 2
        return length

    def _insert(self, cursor: Cursor, select: str) -> int:
        return cursor.execute(f"INSERT INTO {self._name}.main.data {select}").fetchall()[0][0]
