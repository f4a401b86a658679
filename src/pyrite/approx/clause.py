"""`ERROR WITHIN` and `WITHIN … SECONDS` in a plan: the node, its error columns, and the rule that replaces it."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING

from pyrite.approx.answering import answer
from pyrite.approx.bounds import Bound, NoEstimate
from pyrite.approx.outputs import with_errors
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Alias, Attribute
from pyrite.model.tree import node
from pyrite.planner import plans as p
from pyrite.sql import extensions

if TYPE_CHECKING:
    from pyrite.planner.analyzer import Analyzer
    from pyrite.sql.session import SparkSession


@node
class Bounded(p.Clause):
    """The child's columns, perhaps estimated, and then the half-width of each one that is an aggregate."""

    bound: Bound
    measured: tuple[int, ...]
    """The positions of the child's columns that `errors` are for."""
    errors: list[Attribute]
    child: p.Plan

    def derive_output(self) -> Sequence[Attribute]:
        return [*self.child.output, *self.errors]


def analyze(analyzer: Analyzer, child: p.Plan, confidence: float = 0.95, **limit: float) -> p.Plan:
    """`limit` is the `error` or the `seconds`."""
    bound = _checked(confidence, limit)
    aggregated = _aggregated(child, {})
    measured = tuple(n for n, column in enumerate(child.output) if column.id in aggregated)
    errors = [Attribute.new(t.StructField(f"{child.output[n].name}_error", t.DOUBLE, False)) for n in measured]
    if child.is_streaming:
        from pyrite.approx.streams import with_reservoirs

        return with_reservoirs(child, bound, measured, errors)
    return Bounded(bound, measured, errors, child)


def _checked(confidence: float, limit: dict[str, float]) -> Bound:
    ((name, value),) = limit.items()
    if not isinstance(confidence, Real) or not 0.5 <= confidence <= 1:
        problem = f"The confidence must be from 0.5 to 1 (50% to 100%), not {confidence!r}."
    elif name == "error" and not (isinstance(value, Real) and 0 <= value < 1):
        problem = f"The error must be at least 0 and below 1 (100%), not {value!r}."
    elif name == "seconds" and not (isinstance(value, Real) and value > 0):
        problem = f"The time must be more than 0 seconds, not {value!r}."
    else:
        return Bound(float(confidence), **{name: float(value)})
    raise AnalysisException(problem, "INVALID_APPROXIMATION_BOUND")


def _aggregated(plan: p.Plan, known: dict[p.Plan, frozenset[int]]) -> frozenset[int]:
    """The ids of the columns that are aggregates, or are computed from them."""
    if plan in known:
        return known[plan]
    if isinstance(plan, p.Aggregate):
        found = {alias.id for alias in plan.aggregates}
    elif isinstance(plan, p.Union | p.SetOperation):
        inputs = [(child.output, _aggregated(child, known)) for child in plan.children]
        found = {c.id for n, c in enumerate(plan.columns) if any(output[n].id in ids for output, ids in inputs)}
    elif isinstance(plan, Bounded):
        found = set()  # Its aggregates have their errors already.
    else:
        found = {id_ for child in plan.children for id_ in _aggregated(child, known)}
        found |= {each.id for each in plan.expressions if isinstance(each, Alias) and each.references & found}
    known[plan] = frozenset(found) & plan.ids
    return known[plan]


def approximate(session: SparkSession, plan: p.Plan) -> p.Plan:
    """The rule. A bounded query becomes its estimates, or else the exact query with errors of zero."""
    if not isinstance(plan, Bounded):
        return plan
    try:
        rows, errors, report = answer(session, plan.child, plan.bound)
    except NoEstimate as reason:
        rows, errors, report = plan.child, {}, f"Exact: {reason}."
    extensions.note("Approximation", f"{plan.bound}\n{report}")
    return with_errors(rows, plan.child.output, plan.measured, plan.errors, errors)


extensions.add_shared_rule(approximate)
