"""Conditions that DuckDB would move below a join by itself, but that an exchange would keep above it."""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model.expressions import Attribute, Expr
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, Subquery
from pyrite.planner.operators.logic import OR, conjunction, conjuncts, filtered
from pyrite.planner.partitions import input_size

_COMPARISONS = ("=", "<", "<=", ">", ">=", "in", "between")


def is_inner_join(plan: p.Plan) -> bool:
    return isinstance(plan, p.Join) and plan.how == "inner" and not plan.bindings and not plan.subqueries


def implied(conditions: Sequence[Expr], ids: frozenset[int]) -> list[Expr]:
    """What some ORs say of these columns alone: `(a = 1 AND x = 2) OR (a = 3 AND x = 4)` has `a = 1 OR a = 3`."""
    found = []
    for condition in conditions:
        branches = [[test for test in conjuncts(each) if _is_plain(test, ids)] for each in conjuncts(condition, OR)]
        if len(branches) > 1 and all(branches):
            found.append(conjunction([conjunction(tests) for tests in branches], OR))
    return found


def _is_plain(test: Expr, ids: frozenset[int]) -> bool:
    """Whether it compares one of the columns with constants, and so can't fail for a row that would not be joined."""
    if not isinstance(test, Apply) or test.function.name not in _COMPARISONS:
        return False
    column, *others = test.args
    return isinstance(column, Attribute) and column.id in ids and all(_is_like(other, column) for other in others)


def _is_like(constant: Expr, column: Attribute) -> bool:
    return constant.is_constant and constant.type == column.type


def with_early_in(plan: p.Filter) -> p.Plan:
    """With each uncorrelated IN on the input of an inner join that it tests, unless that is the largest.

    The largest is better thinned by the joins first.
    """
    child, staying = plan.child, []
    for condition in conjuncts(plan.condition):
        is_in = isinstance(condition, Subquery) and condition.kind == "in" and not condition.bindings
        is_plain = is_in and all(isinstance(value, Attribute) for value in condition.children)
        if is_plain and not plan.is_small and (moved := _below_joins(child, condition, 0)):
            child = moved
        else:
            staying.append(condition)
    if child is plan.child:
        return plan
    return filtered(child, staying)


def _below_joins(plan: p.Plan, condition: Expr, largest_other: int) -> p.Plan | None:
    if isinstance(plan, p.Project) and not plan.aliases:
        moved = _below_joins(plan.child, condition, largest_other)
        return moved and plan.replace(child=moved)
    if not is_inner_join(plan):
        return p.Filter(condition, plan) if (input_size(plan) or 0) < largest_other else None
    for name, side, other in zip(("left", "right"), plan.children, plan.children[::-1], strict=True):
        if condition.references <= side.ids:
            moved = _below_joins(side, condition, max(largest_other, input_size(other) or 0))
            return moved and plan.replace(**{name: moved})
    return None
