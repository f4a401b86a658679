"""Small rewrites of one node."""

from __future__ import annotations

from collections.abc import Callable

from pyrite.model.expressions import OuterReference
from pyrite.planner.calls import Apply
from pyrite.planner.plans import Aggregate, Limit, Plan, Union

Rule = Callable[[Plan], Plan]
"""Rewrites one node. It returns the same object where it does not apply."""

SIMPLIFICATIONS: list[Rule] = []


def simplification(rule: Rule) -> Rule:
    """Has it run on each node, inputs first. They run in the order in which they stand here."""
    SIMPLIFICATIONS.append(rule)
    return rule


@simplification
def flatten_unions(plan: Plan) -> Plan:
    """A union that was built in a loop becomes one node, and so one flat UNION ALL."""
    if not isinstance(plan, Union) or not any(isinstance(child, Union) for child in plan.inputs):
        return plan
    inputs = [part for child in plan.inputs for part in (child.inputs if isinstance(child, Union) else [child])]
    return Union(tuple(inputs), plan.columns)


@simplification
def merge_limits(plan: Plan) -> Plan:
    match plan:
        case Limit(int(outer), 0, Limit(inner, offset, child)):
            return Limit(outer if inner is None else min(outer, inner), offset, child)
    return plan


def use_ungrouped_forms(plan: Plan) -> Plan:
    if not isinstance(plan, Aggregate) or plan.keys:
        return plan
    faster = {
        alias.id: alias.replace(child=call.function.ungrouped(call))
        for alias in plan.aggregates
        if isinstance(call := alias.child, Apply) and call.function.ungrouped and call.filter is None
    }
    # DuckDB groups a correlated subquery by the outer rows.
    if not faster or any(expr.find(OuterReference) for node in plan.walk() for expr in node.expressions):
        return plan
    return plan.replace(aggregates=tuple(faster.get(alias.id, alias) for alias in plan.aggregates))
