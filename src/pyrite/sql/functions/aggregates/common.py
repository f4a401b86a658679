"""Counts, sums, averages and extremes."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.native import decimals
from pyrite.native.casts.convert import wrapped
from pyrite.native.types import typed
from pyrite.planner.coercion import bounded
from pyrite.planner.functions import (
    ANY,
    NUMERIC,
    ORDERABLE,
    Apply,
    Part,
    aggregate,
    constant,
    optional,
    repeated,
    same_as,
)
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = [
    "avg",
    "collect_list",
    "count",
    "countDistinct",
    "count_distinct",
    "first",
    "last",
    "max",
    "mean",
    "min",
    "stddev",
    "stddev_samp",
    "sum",
]

_SUM = Part("sum", merge="sum({0})")


def _count_parts(call: Apply) -> list[Part]:
    if len(call.args) == 1:
        is_every_row = not call.args[0].nullable and not call.distinct and call.literal(0) is not None
        return [Part("count", "*" if is_every_row else "{0}", merge="sum({0})")]
    all_present = " AND ".join(f"{{{n}}} IS NOT NULL" for n in range(len(call.args)))
    return [Part("count", "row({args})", merge="sum({0})", where=all_present)]


@aggregate(takes=[ANY, repeated(ANY)], returns=t.LONG, parts=_count_parts, nullable=False)
def count(col: ColumnOrName) -> Column:
    """The number of values that are not NULL; of rows, for `"*"`."""
    return call("count", col)


def count_distinct(col: ColumnOrName, *cols: ColumnOrName) -> Column:
    """The number of different combinations in which no value is NULL."""
    return call("count", col, *cols, distinct=True)


def _sum_type(call: Apply) -> t.DataType:
    kind = call.types[0]
    if isinstance(kind, t.DecimalType):
        return bounded(kind.precision + 10, kind.scale)
    return t.LONG if isinstance(kind, t.IntegralType) else t.DOUBLE


def _finish_sum(call: Apply, total: str) -> str:
    if call.ansi or call.type == t.DOUBLE:
        return total
    return wrapped(total, t.LONG) if call.type == t.LONG else f"TRY({typed(total, call.type)})"


@aggregate(takes=[NUMERIC], returns=_sum_type, parts=[_SUM], duckdb=_finish_sum)
def sum(col: ColumnOrName) -> Column:
    """The sum of the values; NULL if there are none."""
    return call("sum", col)


def _average_type(call: Apply) -> t.DataType:
    kind = call.types[0]
    return bounded(kind.precision + 4, kind.scale + 4) if isinstance(kind, t.DecimalType) else t.DOUBLE


def _finish_average(call: Apply, total: str, count: str) -> str:
    if not isinstance(call.type, t.DecimalType):
        return f"CAST({total} AS DOUBLE) / {count}"
    total_type, count_type = _sum_type(call), t.DecimalType(20, 0)
    assert isinstance(total_type, t.DecimalType)
    divisor = typed(f"nullif({count}, 0)", count_type)
    return decimals.arithmetic("/", (total, total_type), (divisor, count_type), call.type, strict=call.ansi)


@aggregate(
    takes=[NUMERIC],
    returns=_average_type,
    parts=[_SUM, Part("count", merge="sum({1})")],
    duckdb=_finish_average,
    aliases=["mean"],
)
def avg(col: ColumnOrName) -> Column:
    """The mean of the values."""
    return call("avg", col)


@aggregate(takes=[ORDERABLE], returns=same_as(0), parts=[Part("min", merge="min({0})")])
def min(col: ColumnOrName) -> Column:
    """The smallest value."""
    return call("min", col)


@aggregate(takes=[ORDERABLE], returns=same_as(0), parts=[Part("max", merge="max({0})")])
def max(col: ColumnOrName) -> Column:
    """The largest value."""
    return call("max", col)


def _first_parts(call: Apply) -> list[Part]:
    skips_nulls = call.ignore_nulls or (len(call.args) > 1 and call.value(1))
    return [
        Part(
            "first",
            "{0}",
            where="{0} IS NOT NULL" if skips_nulls else None,
            in_input_order=True,
        )
    ]


@aggregate(
    takes=[ANY, optional(constant(t.BOOLEAN))],
    returns=same_as(0),
    parts=_first_parts,
    modifiers=("ignore_nulls",),
    shown=lambda call, value, *_: f"{call.name}({value})",
    aliases=["first_value"],
)
def first(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The first value, in the order of the input."""
    return call("first", "last", "mean", "countDistinct", "collect_list", "stddev", "stddev_samp", col, ignorenulls)


@aggregate(
    takes=[ANY, optional(constant(t.BOOLEAN))],
    returns=same_as(0),
    parts=lambda call: [_first_parts(call)[0]._replace(function="last")],
    modifiers=("ignore_nulls",),
    shown=lambda call, value, *_: f"{call.name}({value})",
    aliases=["last_value"],
)
def last(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The last value, in the order of the input."""
    return call("last", col, ignorenulls)


mean = avg
countDistinct = count_distinct


@aggregate(
    takes=[ANY],
    returns=lambda call: t.ArrayType(call.types[0], False),
    parts=[Part("list", where="{0} IS NOT NULL", in_input_order=True)],
    duckdb="coalesce({0}, [])",
    nullable=False,
)
def collect_list(col: ColumnOrName) -> Column:
    """The values that are not NULL, in the order of the input."""
    return call("collect_list", col)


@aggregate(takes=[t.DOUBLE], returns=t.DOUBLE, parts=[Part("stddev_samp")], aliases=["stddev", "std"])
def stddev_samp(col: ColumnOrName) -> Column:
    """The standard deviation of a sample."""
    return call("stddev_samp", col)


def stddev(col: ColumnOrName) -> Column:
    """The same as `stddev_samp`."""
    return call("stddev", col)
