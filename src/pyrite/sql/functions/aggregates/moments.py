"""Variance and the higher moments, covariance, and linear regression.

A state is a count, means, and moments about those means. To merge states, each one's moments are moved to the
common mean, which loses no digits as sums of powers would.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyrite.model import types as t
from pyrite.planner.functions import Part, aggregate
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = [
    "corr",
    "covar_pop",
    "covar_samp",
    "kurtosis",
    "regr_intercept",
    "regr_r2",
    "regr_slope",
    "regr_sxx",
    "regr_sxy",
    "regr_syy",
    "skewness",
    "std",
    "stddev",
    "stddev_pop",
    "stddev_samp",
    "var_pop",
    "var_samp",
    "variance",
]


def _common_mean(state: str) -> str:
    return f"(sum({{0}} * {state}) / sum({{0}}))"


def _merged(term: str, moments: str) -> str:
    """The sum of `term` over the states that have rows. In `term`, `s.n` is the count, `s.m` the `moments`, and
    `x` how far the mean is from the common one."""
    states = f"list(struct_pack(n := {{0}}, m := {moments}, mean := {{1}})) FILTER (WHERE {{0}} > 0)"
    terms = f"list_transform(states, lambda s: {term.format(x='(s.mean - common)')})"
    return f"invoke(lambda states, common: list_sum({terms}), {states}, {_common_mean('{1}')})"


def _between(x: str, y: str) -> str:
    """The sum, over all rows, of the products of their states' distances from the common means of `x` and `y`.

    `regr_sxy` has no weights. But the weighted distances of `x` add up to zero, so any centre will do for `y`.
    """
    total = f"(regr_sxy({{0}} * {x}, {y}) - {_common_mean(x)} * regr_sxy({{0}}, {y}))"
    return f"abs{total}" if x == y else total


def _of_one(finish: str, parts: list[Part], **details: Any) -> Callable[..., Any]:
    return aggregate(takes=[t.DOUBLE], returns=t.DOUBLE, parts=parts, duckdb=finish, **details)


# The count, the mean and the variance.
_COUNT = Part("count", merge="sum({0})")
_MEAN = Part("avg", merge=_common_mean("{1}"))
_SQUARES = f"(sum(coalesce({{2}}, 0) * ({{0}} - 1)) + {_between('{1}', '{1}')})"
_SPREAD = [_COUNT, _MEAN, Part("var_samp", merge=f"{_SQUARES} / nullif(sum({{0}}) - 1, 0)")]

_POPULATION_VARIANCE = f"(sum({{0}} * {{2}}) + {_between('{1}', '{1}')}) / sum({{0}})"
_POPULATION = [_COUNT, _MEAN, Part("var_pop", merge=_POPULATION_VARIANCE)]
# For a single value DuckDB gives 0, even if it is not finite.
_VARIANCE = "CASE WHEN {0} = 1 THEN {1} - {1} ELSE {2} END"


@_of_one("{2}", _SPREAD, aliases=["variance"])
def var_samp(col: ColumnOrName) -> Column:
    """The variance of a sample."""
    return call("var_samp", col)


def variance(col: ColumnOrName) -> Column:
    """The same as `var_samp`."""
    return call("variance", col)


@_of_one(_VARIANCE, _POPULATION)
def var_pop(col: ColumnOrName) -> Column:
    """The variance of a whole population."""
    return call("var_pop", col)


@_of_one("sqrt({2})", _SPREAD, aliases=["stddev", "std"])
def stddev_samp(col: ColumnOrName) -> Column:
    """The standard deviation of a sample."""
    return call("stddev_samp", col)


def stddev(col: ColumnOrName) -> Column:
    """The same as `stddev_samp`."""
    return call("stddev", col)


def std(col: ColumnOrName) -> Column:
    """The same as `stddev_samp`."""
    return call("std", col)


@_of_one(f"sqrt({_VARIANCE})", _POPULATION)
def stddev_pop(col: ColumnOrName) -> Column:
    """The standard deviation of a whole population."""
    return call("stddev_pop", col)


def _uncorrected(count: str, skewness: str) -> str:
    """DuckDB corrects skewness for the size of the sample, and has none for two values."""
    return f"coalesce({skewness} * ({count} - 2) / sqrt({count} * ({count} - 1e0)), 0)"


def _shape_parts() -> list[Part]:
    """After the variance come DuckDB's skewness and kurtosis, which raise for values that are not finite."""
    moments = f"[{{2}}, {_uncorrected('{0}', '{3}')} * pow({{2}}, 1.5), coalesce({{4}} + 3, 0) * {{2}} * {{2}}]"
    cubes = _merged("s.n * (s.m[2] + 3 * {x} * s.m[1] + pow({x}, 3))", moments)
    fourths = _merged("s.n * (s.m[3] + 4 * {x} * s.m[2] + 6 * {x} * {x} * s.m[1] + pow({x}, 4))", moments)
    n, variance = "sum({0})", f"nullif({_POPULATION_VARIANCE}, 0)"
    skewness = f"{cubes} / {n} / pow({variance}, 1.5) * sqrt({n} * ({n} - 1e0)) / nullif({n} - 2, 0)"
    return [
        *_POPULATION,
        Part("skewness", merge=skewness, where="isfinite({0})"),
        Part("kurtosis_pop", merge=f"{fourths} / {n} / pow({variance}, 2) - 3", where="isfinite({0})"),
    ]


def _shape(finish: str) -> Callable[..., Any]:
    spread = f"({_VARIANCE})"
    return _of_one(f"CASE WHEN isnan({spread}) THEN {spread} WHEN {spread} > 0 THEN {finish} END", _shape_parts())


@_shape(_uncorrected("{0}", "{3}"))
def skewness(col: ColumnOrName) -> Column:
    """The third standardised moment, with no correction for the size of the sample."""
    return call("skewness", col)


@_shape("{4}")
def kurtosis(col: ColumnOrName) -> Column:
    """The fourth standardised moment less 3, with no correction for the size of the sample."""
    return call("kurtosis", col)


_PAIRS = [
    Part("regr_count", merge="sum({0})"),
    Part("regr_avgy", merge=_common_mean("{1}")),
    Part("regr_avgx", merge=_common_mean("{2}")),
    Part("regr_syy", merge="sum({3}) + " + _between("{1}", "{1}")),
    Part("regr_sxx", merge="sum({4}) + " + _between("{2}", "{2}")),
    Part("regr_sxy", merge="sum({5}) + " + _between("{1}", "{2}")),
]
# The same, by name. Zero times a mean is NaN where a value is not finite, as Spark's result is.
_PAIR_NAMES = {
    "n": "CAST({0} AS BIGINT)",
    "mean_y": "{1}",
    "mean_x": "{2}",
    "syy": "({3} + 0 * {1})",
    "sxx": "({4} + 0 * {2})",
    "sxy": "({5} + 0 * {1} + 0 * {2})",
}


def _of_pairs(finish: str) -> Callable[..., Any]:
    """The entry of a function of the pairs in which neither value is NULL."""
    return aggregate(takes=[t.DOUBLE, t.DOUBLE], returns=t.DOUBLE, parts=_PAIRS, duckdb=finish.format(**_PAIR_NAMES))


@_of_pairs("{sxy} / {n}")
def covar_pop(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The covariance of a whole population."""
    return call("covar_pop", col1, col2)


@_of_pairs("{sxy} / nullif({n} - 1, 0)")
def covar_samp(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The covariance of a sample."""
    return call("covar_samp", col1, col2)


@_of_pairs("CASE WHEN {n} > 1 THEN {sxy} / nullif(sqrt({sxx} * {syy}), 0) END")
def corr(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Pearson's correlation coefficient; NULL if either column is constant."""
    return call("corr", col1, col2)


@_of_pairs("{sxy} / nullif({sxx}, 0)")
def regr_slope(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The slope of the least-squares line."""
    return call("regr_slope", y, x)


@_of_pairs("{mean_y} - {sxy} / nullif({sxx}, 0) * {mean_x}")
def regr_intercept(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The value of the least-squares line where `x` is zero."""
    return call("regr_intercept", y, x)


@_of_pairs("CASE WHEN {sxx} = 0 THEN NULL WHEN {syy} = 0 THEN 1 ELSE pow({sxy} / sqrt({sxx} * {syy}), 2) END")
def regr_r2(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The share of the variance of `y` that the least-squares line explains."""
    return call("regr_r2", y, x)


@_of_pairs("{sxx}")
def regr_sxx(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the squared distances of `x` from its mean."""
    return call("regr_sxx", y, x)


@_of_pairs("{syy}")
def regr_syy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the squared distances of `y` from its mean."""
    return call("regr_syy", y, x)


@_of_pairs("{sxy}")
def regr_sxy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the products of the distances of `x` and `y` from their means."""
    return call("regr_sxy", y, x)
