"""How many partitions a plan has, where a user could tell."""

from __future__ import annotations

from pyrite.planner import plans as p
from pyrite.planner.plans import Plan

_BYTES_PER_PARTITION = 128 << 20
# Below this much data, a second task costs more than it saves.
_MIN_BYTES_PER_PARTITION = 256 << 10


def observed_partitions(plan: Plan) -> int | None:
    """The count that the program itself chose or can predict; None where Spark's would depend on the data."""
    while True:
        match plan:
            case p.Scan():
                return plan.source.num_partitions
            case p.Repartition(shuffles=True):
                return plan.count if plan.is_fixed else None
            case p.Repartition():
                below = observed_partitions(plan.child)
                return min(plan.count, below) if below else 1 if plan.count == 1 else None
            case p.Union():
                counts = [observed_partitions(child) for child in plan.inputs]
                return sum(count or 1 for count in counts) if any(counts) else None
            case p.Limit() | p.Aggregate(keys=()) | p.MapBatches(keys=()):
                return 1
            case p.MapBatches(keys=tuple()):
                return None
            case p.Project() | p.Filter() | p.Generate() | p.Positions() | p.MapBatches() | p.Sort(is_global=False):
                plan = plan.child
            case _:
                return None


def python_tasks(node: p.MapBatches, cores: int) -> int | None:
    """How many tasks share a node's work, where that is not simply one for each of its input's partitions.

    Python code may be slow for however few bytes, so all cores are used unless the program chose the partitions.
    """
    if node.keys == ():
        return 1
    if node.keys is None and not (node.is_row_wise and _partitions_are_incidental(node.child)):
        return None
    return 1 if node.child.is_small else max(cores, free_partitions(node.child, cores))


def _partitions_are_incidental(plan: Plan) -> bool:
    """A limit leaves one partition, but not because the program asked for it."""
    while isinstance(plan, p.Project | p.Filter | p.Generate | p.Positions) or _is_row_wise(plan):
        plan = plan.children[0]
    return isinstance(plan, p.Limit) or observed_partitions(plan) is None


def _is_row_wise(plan: Plan) -> bool:
    return isinstance(plan, p.MapBatches) and plan.is_row_wise


def free_partitions(plan: Plan, cores: int) -> int:
    """A count that keeps the cores busy, for a plan whose partitions nobody can observe."""
    if plan.is_small:
        return 1
    sizes = [node.source.size for node in plan.walk() if isinstance(node, p.Scan)]
    if None in sizes:
        return cores
    size = sum(size or 0 for size in sizes)
    return max(1, min(cores, size // _MIN_BYTES_PER_PARTITION), size // _BYTES_PER_PARTITION)
