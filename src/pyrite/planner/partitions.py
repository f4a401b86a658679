"""How many partitions a plan has: where a user could tell, and where the planner may choose."""

from __future__ import annotations

from pyrite.planner import plans as p
from pyrite.planner.plans import Plan

BYTES_PER_PARTITION = 128 << 20
# Below this much data, a second task costs more than it saves.
MIN_BYTES_PER_PARTITION = 256 << 10
_FEW_ROWS = 50_000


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


def _down_to_shuffle(plan: Plan) -> list[Plan]:
    """The plan, and its inputs for as long as each takes its partitions from the next."""
    chain = [plan]
    while True:
        match chain[-1]:
            case p.Project() | p.Filter() | p.Generate() | p.Positions() | p.Sort(is_global=False):
                chain.append(chain[-1].children[0])
            case p.MapBatches(keys=None) | p.Repartition(shuffles=False):
                chain.append(chain[-1].children[0])
            case _:
                return chain


def has_free_keys(plan: Plan) -> bool:
    """Whether its partitions are those of a `repartition` that names keys but no count."""
    shuffle = _down_to_shuffle(plan)[-1]
    return isinstance(shuffle, p.Repartition) and not shuffle.is_fixed and bool(shuffle.expressions)


def with_keys_together(plan: Plan, cores: int) -> Plan:
    """After `repartition(keys)` the count is free, but code that sees whole partitions relies on the keys."""
    *above, shuffle = _down_to_shuffle(plan)
    if not isinstance(shuffle, p.Repartition) or shuffle.is_fixed:
        return plan
    plan = p.Repartition(free_partitions(shuffle, cores), None, (), False, shuffle.replace(is_fixed=True))
    for node in reversed(above):
        plan = node.replace(child=plan)
    return plan


def python_tasks(node: p.MapBatches, cores: int) -> int | None:
    """How many tasks share a node's work, where that is not simply one for each of its input's partitions.

    Python code may be slow for however few bytes, so all cores are used unless the program chose the partitions.
    """
    if node.keys == ():
        return 1
    if node.keys is None and not (node.is_row_wise and _partitions_are_incidental(node.child)):
        return None
    return 1 if node.child.is_small else free_partitions(node.child, cores, least=cores)


def _partitions_are_incidental(plan: Plan) -> bool:
    """A limit leaves one partition, but not because the program asked for it."""
    *above, last = _down_to_shuffle(plan)
    is_after_limit = isinstance(last, p.Limit) and not any(isinstance(node, p.Repartition) for node in above)
    return is_after_limit or observed_partitions(plan) is None


def input_size(plan: Plan) -> int | None:
    """Roughly how many bytes its sources have, if all of them know."""
    sizes = [node.source.size for node in plan.walk() if isinstance(node, p.Scan)]
    return None if None in sizes else sum(filter(None, sizes))


def free_partitions(plan: Plan, cores: int, least: int = 1) -> int:
    """A count that keeps the cores busy, for a plan whose partitions nobody can predict. `coalesce` bounds it."""
    if plan.is_small:
        return 1
    size = input_size(plan)
    count = cores if size is None else max(least, min(cores, size // MIN_BYTES_PER_PARTITION))
    bounds = [node.count for node in _down_to_shuffle(plan) if isinstance(node, p.Repartition)]
    return min([max(count, (size or 0) // BYTES_PER_PARTITION), *bounds])


def has_few_rows(plan: Plan) -> bool:
    """A guess, for choosing between two ways to fetch them."""
    while isinstance(plan, p.Project | p.Filter | p.Sort | p.Clause):
        plan = plan.child
    if isinstance(plan, p.Limit) and plan.count is not None:
        return plan.count <= _FEW_ROWS or plan.is_small
    return plan.is_small or isinstance(plan, p.Aggregate | p.Distinct)
