"""A lateral join whose right side only computes from the left side's row is computed on the left side's rows.

DuckDB would join the rows back by the values that they were made from, which for a long array takes quadratic time.
"""

from __future__ import annotations

from pyrite.model.expressions import TRUE, Attribute, Expr, OuterReference
from pyrite.planner import plans as p
from pyrite.planner.plans import Plan

Chain = list[p.Project | p.Filter | p.Generate]


def generate_in_place(join: Plan) -> Plan:
    """For `LATERAL explode(…)` and its like."""
    chain = chain_of(join)
    if not any(isinstance(node, p.Generate) for node in chain) or any(node.subqueries for node in chain):
        return join
    assert isinstance(join, p.Join)
    plan = on_left_rows(join, chain)
    return join if plan is None else p.Project(tuple(join.output), plan)


def chain_of(join: Plan) -> Chain:
    """The right side of such a join, from its leaf up. Empty for any other node."""
    if not isinstance(join, p.Join) or not join.bindings:
        return []
    chain: Chain = []
    leaf = join.right
    while isinstance(leaf, p.Project | p.Filter | p.Generate):
        chain, leaf = [leaf, *chain], leaf.child
    return chain if isinstance(leaf, p.InlineTable) and leaf.rows == ((),) else []


def on_left_rows(join: p.Join, chain: Chain) -> Plan | None:
    """It may have more columns than the join. None for an outer join that can't be computed so."""
    if join.how != "inner" and not _keeps_every_row(join, chain):
        return None
    values = {binding.id: binding.child for binding in join.bindings}

    def bound(expr: Expr) -> Expr:
        return expr.rewrite(lambda part: values.get(part.id) if isinstance(part, OuterReference) else None)

    plan = join.left
    for node in chain:
        node = node.map_parts(Expr, bound)
        if isinstance(node, p.Project):
            plan = p.Project((*join.left.output, *node.items), plan)
        elif isinstance(node, p.Generate):
            plan = node.replace(child=plan, outer=node.outer or join.how != "inner")
        else:
            plan = node.replace(child=plan)
    return p.Filter(join.condition, plan) if join.condition else plan


def _keeps_every_row(join: p.Join, chain: Chain) -> bool:
    """Whether a left join is the same as an outer generator followed by renames."""
    first, *rest = chain
    renames = all(isinstance(n, p.Project) and all(type(a.child) is Attribute for a in n.aliases) for n in rest)
    is_unconditional = join.condition is None or join.condition.key == TRUE.key
    return join.how == "left" and is_unconditional and renames and not isinstance(first, p.Filter)
