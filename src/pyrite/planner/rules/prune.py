"""Drops the columns that nothing reads, so that no Python code runs for them and no cut carries them."""

from __future__ import annotations

from collections.abc import Iterable, Set

from pyrite.model.expressions import Attribute, Expr
from pyrite.planner import plans as p
from pyrite.planner.plans import Plan


def prune_columns(plan: Plan) -> Plan:
    return _Pruner().exactly(plan, list(plan.output))


def _used_by(exprs: Iterable[Expr]) -> set[int]:
    used = set()
    for expr in exprs:
        if type(expr) is Attribute:
            used.add(expr.id)
        else:
            used |= expr.references
    return used


class _Pruner:
    def __init__(self) -> None:
        self._shared: dict[int, Plan] = {}

    def exactly(self, plan: Plan, columns: list[Attribute]) -> Plan:
        """A plan whose output is `columns`, in that order."""
        pruned = self.prune(plan, {column.id for column in columns})
        same = [column.id for column in pruned.output] == [column.id for column in columns]
        return pruned if same else p.Project(tuple(columns), pruned)

    def whole(self, plan: Plan) -> Plan:
        return self.exactly(plan, list(plan.output))

    def prune(self, plan: Plan, needed: Set[int]) -> Plan:
        """A plan whose output has at least the `needed` columns."""
        match plan:
            case p.Scan():
                kept = [n for n, column in enumerate(plan.columns) if column.id in needed]
                return p.Scan(plan.source, [plan.columns[n] for n in kept], tuple(plan.positions[n] for n in kept))
            case p.Project():
                return self._project(plan, needed)
            case p.Union():
                kept = [n for n, column in enumerate(plan.columns) if column.id in needed]
                inputs = [self.exactly(child, [child.output[n] for n in kept]) for child in plan.inputs]
                return p.Union(tuple(inputs), [plan.columns[n] for n in kept])
            case p.Shared():
                if plan.id not in self._shared:
                    self._shared[plan.id] = plan.map_children(self.whole)
                return self._shared[plan.id]
            case p.SetOperation() | p.Recursion() | p.MapBatches():
                return plan.map_children(self.whole)
            case p.CallPython():
                read = _used_by(plan.calls) | needed
                child = self.exactly(plan.child, [column for column in plan.child.output if column.id in read])
                unread = frozenset(call.id for call in plan.calls if call.id not in needed)
                return p.CallPython([column for column in plan.kept if column.id in needed], plan.calls, child, unread)
            case p.Aggregate():
                kept_calls = tuple(call for call in plan.aggregates if call.id in needed)
                plan, needed = plan.replace(aggregates=kept_calls), set()
            case p.Window():
                plan = plan.replace(calls=tuple(call for call in plan.calls if call.id in needed))
                if not plan.calls:
                    return self.prune(plan.child, needed)
            case p.Positions():
                if not any(column.id in needed for column in plan.added):
                    return self.prune(plan.child, needed)
        below = _used_by(plan.expressions) | needed

        def prune_child(child: Plan) -> Plan:
            if isinstance(plan, p.Join | p.Distinct):
                # A leftover column would count in a DISTINCT, or could share its id with one on the other side.
                return self.exactly(child, [column for column in child.output if column.id in below])
            return self.prune(child, below)

        return plan.map_children(prune_child).map_subqueries(self.whole)

    def _project(self, plan: p.Project, needed: Set[int]) -> Plan:
        items = [item for item in plan.items if item.id in needed]
        child = self.prune(plan.child, _used_by(items))
        if all(type(item) is Attribute for item in items):
            return child
        return p.Project(tuple(items), child).map_subqueries(self.whole)
