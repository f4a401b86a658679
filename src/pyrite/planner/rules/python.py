"""Moves calls of users' functions out of the SQL, into `MapBatches` nodes. No plan with one can run without this."""

from __future__ import annotations

from collections.abc import Callable

from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.model.expressions import Attribute, Expr
from pyrite.planner import plans as p
from pyrite.planner.operators.logic import conjunction, conjuncts
from pyrite.planner.plans import Plan
from pyrite.planner.python.calls import Inputs, invocation, is_equality, is_python, runs_python
from pyrite.planner.rules import lateral, python_groups
from pyrite.planner.rules.prune import prune_columns
from pyrite.planner.rules.python_limits import stop_early
from pyrite.planner.rules.python_rows import Trips, as_map_batches
from pyrite.planner.rules.traversal import bottom_up, replace_outermost

COMPILERS: list[Callable[[Plan], Plan]] = []
"""Passes that turn the calls of `CallPython` nodes into SQL where they can. The layer above registers its own."""


def extract_python(plan: Plan) -> Plan:
    if not any(map(_has_python, plan.walk())):
        return plan
    # A lateral join is undone before its right side is cut off from it.
    plan = bottom_up(plan, [_without_lateral_join])
    plan = bottom_up(replace_outermost(plan, _projections), [_extract])
    plan = prune_columns(plan)
    for compile_calls in COMPILERS:
        plan = compile_calls(plan)
    return bottom_up(prune_columns(plan), [as_map_batches, stop_early])


def _has_python(node: Plan) -> bool:
    exprs = (expr for expr in node.expressions if type(expr) is not Attribute)
    return isinstance(node, p.MapBatches) or any(is_python(part) for expr in exprs for part in expr.walk())


def _projections(top: Plan) -> Plan | None:
    """The calls of a chain of projections, such as `withColumn` builds, share their trips."""
    if not isinstance(top, p.Project) or not any(map(runs_python, top.aliases)):
        return None
    chain = [top]
    while isinstance(below := chain[-1].child, p.Project):
        chain.append(below)
    trips = Trips(replace_outermost(below, _projections))
    for project in reversed(chain):
        trips.add_projection(project.aliases)
    return p.Project(tuple(top.output), trips.plan())


def _extract(node: Plan) -> Plan:
    if not isinstance(node, p.CallPython) and any(map(runs_python, node.expressions)):
        if isinstance(node, p.Filter):
            return _filtered(node.child, conjuncts(node.condition))
        if isinstance(node, p.Join):
            return _join(node)
        if len(node.children) != 1:
            raise not_implemented(f"a Python function in {type(node).__name__}")
        trips = Trips(node.children[0])
        rewritten = node.map_parts(Expr, trips.extract)
        return _like(node, _extract(rewritten.replace(child=trips.plan())))
    match node:
        case p.Aggregate():
            return python_groups.aggregate(node)
        case p.Window():
            return python_groups.window(node)
        case p.Generate() if is_python(node.generator):
            return _table_function(node)
    return node


def _like(original: Plan, plan: Plan) -> Plan:
    """`plan`, without the columns that were added on the way."""
    is_same = [column.id for column in plan.output] == [column.id for column in original.output]
    return plan if is_same else p.Project(tuple(original.output), plan)


def _filtered(child: Plan, conditions: list[Expr]) -> Plan:
    """As in Spark, the conditions that need no Python come first, unless that could change what is drawn."""
    if all(condition.is_deterministic or runs_python(condition) for condition in conditions):
        conditions = sorted(conditions, key=runs_python)
    plan = child
    for condition in conditions:
        if runs_python(condition):
            trips = Trips(plan)
            condition = trips.extract(condition)
            plan = p.Filter(condition, trips.plan())
        elif isinstance(plan, p.Filter):
            plan = p.Filter(conjunction([plan.condition, condition]), plan.child)
        else:
            plan = p.Filter(condition, plan)
    return _like(child, plan)


def _join(join: p.Join) -> Plan:
    """What reads one side is computed on that side. An inner join leaves the rest to a filter."""
    sides = Trips(join.left), Trips(join.right)

    def on_its_side(expr: Expr) -> Expr | None:
        if not runs_python(expr):
            return expr
        fitting = (trips for trips, side in zip(sides, join.children, strict=True) if expr.references <= side.ids)
        return trips.extract(expr) if (trips := next(fitting, None)) else None

    own, above = [], []
    for condition in conjuncts(join.condition) if join.condition else []:
        if join.how == "inner" and runs_python(condition) and not _equates_sides(condition, join):
            above.append(condition)
        elif runs_python(condition := condition.rewrite(on_its_side)):
            message = f"A Python function that reads both sides can be the condition of an inner join, not {join.how}."
            raise AnalysisException(message, "UNSUPPORTED_FEATURE.PYTHON_UDF_IN_ON_CLAUSE")
        else:
            own.append(condition)
    bindings = tuple(map(sides[0].extract, join.bindings))
    plan = p.Join(sides[0].plan(), sides[1].plan(), join.how, conjunction(own) if own else None, bindings)
    return _like(join, _filtered(plan, above))


def _equates_sides(condition: Expr, join: p.Join) -> bool:
    if not is_equality(condition):
        return False
    a, b = (operand.references for operand in condition.children)
    return (a <= join.left.ids and b <= join.right.ids) or (b <= join.left.ids and a <= join.right.ids)


def _without_lateral_join(join: Plan) -> Plan:
    chain = lateral.chain_of(join)
    if not isinstance(join, p.Join) or not any(map(_has_python, chain)):
        return join
    if (plan := lateral.on_left_rows(join, chain)) is None:
        raise not_implemented("a LEFT lateral join that filters or computes from a Python function's rows")
    return _like(join, plan)


def _table_function(node: p.Generate) -> Plan:
    from pyrite.planner.python.tables import CallTableFunction

    assert is_python(node.generator)
    inputs = Inputs()
    kept = inputs.add(node.child.output)
    call = invocation(node.generator, inputs.add(node.generator.args))
    operator = CallTableFunction(call, kept, node.outer, kept_types=[column.type for column in node.child.output])
    return p.MapBatches(operator, list(node.output), inputs.over(node.child), node.generator.name)
