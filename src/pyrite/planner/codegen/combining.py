"""Operators with several inputs: joins, set operations and recursion."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from pyrite.model.expressions import Expr, OuterReference
from pyrite.model.tree import new_id
from pyrite.native.sql import fail
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, Cast, Subquery
from pyrite.planner.codegen.relation import ASCENDING, Need, Order, Relation, guarded, new_alias
from pyrite.planner.operators.logic import conjuncts, filtered, implied
from pyrite.planner.partitions import observed_partitions

if TYPE_CHECKING:
    from pyrite.planner.codegen.generator import Generator

_COMPARING = ("=", "<=>", "<", "<=", ">", ">=", "between", "not", "and", "or", "isnull", "isnotnull")


def _left_key(condition: Expr, join: p.Join) -> Expr | None:
    """If the condition equates the two sides, its left side's expression."""
    if not isinstance(condition, Apply) or condition.function.name not in ("=", "<=>"):
        return None
    for ours, theirs in (condition.args, condition.args[::-1]):
        if ours.references and ours.references <= join.left.ids and theirs.references <= join.right.ids:
            return ours if theirs.references else None
    return None


def join(generator: Generator, plan: p.Join, need: Need) -> Relation:
    sides = Need(Order.KEYS if need.order and plan.is_small else Order.NONE)
    left = generator.relation(plan.left, sides).as_table()
    if plan.bindings:
        right = generator.correlated(plan.bindings, generator.lowerer(left)).relation(plan.right, sides).nested()
        right_source = f"LATERAL {right.source}"
    else:
        right = generator.relation(plan.right, sides).as_table()
        right_source = f"({right.source})" if right.is_join else right.source
    relation = Relation("", left.columns | right.columns)
    relation.is_join = True
    lowerer = generator.lowerer(relation)
    parts = [] if plan.condition is None else conjuncts(plan.condition)
    keys = {part: key for part in parts if (key := _left_key(part, plan))}
    conditions = [lowerer.lower(part) for part in keys]
    if plan.how == "inner":
        # DuckDB finds these by itself only in a WHERE.
        conditions += [lowerer.lower(test) for side in plan.children for test in implied(parts, side.ids)]
    conditions += guarded([lowerer.lower(part) for part in parts if part not in keys])
    if plan.how == "inner" and not conditions:
        relation.source = f"{left.source} CROSS JOIN {right_source}"
    else:
        relation.source = (
            f"{left.source} {plan.how.upper()} JOIN {right_source} ON {' AND '.join(conditions) or 'true'}"
        )
    if sides.order:
        relation.order = _usual_order(plan, keys, relation, left, right, generator)
    relation.keep(column.id for column in plan.output)
    return relation


class SemiJoin(NamedTuple):
    """A test with EXISTS, as a join, which stops at a row's first match.

    Unless only equalities tie the subquery to the row, DuckDB's own plan finds every match.
    """

    how: str
    test: Subquery
    rows: p.Plan
    ties: list[Expr]
    """The conditions that read the outer row."""

    @classmethod
    def of(cls, condition: Expr) -> SemiJoin | None:
        is_negated = isinstance(condition, Apply) and condition.function.name == "not"
        test = condition.children[0] if is_negated else condition
        if not isinstance(test, Subquery) or test.kind != "exists":
            return None
        inner = test.plan
        while isinstance(inner, p.Project):
            inner = inner.child
        if not isinstance(inner, p.Filter) or inner.subqueries or not inner.condition.is_deterministic:
            return None
        parts = conjuncts(inner.condition)
        ties = [part for part in parts if part.find(OuterReference)]
        is_tied_below = any(expr.find(OuterReference) for node in inner.child.walk() for expr in node.expressions)
        has_only_keys = all(isinstance(tie, Apply) and tie.function.name == "=" for tie in ties)
        if is_tied_below or has_only_keys or not all(map(_only_compares, [*ties, *test.bindings])):
            return None
        rows = filtered(inner.child, [part for part in parts if part not in ties])
        return cls("ANTI" if is_negated else "SEMI", test, rows, ties)

    def applied(self, generator: Generator, relation: Relation) -> Relation:
        left, right = relation.as_table(), generator.relation(self.rows, Need()).nested()
        lowerer = generator.correlated(self.test.bindings, generator.lowerer(left)).lowerer(right)
        left.source += f" {self.how} JOIN {right.source} ON {' AND '.join(map(lowerer.lower, self.ties))}"
        left.is_join = True
        return left


def _only_compares(expr: Expr) -> bool:
    """Then it can't raise, and so needs no guard."""
    return all(
        part.function.name in _COMPARING if isinstance(part, Apply) else not isinstance(part, Cast | Subquery)
        for part in expr.walk()
    )


def _usual_order(
    plan: p.Join, keys: dict[Expr, Expr], relation: Relation, left: Relation, right: Relation, generator: Generator
) -> list[tuple[int, str]]:
    """The order in which Spark gives a few rows: by key, and then as they stood."""
    lowerer = generator.lowerer(relation)
    order = []
    for condition, ours in keys.items():
        theirs = next(arg for arg in condition.children if arg is not ours)
        a, b = lowerer.lower(ours), lowerer.lower(theirs)
        order.append((relation.hide({"right": b, "full": f"coalesce({a}, {b})"}.get(plan.how, a)), ASCENDING))
    if plan.how in ("semi", "anti"):
        return order + left.order
    first, second = (right, left) if plan.how == "right" else (left, right)
    return (
        order
        + [(id_, way.replace("FIRST", "LAST") if plan.how == "full" else way) for id_, way in first.order]
        + second.order
    )


def _branch(relation: Relation, plan: p.Plan, names: list[int], hidden: list[str], ordered: bool = False) -> str:
    values = [relation.columns[column.id] for column in plan.output] + hidden
    items = [f"{sql} AS c{name}" for sql, name in zip(values, names, strict=True)]
    return f"({relation.select(items, relation.order_by() if ordered else '')})"


def union(generator: Generator, plan: p.Union, need: Need) -> Relation:
    order_ids = [new_id(), new_id()] if need.order is Order.KEYS else []
    partition_ids = [new_id()] if need.partition else []
    names = [column.id for column in plan.columns] + order_ids + partition_ids
    branches = []
    first_partition = 0
    for position, child in enumerate(plan.inputs):
        relation = generator.relation(child, need)
        relation = generator.numbered(relation) if order_ids else relation.with_plain(relation.hidden_ids)
        hidden = [str(position), relation.columns[relation.order[0][0]]] if order_ids else []
        if need.partition:
            hidden.append(f"{relation.partition_sql} + {first_partition}")
            first_partition += observed_partitions(child) or 1
        branches.append(_branch(relation, child, names, hidden, ordered=need.order is Order.STREAM))
    relation = Relation.reading(f"({' UNION ALL '.join(branches)})", names)
    relation.order = [(id_, ASCENDING) for id_ in order_ids]
    relation.partition = next(iter(partition_ids), None)
    return relation


def set_operation(generator: Generator, plan: p.SetOperation, need: Need) -> Relation:
    names = [column.id for column in plan.columns]
    left, right = [_branch(generator.relation(child, Need()), child, names, []) for child in plan.children]
    relation = Relation.reading(f"({left} {plan.operator} {right})", names)
    if need.order and plan.is_small:
        relation.order = [(relation.hide(relation.columns[name]), ASCENDING) for name in names]
    return relation


def recursion(generator: Generator, plan: p.Recursion, need: Need) -> Relation:
    """Each row carries its level, which is checked against the limit."""
    name = f"r{plan.id}"
    fields = [f"f{n}" for n in range(len(plan.columns))]
    anchor, step = generator.relation(plan.anchor, Need()), generator.relation(plan.step, Need())
    too_deep = fail("RECURSION_LEVEL_LIMIT_EXCEEDED", f"'A recursive query went past {plan.max_levels} levels.'")
    reached = f"(SELECT max(level) FROM {name})"
    level = f"CASE WHEN {reached} >= {plan.max_levels} THEN {too_deep} ELSE {reached} + 1 END"
    first = anchor.select([*[anchor.columns[column.id] for column in plan.anchor.output], "0"])
    further = step.select([*[step.columns[column.id] for column in plan.step.output], level])
    alias = new_alias()
    definition = f"WITH RECURSIVE {name}({', '.join([*fields, 'level'])}) AS (({first}) UNION ALL ({further}))"
    columns = {column.id: f"{alias}.{field}" for column, field in zip(plan.columns, fields, strict=True)}
    relation = Relation(f"({definition} SELECT * FROM {name}) AS {alias}", columns)
    if need.order is Order.KEYS:
        relation.order = [(relation.hide(f"{alias}.level"), ASCENDING)]
    return relation


def previous_level(plan: p.PreviousLevel) -> Relation:
    alias = new_alias()
    return Relation(f"r{plan.id} AS {alias}", {column.id: f"{alias}.f{n}" for n, column in enumerate(plan.columns)})
