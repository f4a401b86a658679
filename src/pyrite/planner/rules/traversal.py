"""Ways to apply a rewrite to a whole plan, subqueries included. A node that occurs twice is rewritten once."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyrite.planner.plans import Plan


def bottom_up(plan: Plan, rules: Sequence[Callable[[Plan], Plan]]) -> Plan:
    done: dict[Plan, Plan] = {}

    def visit(node: Plan) -> Plan:
        if node not in done:
            result = node.map_children(visit).map_subqueries(visit)
            for rule in rules:
                result = rule(result)
            done[node] = result
        return done[node]

    return visit(plan)


def replace_outermost(plan: Plan, replacement: Callable[[Plan], Plan | None]) -> Plan:
    done: dict[Plan, Plan] = {}

    def visit(node: Plan) -> Plan:
        if node not in done:
            done[node] = replacement(node) or node.map_children(visit).map_subqueries(visit)
        return done[node]

    return visit(plan)
