"""Turns a stage's plan into SQL, once for all its tasks, and into the dataset that runs it.

A relation's order keys hold across tasks: sorting the rows of all of them by those keys gives the plan's order.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrite.engine import codec
from pyrite.engine.dataset import Dataset, Narrow, Operator, Shuffle
from pyrite.model import types as t
from pyrite.model.tree import deep_stack
from pyrite.native.kernels import Owner, kernels_in, owned_by
from pyrite.native.ordering import key_bytes
from pyrite.native.types import contains, typed
from pyrite.planner import plans as p
from pyrite.planner.codegen.generator import Generator
from pyrite.planner.codegen.relation import ASCENDING, Need, Order, Relation, new_alias
from pyrite.planner.staged import tasks
from pyrite.planner.staged.feeds import POSITION_BITS, Block, Fed, Ordinal, Share, Sorted, feeds_of

_FIRST_ORDINAL = f"({tasks.TASK}::BIGINT << {POSITION_BITS})"
_TASK_NUMBER = f"({tasks.TASK}::INTEGER)"


class _StageGenerator(Generator):
    def __init__(self) -> None:
        nothing: Any = None  # A stage has no scans and no Python code: feeds stand in their places.
        super().__init__(nothing, nothing)

    def _operator(self, plan: p.Plan, need: Need) -> Relation:
        if isinstance(plan, Fed):
            return _fed(plan, need)
        if isinstance(plan, Ordinal):
            return self._ordinal(plan, need)
        if not isinstance(plan, p.Sort) or not need.order:
            return super()._operator(plan, need)
        relation = super()._operator(plan.replace(is_global=True), need)
        # Rows that tie in different tasks must still be told apart.
        task = [(relation.hide(_TASK_NUMBER), ASCENDING)]
        relation.order = relation.order + task if plan.is_global else task + relation.order
        return relation

    def _ordinal(self, plan: Ordinal, need: Need) -> Relation:
        (column,) = plan.added
        relation = self.relation(plan.child, Need(Order.STREAM if column.type == t.LONG else Order.KEYS))
        relation = relation.with_plain(relation.hidden_ids)
        if column.type == t.LONG:
            sql = f"({_FIRST_ORDINAL} + {relation.row_number()} - 1)"
        else:
            sql = key_bytes((relation.columns[id_], direction) for id_, direction in relation.order)
        relation.columns[column.id] = sql
        if relation.order or need.order is Order.KEYS:
            relation.order = [(column.id, ASCENDING)]
        return relation.nested()


def _fed(plan: Fed, need: Need) -> Relation:
    alias = new_alias()
    pairs = zip(plan.columns, plan.positions, strict=True)
    # Arrow has a type for NULL, which DuckDB's functions don't take.
    columns = {
        c.id: typed(f"{alias}.f{n}", c.type) if contains(c.type, t.NullType) else f"{alias}.f{n}" for c, n in pairs
    }
    relation = Relation(f"{plan.feed.token} AS {alias}", columns)
    if need.order and plan.sorted is not Sorted.AS_THEY_COME:
        keys = [_TASK_NUMBER] * (plan.sorted is Sorted.BY_TASK_AND_COLUMN) + [f"{alias}.f{plan.order_position}"]
        relation.order = [(relation.hide(key), ASCENDING) for key in keys]
    elif need.order is Order.KEYS:
        first = "0" if plan.feed.is_copied else _FIRST_ORDINAL
        relation.order = [(relation.hide(f"({first} + row_number() OVER ())"), ASCENDING)]
        return relation.nested()
    return relation


def sql_of(plan: p.Plan, order: Order) -> str:
    with deep_stack():
        return _StageGenerator().select(plan, Need(order))


def shares_of(plan: p.Plan, order: Order, numbers: Sequence[int]) -> list[Share]:
    """The statement of each of some tasks."""
    kernels: Owner = set()
    with owned_by(kernels):
        sql = sql_of(plan, order)
    has_joins = any(len(node.children) > 1 or node.subqueries for node in plan.walk())
    template = codec.dumps(tasks.Template(sql, kernels_in(sql), has_joins))
    feeds = [feed for feed in feeds_of(plan) if feed.token in sql]

    def share(number: int) -> Share:
        parts = {feed.token: feed.share(number) for feed in feeds}
        values = {token: part.value for token, part in parts.items()}
        return Share(tasks.Statement(template, number, values), [b for part in parts.values() for b in part.blocks])

    return [share(number) for number in numbers]


class Stage(Dataset):
    """Each partition is a statement, and reads just the blocks that that needs."""

    def __init__(self, operator: Operator, shares: Sequence[Share]) -> None:
        self._blocks = [share.blocks for share in shares]
        parents = dict.fromkeys(dataset for blocks in self._blocks for dataset, _ in blocks)
        dependencies, splits = [Narrow(parent) for parent in parents], [share.value for share in shares]
        is_columnar = not isinstance(operator, tasks.Open)
        super().__init__(operator, len(shares), dependencies, splits=splits, columnar=is_columnar)
        self._own_dependencies = self.dependencies

    def reads(self, number: int) -> list[Block | Shuffle]:
        if self.dependencies is not self._own_dependencies:  # Its lineage was cut.
            return super().reads(number)
        return list(self._blocks[number])
