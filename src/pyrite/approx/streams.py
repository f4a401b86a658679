"""Bounded aggregates of a stream: a reservoir for each window and group, in place of all its values.

A stream sees every row once, and can't go back to run exactly. Counts, sums, means and variances have exact states
that are smaller than any reservoir, so they keep those. It is the quantiles whose states grow with their input.

A reservoir is the state of an aggregate, so the stream's own operator windows, evicts and saves it. It is one list:
each value, and after it its weight.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.approx.bounds import Bound
from pyrite.approx.outputs import carried, with_errors
from pyrite.approx.quantiles import Quantile, estimate_quantile
from pyrite.approx.ranges import as_number
from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.model.estimates import normal_score
from pyrite.model.expressions import Alias, Attribute, Expr, Named
from pyrite.native.kernels import arrow_kernel
from pyrite.native.sql import each, let
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply
from pyrite.planner.functions.registry import Kind, Part, fill
from pyrite.planner.groups import internal_call, scalar_call

_NAME = "reservoir_v1"
"""A checkpoint records it, so it must change if the state's form does."""
_STATE = t.ArrayType(t.DOUBLE)
_MOST_UNTHINNED = 2048
_WIDTH = "coalesce({0}[2], 0)"
# A long integer may have lost digits on its way to a double.
_LONG_WIDTH = f"{_WIDTH} + CASE WHEN abs({{0}}[1]) > {2**53} THEN abs({{0}}[1]) / {2**52} ELSE 0 END"
# A reservoir is thinned only as far as leaves this share of the allowed error, since later rows may widen it.
_ERROR_SPENT = 0.75
# The number of groups is not known beforehand. The intervals of so many values hold all at once.
_INTERVALS = 100


class _Target(NamedTuple):
    share: float
    score: float
    error: float


def with_reservoirs(query: p.Plan, bound: Bound, measured: Sequence[int], errors: Sequence[Attribute]) -> p.Plan:
    if bound.error is None:
        raise not_implemented("a time bound on a stream (its trigger sets the pace; bound the error instead)")
    above: list[p.Plan] = []
    aggregate = query
    while isinstance(aggregate, p.Project | p.Filter | p.Sort):
        above.insert(0, aggregate)
        aggregate = aggregate.child
    if bound.is_exact or not isinstance(aggregate, p.Aggregate):
        return with_errors(query, query.output, measured, errors, {})

    sources = _only_shown(aggregate, above)
    calls: list[Alias] = []
    items: list[Named] = list(aggregate.output[: len(aggregate.output) - len(aggregate.aggregates)])
    widths: dict[int, Alias] = {}
    for alias in aggregate.aggregates:
        call = alias.child
        quantile = Quantile.of(call) if isinstance(call, Apply) and alias.id in sources.values() else None
        if quantile is None or isinstance(alias.type, t.DecimalType):
            calls.append(alias)
            items.append(alias.attribute)
            continue
        assert isinstance(call, Apply)
        calls.append(Alias.new(_reservoir(call, quantile, bound), "reservoir"))
        items.append(alias.replace(child=scalar_call("{0}[1]", alias.type, calls[-1].attribute)))
        width = scalar_call(_LONG_WIDTH if alias.type == t.LONG else _WIDTH, t.DOUBLE, calls[-1].attribute)
        widths[alias.id] = Alias.new(width.replace(nullable=False), "error")
    estimates = p.Project((*items, *widths.values()), aggregate.replace(aggregates=tuple(calls)))
    rows = carried(above, estimates, [width.attribute for width in widths.values()])
    found = {id_: widths[source].attribute for id_, source in sources.items() if source in widths}
    return with_errors(rows, query.output, measured, errors, found)


def _only_shown(aggregate: p.Aggregate, above: Sequence[p.Plan]) -> dict[int, int]:
    """For the aggregates that are renamed at most, and that nothing is computed from or decided by: their ids, by
    those of the columns that show them."""
    sources = {alias.id: alias.id for alias in aggregate.aggregates}
    used: set[int] = set()
    for node in above:
        for expr in () if isinstance(node, p.Sort) else node.expressions:
            if isinstance(expr, Alias) and isinstance(expr.child, Attribute) and expr.child.id in sources:
                sources[expr.id] = sources[expr.child.id]
            elif not isinstance(expr, Attribute):
                used |= {sources[id_] for id_ in expr.references if id_ in sources}
    return {id_: source for id_, source in sources.items() if source not in used}


def _reservoir(call: Apply, quantile: Quantile, bound: Bound) -> Expr:
    """An aggregate that gives a list of the estimate and its error."""
    target = _Target(quantile.share, normal_score(bound.confidence, _INTERVALS), (bound.error or 0) * _ERROR_SPENT)

    def kernel(function: Callable[[_Target, np.ndarray], np.ndarray], state: str) -> str:
        return arrow_kernel(_for_each, _STATE, (state, _STATE), constants=(function, target))

    def finish(_: Apply, state: str) -> str:
        """A group that has all its values gets the function's own result."""
        own = let(partial(fill, call.function.duckdb or "{0}", call), f"({state})[1:-:2]")
        whole = f"[CAST({own} AS DOUBLE), 0]"
        return f"CASE WHEN list_max(({state})[2:-:2]) > 1 THEN {kernel(_finished, state)} ELSE {whole} END"

    # Only a group with enough rows to be thinned goes through Python.
    values, states = "list({0}) FILTER (WHERE {0} IS NOT NULL)", "flatten(list({0}))"
    weighted = f"flatten({each(values, '[{}, 1]'.format)})"
    fresh = f"CASE WHEN count({{0}}) > {_MOST_UNTHINNED} THEN {kernel(_filled, values)} ELSE {weighted} END"
    merge = f"CASE WHEN sum(len({{0}})) > {2 * _MOST_UNTHINNED} THEN {kernel(_merged, states)} ELSE {states} END"
    part = Part("", fresh, merge=merge)
    value = as_number(quantile.value)
    if call.filter:
        value = scalar_call("CASE WHEN {0} THEN {1} END", t.DOUBLE, call.filter, value)
    return internal_call(_NAME, _STATE, [value], Kind.AGGREGATE, parts=[part], duckdb=finish)


def _for_each(function: Callable[[_Target, np.ndarray], np.ndarray], target: _Target, states: pa.Array) -> pa.Array:
    with np.errstate(all="ignore"):
        return pa.array([function(target, state.values.to_numpy()) for state in states], pa.list_(pa.float64()))


def _in_order(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, weights = state[::2], state[1::2]
    # By value and then weight. A stable sort merges the runs that are in order already, unlike `lexsort`.
    order = np.argsort(weights, kind="stable")
    order = order[np.argsort(values[order], kind="stable")]
    return values[order], weights[order]


def _filled(target: _Target, values: np.ndarray) -> np.ndarray:
    return _thinned(target, np.sort(values), np.ones(len(values)))


def _merged(target: _Target, states: np.ndarray) -> np.ndarray:
    return _thinned(target, *_in_order(states))


def _thinned(target: _Target, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of values in order: half of them, again and again, for as long as that meets the bound.

    The draws follow from the rows, so a batch that is run again after a failure gives the same state.
    """
    draws = np.random.default_rng(zlib.crc32(values.tobytes() + weights.tobytes())).random(len(values))
    while len(values) > _MOST_UNTHINNED:
        least = 2 * weights.sum() / len(values)
        kept = np.flatnonzero(draws * least < weights)
        fewer = values[kept], np.maximum(weights[kept], least)
        value, error = _estimate(target, *fewer)
        if not error <= target.error * abs(value):
            break
        # A draw that has passed is still uniform, below the chance that it had.
        (values, weights), draws = fewer, draws[kept] * fewer[1] / weights[kept]
    return np.column_stack([values, weights]).ravel()


def _estimate(target: _Target, values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    value, low, high = estimate_quantile(values, weights, target.share, 0, target.score, weights.max())
    return value, max(high - value, value - low) if np.isfinite([value, low, high]).all() else math.inf


def _finished(target: _Target, state: np.ndarray) -> np.ndarray:
    return np.array(_estimate(target, *_in_order(state)))
