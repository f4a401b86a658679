"""Small rewrites of one node."""

from __future__ import annotations

from pyrite.planner.plans import Limit, Plan, Union


def flatten_unions(plan: Plan) -> Plan:
    """A union that was built in a loop becomes one node, and so one flat UNION ALL."""
    if not isinstance(plan, Union) or not any(isinstance(child, Union) for child in plan.inputs):
        return plan
    inputs = [part for child in plan.inputs for part in (child.inputs if isinstance(child, Union) else [child])]
    return Union(tuple(inputs), plan.columns)


def merge_limits(plan: Plan) -> Plan:
    match plan:
        case Limit(int(outer), 0, Limit(inner, offset, child)):
            return Limit(outer if inner is None else min(outer, inner), offset, child)
    return plan
