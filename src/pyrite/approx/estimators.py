"""Aggregates from weighted rows: Horvitz-Thompson totals, and smooth functions of them by linearisation.

Rows are drawn independently, so a total Σ w·y has the variance Σ w(w-1)·y². A row that is always kept adds nothing
to that, which is the correction for a finite population.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.approx.bounds import NoEstimate
from pyrite.approx.census import Census
from pyrite.approx.quantiles import Quantile, estimate_quantile
from pyrite.approx.ranges import Range, as_number
from pyrite.approx.shape import signatures
from pyrite.approx.statements import as_numpy, figures, is_present, total
from pyrite.model import types as t
from pyrite.model.estimates import half_width
from pyrite.model.expressions import Expr, Literal
from pyrite.planner.calls import Apply, as_literal
from pyrite.planner.functions.registry import Part
from pyrite.planner.groups import aggregate_call, scalar_call
from pyrite.planner.operators.logic import conjunction

# Central moments are differences of sums of powers, which are off by about this share of their size.
_CANCELLATION = 1e-13
_ONE = Literal(1.0, t.DOUBLE)
_PAIRS = t.ArrayType(t.StructType([t.StructField("value", t.DOUBLE), t.StructField("weight", t.DOUBLE)]))


class Term(NamedTuple):
    """A sum over the rows that have a value y: of w·yᵏ, or for a `spread`, of w(w-1)·yᵏ."""

    is_spread: bool
    power: int


class Estimate(NamedTuple):
    """For each group."""

    value: np.ndarray
    interval: Range


class Measure:
    """A number in each row, or NULL, and what the aggregates of it need."""

    def __init__(self, value: Expr, conditions: Sequence[Expr]) -> None:
        self.value = value
        self.conditions = conditions
        self.terms: dict[Term, int] = {}
        """With their places among the sums of all measures."""
        self.is_listed = False

    @property
    def is_every_row(self) -> bool:
        return self.value is _ONE and not self.conditions and not any(term.power for term in self.terms)

    @cached_property
    def number(self) -> Expr:
        if not self.conditions:
            return as_number(self.value)
        return scalar_call("CASE WHEN {0} THEN {1} END", t.DOUBLE, conjunction(self.conditions), as_number(self.value))


class Weighting(NamedTuple):
    """How the rows were drawn."""

    census: Census
    weights: np.ndarray
    """The most that one draw weighs, in each of the census's entries; 0 where all rows are kept."""
    heaviest: np.ndarray
    """The same in each group."""
    fan_out: float
    score: float


class Evidence:
    """What the sample and the census tell of one measure. Arrays have a number for each group."""

    every_row: Evidence
    """That of the rows themselves, where the groups' sizes are known."""

    def __init__(self, measure: Measure, sums: np.ndarray, values: Range | None, weighting: Weighting) -> None:
        self._terms = measure.terms
        self._sums = sums
        self._values = values
        self.weighting = weighting
        self.rows: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        """If the measure is listed: each group's values in order, and their weights."""

    def weighted(self, power: int) -> np.ndarray:
        return self._sums[self._terms[Term(False, power)]]

    def spread(self, power: int, about: np.ndarray | None = None) -> np.ndarray:
        """Σ w(w-1)·(y - about)ᵏ"""
        if about is None:
            return self._sums[self._terms[Term(True, power)]]
        parts = [math.comb(power, k) * self.spread(k) * (-about) ** (power - k) for k in range(power + 1)]
        return sum(parts) + _CANCELLATION * (parts[0] + parts[-1])

    def largest(self, about: np.ndarray | None = None, power: int = 1) -> np.ndarray:
        """The most that w·|y - about|ᵏ can be, in the whole table."""
        assert self._values is not None
        census, weights = self.weighting.census, self.weighting.weights
        distance = self._values.distance(0 if about is None else about[census.groups])
        return census.greatest(np.where(weights > 0, weights * distance**power, 0))

    def reach(self, variance: np.ndarray, largest: np.ndarray) -> np.ndarray:
        """The half-width of a total."""
        return half_width(self.weighting.fan_out * np.maximum(variance, 0), largest, self.weighting.score)

    @cached_property
    def count_reach(self) -> np.ndarray:
        return self.reach(np.nan_to_num(self.spread(0)), self.weighting.heaviest)

    @cached_property
    def least_count(self) -> np.ndarray:
        """What a ratio's error is divided by, since its denominator is an estimate too."""
        return np.maximum(self.weighted(0) - self.count_reach, 0)

    @cached_property
    def mean(self) -> tuple[np.ndarray, np.ndarray]:
        mean = self.weighted(1) / self.weighted(0)
        return mean, self.reach(self.spread(2, mean), self.largest(mean)) / self.least_count

    def clipped(self, low: np.ndarray, high: np.ndarray) -> Range:
        """A mean lies between the least and the greatest value."""
        assert self._values is not None
        greatest = partial(self.weighting.census.greatest, start=-np.inf)
        return Range(np.maximum(low, -greatest(-self._values.low)), np.minimum(high, greatest(self._values.high)))


def _count(evidence: Evidence) -> Estimate:
    count = np.nan_to_num(evidence.weighted(0))
    return Estimate(count, Range(np.maximum(count - evidence.count_reach, 0), count + evidence.count_reach))


def _sum(evidence: Evidence) -> Estimate:
    value, reach = evidence.weighted(1), evidence.reach(evidence.spread(2), evidence.largest())
    return Estimate(value, Range(value - reach, value + reach))


def _known_count(evidence: Evidence) -> Estimate:
    counts = evidence.weighting.census.counts
    assert counts is not None
    return Estimate(counts, Range(counts, counts))


def _sum_by_mean(evidence: Evidence) -> Estimate:
    """The known number of rows, times their mean, where NULL is zero. That spares the error of a count."""
    rows = evidence.every_row
    mean, counts = evidence.weighted(1) / rows.weighted(0), _known_count(rows).value
    around = evidence.spread(2) + mean * mean * rows.spread(0)
    spread = around * (1 + _CANCELLATION) - 2 * mean * evidence.spread(1)
    largest = np.maximum(evidence.largest(mean), evidence.weighting.heaviest * abs(mean))
    reach = evidence.reach(spread, largest) / rows.least_count
    return Estimate(counts * mean, Range(counts * (mean - reach), counts * (mean + reach)))


def _average(evidence: Evidence) -> Estimate:
    mean, reach = evidence.mean
    return Estimate(mean, evidence.clipped(mean - reach, mean + reach))


def _variance(is_of_sample: bool, evidence: Evidence) -> Estimate:
    """The mean of the squared distances from the true mean, less the square of the estimated mean's error."""
    (mean, mean_reach), count = evidence.mean, evidence.weighted(0)
    squares = evidence.weighted(2) / count
    value = np.maximum(squares - mean * mean, 0)
    spread = evidence.spread(4, mean) - 2 * value * evidence.spread(2, mean) + value * value * evidence.spread(0)
    largest = np.maximum(evidence.largest(mean, 2), evidence.weighting.heaviest * value)
    reach = evidence.reach(spread, largest) / evidence.least_count + mean_reach**2 + _CANCELLATION * squares
    low, high = np.maximum(value - reach, 0), value + reach
    if is_of_sample:
        value, high = value * count / (count - 1), high * evidence.least_count / np.maximum(evidence.least_count - 1, 0)
    return Estimate(value, Range(low, high))


def _deviation(is_of_sample: bool, evidence: Evidence) -> Estimate:
    value, (low, high) = _variance(is_of_sample, evidence)
    return Estimate(np.sqrt(value), Range(np.sqrt(low), np.sqrt(high)))


def _quantile(quantile: Quantile, evidence: Evidence) -> Estimate:
    weighting = evidence.weighting
    found = np.full((3, len(weighting.heaviest)), np.nan)
    for group, (values, weights) in evidence.rows.items():
        settings = (weighting.score, weighting.heaviest[group], weighting.fan_out)
        found[:, group] = estimate_quantile(values, weights, quantile.share, quantile.slack, *settings)
    return Estimate(found[0], Range(found[1], found[2]))


def _up_to(weighted: int, spread: int) -> list[Term]:
    return [Term(False, k) for k in range(weighted + 1)] + [Term(True, k) for k in range(spread + 1)]


_Estimator = Callable[[Evidence], Estimate]
_COUNTS = ("count", "count_if")
_ESTIMATORS: dict[str, tuple[_Estimator, list[Term]]] = {
    **dict.fromkeys(_COUNTS, (_count, _up_to(0, 0))),
    **dict.fromkeys(("sum", "try_sum"), (_sum, [Term(False, 1), Term(True, 2)])),
    **dict.fromkeys(("avg", "try_avg"), (_average, _up_to(1, 2))),
    "var_samp": (partial(_variance, True), _up_to(2, 4)),
    "var_pop": (partial(_variance, False), _up_to(2, 4)),
    "stddev_samp": (partial(_deviation, True), _up_to(2, 4)),
    "stddev_pop": (partial(_deviation, False), _up_to(2, 4)),
}


class Estimators:
    """Those of a query's aggregates. Aggregates of one value share their sums."""

    def __init__(self, calls: Sequence[Apply], knows_counts: bool = False) -> None:
        """It raises if a call has no estimator. If it `knows_counts`, the census has the size of each group."""
        self._knows_counts = knows_counts
        self._measures: dict[Hashable, Measure] = {}
        self.width = 0
        """How many sums they need."""
        self._estimators = [self._add(call) for call in calls]
        self._every_row = self._measure(_ONE, [])
        if any(estimator is _sum_by_mean for estimator, _ in self._estimators):
            self._need(self._every_row, _up_to(0, 0))
        self._bounded = [m for m in self._measures.values() if any(term.power for term in m.terms)]
        self._listed = [m for m in self._measures.values() if m.is_listed]
        self.bounded = [measure.value for measure in self._bounded]
        """The values that the census must have ranges for."""

    def _add(self, call: Apply) -> tuple[_Estimator, Measure]:
        name, quantile = call.function.name, Quantile.of(call)
        conditions = [call.filter] if call.filter else []
        is_plain = not call.distinct and call.function.payload is None and isinstance(call.type, t.NumericType)
        if not is_plain or not (quantile or name in _ESTIMATORS):
            arguments = ", ".join(kind.simpleString() for kind in call.types)
            raise NoEstimate(f"{call.name}({'DISTINCT ' * call.distinct}{arguments}) has no estimator")
        if name == "count_if":
            conditions.append(call.args[0])
        elif name == "count":
            nullable = [arg for arg in call.args if arg.nullable or not as_literal(arg)]
            conditions += map(is_present, nullable)
        value = _ONE if name in _COUNTS else quantile.value if quantile else call.args[0]
        measure = self._measure(value, conditions)
        if quantile:
            measure.is_listed = True
            return partial(_quantile, quantile), measure
        estimator, terms = _ESTIMATORS[name]
        if self._knows_counts and estimator is _count and not conditions:
            estimator, terms = _known_count, []
        elif self._knows_counts and estimator is _sum:
            estimator, terms = _sum_by_mean, [*terms, Term(True, 1)]
        self._need(measure, terms)
        return estimator, measure

    def _measure(self, value: Expr, conditions: Sequence[Expr]) -> Measure:
        return self._measures.setdefault(signatures([value, *conditions]), Measure(value, conditions))

    def _need(self, measure: Measure, terms: Sequence[Term]) -> None:
        for term in terms:
            if term not in measure.terms:
                measure.terms[term] = self.width
                self.width += 1

    def aggregates(self, weight: Expr) -> list[Expr]:
        """All sums as one list, and then the values and weights of each measure that is listed."""
        args = [weight]
        parts: dict[int, Part] = {}
        for measure in self._measures.values():
            y = f"{{{len(args)}}}"
            args += [measure.number] if measure.terms and not measure.is_every_row else []
            for (is_spread, power), place in measure.terms.items():
                product = " * ".join(["{0} * ({0} - 1)" if is_spread else "{0}", *[y] * power])
                # Adding zero times the value leaves out its NULLs, sooner than a FILTER does.
                parts[place] = total(product if power or measure.is_every_row else f"{product} + 0 * {y}")
        pairs = Part("list", "struct_pack(f0 := {0}, f1 := {1})", "flatten(list({0}))", where="{0} IS NOT NULL")
        lists = [aggregate_call([pairs], "{0}", _PAIRS, measure.number, weight) for measure in self._listed]
        return [figures([parts[place] for place in range(self.width)] or [total("{0}")], *args), *lists]

    def estimates(
        self, sums: np.ndarray, lists: Sequence[pa.ChunkedArray], places: np.ndarray, weighting: Weighting
    ) -> list[Estimate]:
        """`sums` and `lists` have a row for each group that the sample has. `places` are those groups'."""
        by_group = np.full((sums.shape[1], len(weighting.heaviest)), np.nan)
        by_group[:, places] = sums.T
        ranges = dict(zip(self._bounded, weighting.census.ranges, strict=True))
        evidence = {m: Evidence(m, by_group, ranges.get(m), weighting) for m in self._measures.values()}
        for each in evidence.values():
            each.every_row = evidence[self._every_row]
        for measure, column in zip(self._listed, lists, strict=True):
            for row in np.flatnonzero(weighting.heaviest[places]):
                if pairs := column[row].values:
                    values, weights = (as_numpy(part, np.float64) for part in pairs.flatten())
                    order = np.argsort(values)
                    evidence[measure].rows[places[row]] = values[order], weights[order]
        return [estimator(evidence[measure]) for estimator, measure in self._estimators]
