"""Moves each part of a filter as far down as it can go, as Spark does.

Besides saving work ahead of Python code, this decides which conditions guard which: the parts that end up in one
filter are evaluated in the order in which they were written, so `x != 0 AND 1 / x > 2` never divides by zero.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model.expressions import Attribute, Expr
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, Subquery
from pyrite.planner.operators.logic import OR, conjunction, conjuncts, filtered
from pyrite.planner.plans import Plan
from pyrite.planner.python.calls import is_equality, runs_python

# A condition is not rewritten in terms of a projection's expressions once it would grow past this many nodes.
_MAX_SIZE = 200


def push_filters(plan: Plan) -> Plan:
    if not any(isinstance(node, p.Filter | p.Join) for node in plan.walk()):
        return plan
    return _Pusher().push(plan, [])


def _is_cheap(expr: Expr) -> bool:
    """Whether it may be computed a second time."""
    for size, part in enumerate(expr.walk()):
        is_costly = isinstance(part, Apply) and part.function.payload is not None
        if part.varies or is_costly or isinstance(part, Subquery) or size > _MAX_SIZE:
            return False
    return True


def _may_be_join_key(condition: Expr, below: Plan) -> bool:
    """Any other condition that runs Python code stays where it is, so that it sees only the rows that reach it."""
    return is_equality(condition) and any(isinstance(node, p.Join) and node.condition is None for node in below.walk())


def _factors(condition: Expr) -> list[Expr]:
    """The conjuncts, where `(a AND b) OR (a AND c)` counts as `a` and `b OR c`: `a` may be a join's key."""
    factors = []
    for part in conjuncts(condition):
        branches = [conjuncts(branch) for branch in conjuncts(part, OR)]
        common = set.intersection(*[{test.key for test in branch} for branch in branches]) if branches[1:] else set()
        if not common:
            factors.append(part)
            continue
        factors += [test for test in branches[0] if test.key in common]
        rests = [[test for test in branch if test.key not in common] for branch in branches]
        if all(rests):
            factors.append(conjunction([conjunction(rest) for rest in rests], OR))
    return factors


def _split(conditions: Sequence[Expr], ids: frozenset[int]) -> tuple[list[Expr], list[Expr]]:
    """Those that read only the columns `ids`, and the rest."""
    inside = [condition for condition in conditions if condition.references <= ids]
    return inside, [condition for condition in conditions if not condition.references <= ids]


class _Pusher:
    def __init__(self) -> None:
        self._shared: dict[int, Plan] = {}

    def start(self, plan: Plan) -> Plan:
        return self.push(plan, [])

    def push(self, plan: Plan, conditions: list[Expr]) -> Plan:
        """`plan`, filtered by the deterministic `conditions`."""
        plan = plan.map_subqueries(self.start)
        match plan:
            case p.Filter() if plan.condition.is_deterministic:
                own = _factors(plan.condition)
                staying = [part for part in own if runs_python(part) and not _may_be_join_key(part, plan.child)]
                return filtered(self.push(plan.child, [c for c in own if c not in staying] + conditions), staying)
            case p.Project() if conditions:
                return self._project(plan, conditions)
            case p.Join() if not plan.bindings:
                return self._join(plan, conditions)
            case p.Union() if all(map(_is_cheap, conditions)):
                inputs = [self.push(child, _in_terms_of(child, plan, conditions)) for child in plan.inputs]
                return p.Union(tuple(inputs), plan.columns)
            case p.Sort():
                return plan.replace(child=self.push(plan.child, conditions))
            case p.Generate() if plan.generator.is_deterministic:
                return self._partly(plan, conditions, plan.child.ids)
            case p.Aggregate() if plan.keys and plan.sets is None:
                return self._partly(plan, conditions, frozenset(key.id for key in plan.keys if type(key) is Attribute))
            case p.Shared():
                if plan.id not in self._shared:
                    self._shared[plan.id] = plan.map_children(self.start)
                return filtered(self._shared[plan.id], conditions)
        return filtered(plan.map_children(self.start), conditions)

    def _partly(self, plan: Plan, conditions: list[Expr], ids: frozenset[int]) -> Plan:
        below, above = _split(conditions, ids)
        return filtered(plan.map_children(lambda child: self.push(child, below)), above)

    def _project(self, plan: p.Project, conditions: list[Expr]) -> Plan:
        if not all(alias.is_deterministic for alias in plan.aliases):
            return filtered(plan.map_children(self.start), conditions)
        values = {alias.id: alias.child for alias in plan.aliases}
        below: list[Expr] = []
        above: list[Expr] = []
        for condition in conditions:
            computed = condition.references & values.keys()
            rewritten = condition.substitute(values) if computed else condition
            if computed and not _is_cheap(rewritten):
                above.append(condition)
            else:
                below.append(rewritten)
        return filtered(plan.replace(child=self.push(plan.child, below)), above)

    def _join(self, join: p.Join, conditions: list[Expr]) -> Plan:
        own = [] if join.condition is None else _factors(join.condition)
        left: list[Expr] = []
        right: list[Expr] = []
        if join.how == "inner":
            own, conditions = [], own + conditions
        # DuckDB makes a join of a subquery, and orders it well only if it sees it beside the other joins.
        staying = [condition for condition in conditions if condition.find(Subquery)]
        conditions = [condition for condition in conditions if condition not in staying]
        if join.how == "inner":
            left, rest = _split(conditions, join.left.ids)
            right, rest = _split(rest, join.right.ids)
            own = [condition for condition in rest if _is_cheap(condition) or is_equality(condition)]
            conditions = [condition for condition in rest if condition not in own]
        elif join.how == "right":
            right, conditions = _split(conditions, join.right.ids)
            left, own = _split(own, join.left.ids)
        elif join.how != "full":
            left, conditions = _split(conditions, join.left.ids)
            right, own = _split(own, join.right.ids)
        sides = self.push(join.left, left), self.push(join.right, right)
        return filtered(p.Join(*sides, join.how, conjunction(own) if own else None), conditions + staying)


def _in_terms_of(child: Plan, union: p.Union, conditions: list[Expr]) -> list[Expr]:
    columns = {ours.id: theirs for ours, theirs in zip(union.columns, child.output, strict=True)}
    return [condition.substitute(columns) for condition in conditions]
