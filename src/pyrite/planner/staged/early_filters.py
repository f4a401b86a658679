"""Conditions that DuckDB would move below a join by itself, but that an exchange would keep above it."""

from __future__ import annotations

from pyrite.model.expressions import Attribute, Expr
from pyrite.planner import plans as p
from pyrite.planner.calls import Subquery
from pyrite.planner.operators.logic import conjuncts, filtered
from pyrite.planner.partitions import input_size


def is_inner_join(plan: p.Plan) -> bool:
    return isinstance(plan, p.Join) and plan.how == "inner" and not plan.bindings and not plan.subqueries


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
