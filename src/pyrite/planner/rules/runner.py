"""Runs the rules, in order."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyrite.model.settings import Setting, boolean
from pyrite.planner.computations import chain_computations, share_computations
from pyrite.planner.plans import Plan
from pyrite.planner.rules.ctes import inline_single_uses
from pyrite.planner.rules.lateral import generate_in_place
from pyrite.planner.rules.moment import fix_moment
from pyrite.planner.rules.partitions import prune_partitions
from pyrite.planner.rules.pivots import pivot_in_two_steps
from pyrite.planner.rules.prune import prune_columns
from pyrite.planner.rules.pushdown import push_filters
from pyrite.planner.rules.python import extract_python
from pyrite.planner.rules.simplify import SIMPLIFICATIONS, Rule, use_ungrouped_forms
from pyrite.planner.rules.sources import filter_sources, limit_sources
from pyrite.planner.rules.traversal import bottom_up

OPTIMIZER = Setting("spark.pyrite.sql.optimizer.enabled", "true", boolean)

_MAX_ROUNDS = 20
_NODE_RULES: list[Rule] = [
    *SIMPLIFICATIONS,
    prune_partitions,
    filter_sources,
    limit_sources,
    chain_computations,
    share_computations,
    pivot_in_two_steps,
    use_ungrouped_forms,
]
_PASSES: list[Callable[[Plan], Plan]] = [inline_single_uses, prune_columns, push_filters]


def optimize(plan: Plan, user_rules: Sequence[Rule] = (), enabled: bool = True) -> Plan:
    plan = fix_moment(_to_fixed_point(plan, user_rules))
    if enabled:
        plan = bottom_up(plan, [generate_in_place])
        for whole_plan_pass in _PASSES:
            plan = whole_plan_pass(plan)
        plan = bottom_up(plan, _NODE_RULES)
    return extract_python(plan)


def _to_fixed_point(plan: Plan, rules: Sequence[Rule]) -> Plan:
    for _ in range(_MAX_ROUNDS if rules else 0):
        before, plan = plan, bottom_up(plan, rules)
        if plan is before:
            break
    return plan
