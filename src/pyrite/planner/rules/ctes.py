"""A common table expression that is used once is only a subquery."""

from __future__ import annotations

from collections import Counter

from pyrite.planner.plans import Plan, Shared
from pyrite.planner.rules.traversal import bottom_up


def inline_single_uses(plan: Plan) -> Plan:
    uses = Counter(child.id for node in plan.walk() for child in node.children if isinstance(child, Shared))
    if 1 not in uses.values():
        return plan
    return bottom_up(plan, [lambda node: node.child if isinstance(node, Shared) and uses[node.id] == 1 else node])
