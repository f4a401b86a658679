"""Runs a query on one sample, at one size after another."""

from __future__ import annotations

import decimal
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.approx.bounds import Bound
from pyrite.approx.census import CensusTaker, places_in
from pyrite.approx.estimators import Estimate, Estimators, Weighting
from pyrite.approx.joins import Joins
from pyrite.approx.library import MIN_ROWS, largest_sample
from pyrite.approx.outputs import Outputs, Unsettled, Values, carried
from pyrite.approx.ranges import Range, rounded
from pyrite.approx.samples import RANK, SMALLEST_SIZE, SPAN, Sample
from pyrite.approx.shape import Shape, is_stable
from pyrite.approx.statements import AS_IN_PYTHON, Runner, as_numpy, built_in, hash_of, matrix, named
from pyrite.approx.tables import Table
from pyrite.model import types as t
from pyrite.model.estimates import normal_score
from pyrite.model.expressions import Attribute, Expr, Literal
from pyrite.native.arrow import values_of
from pyrite.native.buffers import as_arrow
from pyrite.native.sql import ONCE
from pyrite.planner import plans as p
from pyrite.planner.groups import scalar_call
from pyrite.planner.operators.logic import conjunction
from pyrite.storage.memory import local_columns

_PILOT_ROWS = 4096
_FEW_GROUPS = 200
_ALL_DIGITS = decimal.Context(prec=2 * t.MAX_PRECISION)


class Request(NamedTuple):
    """A bounded query, taken apart."""

    runner: Runner
    query: p.Plan
    bound: Bound
    shape: Shape
    estimators: Estimators
    table: Table
    joins: Joins


class MissingGroups(Unsettled):
    """The census has a group that the sample gives no row for."""


class Look(NamedTuple):
    """What a sample of one size tells. Its arrays have a number for each group that it has."""

    size: float
    seconds: float
    found: pa.Table
    """It begins with the groups' keys."""
    values: Sequence[np.ndarray]
    """Of each aggregate."""
    whole: dict[int, list[Any]]
    """The exact aggregates of the groups that have all their rows in the sample, by their row."""
    errors: dict[int, np.ndarray]
    """By the id of the query's column."""
    worst: float
    """The largest error, as a share of the least that its true value can be."""
    shortfall: float
    """The same, as a share of its estimate, which shrinks more evenly as the sample grows."""


class Trial:
    def __init__(self, request: Request, sample: Sample) -> None:
        runner, _, _, shape, estimators, table, joins = self._request = request
        self.sample = sample
        self._taker = CensusTaker(runner, shape, table, joins, sample)
        self._census = self._taker.take(estimators.bounded)
        self._estimators = estimators if self._census.counts is None else Estimators(shape.calls, knows_counts=True)
        self._fan_out = joins.fan_out(sample)
        self._sides = joins.thinned(sample, MIN_ROWS.get(runner.settings), largest_sample(runner))
        are_kept = all(isinstance(side.plan, p.Scan) or side.plan.is_small for side in self._sides)
        self._is_local = are_kept and all(map(is_stable, shape.conditions))
        """Whether it reads only what the driver has."""
        self.capacity = sample.facts.capacity
        self.pilot_size = min(max(SMALLEST_SIZE, _PILOT_ROWS / max(len(sample.strata.hashes), 1)), self.capacity)

    @property
    def notes(self) -> list[str]:
        """For `explain`."""
        pairs = zip(self._sides, self._request.shape.sides, strict=True)
        thinned = sum(side.plan is not whole.plan for side, whole in pairs)
        joined = f"Inputs joined to it: {len(self._sides) - thinned} whole, {thinned} thinned by a Bloom filter."
        return [joined] if self._sides else []

    def survey(self) -> bool:
        """Find out which groups a join leaves. Returns whether that has ruled some out."""
        if not self._sides or self._census.is_surveyed:
            return False
        before, self._census = self._census, self._taker.take(self._request.estimators.bounded, surveys=True)
        return len(self._census.hashes) < len(before.hashes)

    def look(self, size: float, deadline: float | None = None) -> Look:
        """It raises `Unsettled` if some group or bound is in doubt."""
        request, census, began = self._request, self._census, time.monotonic()
        weights = np.where(census.spans > size, census.spans * (self._fan_out / size), 0)
        heaviest = census.greatest(weights)
        is_whole = heaviest == 0
        has_whole = bool(is_whole[census.groups].any() or (is_whole.all()))
        found = request.runner.fetch(
            self._statement(size, has_whole), self._is_local, deadline, len(is_whole) <= _FEW_GROUPS
        )
        seconds = time.monotonic() - began

        calls = request.shape.calls
        width = len(request.shape.aggregate.output) - len(calls)
        hashes, sums, *lists = found.columns[width + len(calls) * has_whole :]
        places = places_in(census.hashes, as_numpy(hashes))
        is_present = np.zeros(len(is_whole), bool)
        is_present[places] = True
        if not (is_present | is_whole).all():
            raise MissingGroups(
                "a group has no row in the sample that passes the conditions, yet may have in the table"
            )

        score = normal_score(request.bound.confidence, int((~is_whole).sum()) * len(calls))
        weighting = Weighting(census, weights, heaviest, self._fan_out, score)
        numbers = matrix(sums, max(self._estimators.width, 1))
        estimates = self._estimators.estimates(numbers, lists, places, weighting)
        whole: dict[int, list[Any]] = {}
        if has_whole:
            rows = np.flatnonzero(is_whole[places])
            exact = [values_of(found.column(width + n).take(as_arrow(rows)), call.type) for n, call in enumerate(calls)]
            whole = {int(row): list(values) for row, values in zip(rows, zip(*exact, strict=True), strict=True)}
            estimates = [_with_exact(*each, places[rows]) for each in zip(estimates, exact, strict=True)]
        return self._judged(Look(size, seconds, found, [], whole, {}, 0, 0), estimates, places, is_present, is_whole)

    def _statement(self, size: float, has_whole: bool) -> p.Plan:
        """The keys; if it `has_whole` groups, the aggregates themselves; the keys' hash; what the estimators need."""
        shape, limit = self._request.shape, Literal(size, t.DOUBLE)
        drawn = p.Filter(built_in("<", t.BOOLEAN, RANK, limit), self.sample.scan(shape.read))
        rows = shape.rows(drawn, self._sides, shape.conditions)
        weight = scalar_call(ONCE + "greatest({0} / {1}, 1)", t.DOUBLE, SPAN, limit)
        is_kept = built_in("<=", t.BOOLEAN, SPAN, limit)
        own = [call.replace(filter=conjunction([is_kept, *filter(None, [call.filter])])) for call in shape.calls]
        needed = self._estimators.aggregates(weight)
        aggregates = named([*own, *needed] if has_whole else needed)
        groups = shape.aggregate.replace(keys=named(shape.keys), aggregates=aggregates, child=rows)
        columns, split = groups.output, len(groups.output) - len(needed)
        group = named([hash_of(columns[: -len(aggregates)])])
        return p.Project((*columns[:split], *group, *columns[split:]), groups)

    def _judged(
        self,
        look: Look,
        estimates: Sequence[Estimate],
        places: np.ndarray,
        is_present: np.ndarray,
        is_whole: np.ndarray,
    ) -> Look:
        values = Values({}, {})
        for alias, (value, interval) in zip(self._request.shape.aggregate.aggregates, estimates, strict=True):
            if not np.isfinite(value[~is_whole]).all():
                raise Unsettled(f"the sample has no finite value for a group's `{alias.name}`")
            values.points[alias.id] = rounded(Range(value, value), alias.type)
            values.intervals[alias.id] = rounded(interval, alias.type)
            if not np.isfinite(values.points[alias.id].high[~is_whole]).all():
                raise Unsettled(f"a group's `{alias.name}` may not fit its type")
        outputs = Outputs(values, is_present, is_whole)
        for node in self._request.shape.above:
            outputs.follow(node)
        errors, shortfall = {}, 0.0
        for column in self._request.query.output:
            if column.id in values.points:
                widths, least = outputs.errors(column)
                errors[column.id] = widths[places]
                shortfall = max(shortfall, float(np.max(widths / least, where=widths > 0, initial=0)))
        worst = shortfall / (1 - shortfall) if shortfall < 1 else math.inf
        found = [estimate.value[places] for estimate in estimates]
        return look._replace(values=found, errors=errors, worst=worst, shortfall=shortfall)

    def result(self, look: Look) -> tuple[p.Plan, dict[int, Expr]]:
        """The query over the estimates, and its error columns by the ids of the columns that they are for."""
        aggregate = self._request.shape.aggregate
        keys = aggregate.output[: -len(aggregate.aggregates)]
        columns = [values_of(look.found.column(n), key.type) for n, key in enumerate(keys)]
        for n, (alias, values) in enumerate(zip(aggregate.aggregates, look.values, strict=True)):
            numbers = enumerate(values.tolist())
            columns.append([look.whole[row][n] if row in look.whole else _typed(x, alias.type) for row, x in numbers])
        columns += [widths.tolist() for widths in look.errors.values()]
        errors = {id_: Attribute.new(t.StructField("error", t.DOUBLE, False)) for id_ in look.errors}
        output = [*aggregate.output, *errors.values()]
        source = local_columns(columns, len(look.found), t.StructType([column.field for column in output]), 1)
        if all(isinstance(column.type, AS_IN_PYTHON) and column.type != t.FLOAT for column in output):
            source.python_columns = columns
        rows = p.Scan(source, output, tuple(range(len(output))))
        return carried(self._request.shape.above, rows, list(errors.values())), dict(errors)


def _with_exact(estimate: Estimate, exact: Sequence[Any], groups: np.ndarray) -> Estimate:
    arrays = [np.array(each) for each in (estimate.value, *estimate.interval)]
    for array in arrays:
        array[groups] = [math.nan if value is None else float(value) for value in exact]
    return Estimate(arrays[0], Range(*arrays[1:]))


def _typed(value: float, kind: t.DataType) -> Any:
    if isinstance(kind, t.DecimalType):
        return decimal.Decimal(repr(value)).quantize(decimal.Decimal(1).scaleb(-kind.scale), context=_ALL_DIGITS)
    return round(value) if isinstance(kind, t.IntegralType) else value
