"""Filters and sorts, which may use columns that their input has dropped, or aggregates that it did not compute."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr, SortOrder
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.analyzer.aggregation import Aggregation, NotGrouped
from pyrite.planner.analyzer.expressions import Resolver
from pyrite.planner.analyzer.extraction import aggregates_in, extract, refuse_special
from pyrite.planner.analyzer.scope import Columns, expose, with_output_of
from pyrite.planner.functions.parameters import is_orderable, mismatch
from pyrite.planner.plans import Aggregate, Distinct, Filter, Plan, Project, RowByRow, Sort

if TYPE_CHECKING:
    from pyrite.planner.analyzer.analyzer import Analyzer


def over_aggregate(aggregation: Aggregation, expr: Expr, known: frozenset[int] = frozenset()) -> Expr:
    try:
        return aggregation.rewrite(expr, known)
    except NotGrouped as error:
        raise AnalysisException(error.args[0], "UNRESOLVED_COLUMN.WITH_SUGGESTION") from None


def resolve_above(resolver: Resolver, exprs: Sequence[Expr], plan: Plan) -> tuple[list[Expr], Plan]:
    """The expressions, and `plan` with whatever more they need in its output."""
    chain = [plan]
    while isinstance(last := chain[-1], RowByRow | Distinct) and not getattr(last, "opaque", False):
        chain.append(last.child)
    # Only a projection drops columns, so only the output below one has more to offer.
    dropped = [Columns(node.child.output, [node.child]) for node in chain[:-1] if isinstance(node, Project)]
    resolver.layers = [*resolver.layers, *dropped]
    if isinstance(last, Aggregate):
        inputs = Columns.layers(last.child)
        resolver.aggregate_layers = [*inputs, *resolver.layers]
        resolver.layers += inputs
    resolved = resolver.resolve_all(exprs)
    if isinstance(last, Aggregate):
        known = frozenset().union(*[node.ids for node in chain])
        if any(any(aggregates_in(expr)) or not expr.references <= known for expr in resolved):
            resolved, plan = _with_aggregates(resolved, chain, known, resolver)
    return resolved, expose(plan, frozenset().union(*[expr.references for expr in resolved]))


def _with_aggregates(
    exprs: list[Expr], chain: list[Plan], known: frozenset[int], resolver: Resolver
) -> tuple[list[Expr], Plan]:
    *between, node = chain
    assert isinstance(node, Aggregate)
    for call in (call for expr in exprs for call in aggregates_in(expr)):
        if not call.references <= node.child.ids:
            raise AnalysisException("An aggregate function can't be inside another.", "NESTED_AGGREGATE_FUNCTION")
    aggregation = Aggregation(node, resolver)
    exprs = [over_aggregate(aggregation, expr, known) for expr in exprs]
    plan: Plan = aggregation.plan()
    for operator in reversed(between):
        plan = operator.replace(child=plan)
    return exprs, plan


def analyze_filter(
    analyzer: Analyzer, condition: Expr, child: Plan, windows: Mapping[str, s.WindowOf] | None = None
) -> Plan:
    """Given `windows`, it is QUALIFY, which may hold window functions."""
    resolver = analyzer.resolver(child)
    resolver.windows = windows or {}
    if isinstance(condition, s.Star):
        resolver.resolve(condition)
    (condition,), plan = resolve_above(resolver, [condition], child)
    condition = resolver.as_condition(condition)
    if windows is None:
        refuse_special(condition, "WHERE", "INVALID_WHERE_CONDITION")
    (condition,), plan = extract([condition], plan)
    return with_output_of(child, Filter(condition, plan))


def analyze_sort(analyzer: Analyzer, query: q.OrderBy) -> Plan:
    child = analyzer.plan(query.child)
    resolver = analyzer.resolver(child)
    if isinstance(query.child, q.Select):
        resolver.windows = query.child.windows or {}
    written = [order.replace(child=key) for order in query.orders for key in _sort_keys(order.child, child, resolver)]
    keys, plan = resolve_above(resolver, written, child)
    keys, plan = extract(keys, plan)
    orders = []
    for key in keys:
        assert isinstance(key, SortOrder)
        refuse_special(key, "ORDER BY")
        if not is_orderable(key.type):
            raise mismatch("INVALID_ORDERING_TYPE", f"Rows can't be sorted by a {t.sql_name(key.type)}.")
        orders.append(key)
    return with_output_of(child, Sort(tuple(orders), plan, query.is_global))


def _sort_keys(key: Expr, child: Plan, resolver: Resolver) -> Sequence[Expr]:
    if isinstance(key, s.Ordinal):
        if not 1 <= key.position <= len(child.output):
            message = f"ORDER BY {key.position} is outside the select list, which has {len(child.output)} items."
            raise AnalysisException(message, "ORDER_BY_POS_OUT_OF_RANGE")
        return [child.output[key.position - 1]]
    if isinstance(key, s.Name) and ".".join(key.path).upper() == "ALL" and resolver.find(key) is None:
        return child.output
    return resolver.expand(key) if isinstance(key, s.Star) else [key]
