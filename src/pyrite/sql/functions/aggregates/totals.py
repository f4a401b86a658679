"""Counts, sums, averages, and the aggregates of booleans and bits."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pyrite.model import types as t
from pyrite.native import decimals
from pyrite.native.casts import Mode
from pyrite.native.casts.convert import wrapped
from pyrite.native.sql import fail, or_else
from pyrite.native.types import typed
from pyrite.planner.coercion import bounded
from pyrite.planner.functions import ANY, INTEGRAL, NUMERIC, Apply, Part, aggregate, exactly, one_of, repeated, same_as
from pyrite.sql.functions.aggregates.states import BOTH_PRESENT, self_merging
from pyrite.sql.functions.build import Column, ColumnOrName, call, deprecated

__all__ = [
    "avg",
    "bit_and",
    "bit_or",
    "bit_xor",
    "bool_and",
    "bool_or",
    "count",
    "countDistinct",
    "count_distinct",
    "count_if",
    "every",
    "grouping",
    "grouping_id",
    "mean",
    "product",
    "regr_avgx",
    "regr_avgy",
    "regr_count",
    "some",
    "sum",
    "sumDistinct",
    "sum_distinct",
    "try_avg",
    "try_sum",
]

_NUMBER_OR_SPAN = one_of(NUMERIC, exactly(t.DAY_TIME, t.YEAR_MONTH))
# Timestamps are added as seconds.
_ADDABLE = _NUMBER_OR_SPAN._replace(
    choose=lambda kind: t.DOUBLE if kind == t.TIMESTAMP else _NUMBER_OR_SPAN.choose(kind)
)
# Spark gives a decimal sum this many more digits than its values have.
_SUM_DIGITS = 10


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


countDistinct = count_distinct


@aggregate(takes=[t.BOOLEAN], returns=t.LONG, parts=[Part("count", merge="sum({0})", where="{0}")], nullable=False)
def count_if(col: ColumnOrName) -> Column:
    """The number of values that are true."""
    return call("count_if", col)


@aggregate(takes=[NUMERIC, NUMERIC], returns=t.LONG, parts=_count_parts, nullable=False)
def regr_count(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The number of pairs in which neither value is NULL."""
    return call("regr_count", y, x)


def _mode(call: Apply) -> Mode:
    return Mode.TRY if call.function.name.startswith("try_") else Mode.of(call.ansi)


def _sum_type(kind: t.DataType) -> t.DataType:
    if isinstance(kind, t.DecimalType):
        return bounded(kind.precision + _SUM_DIGITS, kind.scale)
    if isinstance(kind, t.AnsiIntervalType):
        return kind
    return t.LONG if isinstance(kind, t.IntegralType) else t.DOUBLE


def _sum_parts(call: Apply, position: int = 0) -> list[Part]:
    """DuckDB raises if a sum passes 38 digits. Where that must give NULL, huge values are added up apart."""
    kind, value = call.types[position], f"{{{position}}}"
    safe_digits = t.MAX_PRECISION - _SUM_DIGITS
    if not isinstance(kind, t.DecimalType) or kind.precision <= safe_digits or _mode(call) is Mode.ANSI:
        return [Part("sum", value, merge="sum({0})")]
    is_huge = f"NOT {decimals.below(value, kind, safe_digits - kind.scale)}"
    huge = f"CASE WHEN {is_huge} THEN CAST({decimals.unscaled(value, kind)} AS BIGNUM) END"
    usual = f"CASE WHEN {is_huge} THEN {typed('0', kind)} ELSE {value} END"
    return [Part("sum", usual, merge="sum({0})"), Part("sum", huge, merge="sum({1})")]


def _total(kind: t.DataType, usual: str, huge: str | None = None) -> str:
    if huge is None:
        return usual
    assert isinstance(kind, t.DecimalType)
    digits = f"CAST({huge} + CAST({decimals.unscaled(usual, kind)} AS BIGNUM) AS VARCHAR)"
    whole = decimals.scaled(f"TRY_CAST({digits} AS DECIMAL(38,0))", kind.scale)
    return f"CASE WHEN {huge} IS NULL THEN {usual} ELSE {whole} END"


def _fitted(total: str, kind: t.DataType, mode: Mode) -> str:
    attempt = f"TRY_{typed(total, kind)}"
    if kind == t.DOUBLE:
        return total
    if isinstance(kind, t.AnsiIntervalType) and mode is not Mode.TRY:
        condition = "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION"
        return or_else(attempt, total, fail(condition, "'A sum of intervals is too large.'"))
    if mode is Mode.ANSI:
        return total
    return wrapped(total, t.LONG) if kind == t.LONG and mode is Mode.LEGACY else attempt


_summing = aggregate(
    takes=[_ADDABLE],
    returns=lambda call: _sum_type(call.types[0]),
    parts=_sum_parts,
    duckdb=lambda call, *sums: _fitted(_total(call.type, *sums), call.type, _mode(call)),
)


@_summing
def sum(col: ColumnOrName) -> Column:
    """The sum of the values; NULL if there are none."""
    return call("sum", col)


@_summing
def try_sum(col: ColumnOrName) -> Column:
    """Like `sum`, but NULL if the sum does not fit its type."""
    return call("try_sum", col)


def sum_distinct(col: ColumnOrName) -> Column:
    """The sum of the different values."""
    return call("sum", col, distinct=True)


sumDistinct = deprecated("sumDistinct", sum_distinct)


def _average_type(position: int, call: Apply) -> t.DataType:
    kind = call.types[position]
    if isinstance(kind, t.AnsiIntervalType):
        return type(kind)()
    return bounded(kind.precision + 4, kind.scale + 4) if isinstance(kind, t.DecimalType) else t.DOUBLE


def _average_parts(position: int, call: Apply) -> list[Part]:
    sums = _sum_parts(call, position)
    parts = [*sums, Part("count", f"{{{position}}}", merge=f"sum({{{len(sums)}}})")]
    return parts if len(call.args) == 1 else [part._replace(where=BOTH_PRESENT) for part in parts]


def _finish_average(position: int, call: Apply, *states: str) -> str:
    *sums, count = states
    kind, mode = _sum_type(call.types[position]), _mode(call)
    total = _total(kind, *sums)
    if isinstance(kind, t.AnsiIntervalType):
        return decimals.rounded_quotient(f"CAST({_fitted(total, kind, mode)} AS HUGEINT)", f"nullif({count}, 0)")
    if not isinstance(kind, t.DecimalType):
        return f"CAST({total} AS DOUBLE) / {count}"
    assert isinstance(call.type, t.DecimalType)
    count_type = t.DecimalType(20, 0)
    divisor = typed(f"nullif({count}, 0)", count_type)
    return decimals.arithmetic("/", (total, kind), (divisor, count_type), call.type, strict=mode is Mode.ANSI)


def _averaging(position: int, *takes: Any, **details: Any) -> Callable[..., Any]:
    """The entry of the mean of one of the arguments, over the rows that have them all."""
    return aggregate(
        takes=takes,
        returns=partial(_average_type, position),
        parts=partial(_average_parts, position),
        duckdb=partial(_finish_average, position),
        **details,
    )


@_averaging(0, _ADDABLE, aliases=["mean"])
def avg(col: ColumnOrName) -> Column:
    """The mean of the values."""
    return call("avg", col)


mean = avg


@_averaging(0, _ADDABLE)
def try_avg(col: ColumnOrName) -> Column:
    """Like `avg`, but NULL if the sum does not fit its type."""
    return call("try_avg", col)


@_averaging(1, NUMERIC, NUMERIC)
def regr_avgx(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The mean of `x` over the pairs that have both values."""
    return call("regr_avgx", y, x)


@_averaging(0, NUMERIC, NUMERIC)
def regr_avgy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The mean of `y` over the pairs that have both values."""
    return call("regr_avgy", y, x)


@aggregate("$product", takes=[t.DOUBLE], returns=t.DOUBLE, parts=self_merging("product"), shown="product({0})")
def product(col: ColumnOrName) -> Column:
    """The product of the values."""
    return call("$product", col)


@aggregate(takes=[t.BOOLEAN], returns=t.BOOLEAN, parts=self_merging("bool_and"), aliases=["every"])
def bool_and(col: ColumnOrName) -> Column:
    """Whether all values are true."""
    return call("bool_and", col)


def every(col: ColumnOrName) -> Column:
    """The same as `bool_and`."""
    return call("every", col)


@aggregate(takes=[t.BOOLEAN], returns=t.BOOLEAN, parts=self_merging("bool_or"), aliases=["some", "any"])
def bool_or(col: ColumnOrName) -> Column:
    """Whether any value is true."""
    return call("bool_or", col)


def some(col: ColumnOrName) -> Column:
    """The same as `bool_or`."""
    return call("some", col)


@aggregate(takes=[INTEGRAL], returns=same_as(0), parts=self_merging("bit_and"))
def bit_and(col: ColumnOrName) -> Column:
    """The bits that all values have."""
    return call("bit_and", col)


@aggregate(takes=[INTEGRAL], returns=same_as(0), parts=self_merging("bit_or"))
def bit_or(col: ColumnOrName) -> Column:
    """The bits that any value has."""
    return call("bit_or", col)


@aggregate(takes=[INTEGRAL], returns=same_as(0), parts=self_merging("bit_xor"))
def bit_xor(col: ColumnOrName) -> Column:
    """The bits that an odd number of the values have."""
    return call("bit_xor", col)


def grouping(col: ColumnOrName) -> Column:
    """Under `cube` or `rollup`: 1 if the row sums over this grouping column, else 0."""
    return call("grouping", col)


def grouping_id(*cols: ColumnOrName) -> Column:
    """The `grouping` bits of all grouping columns as one number, the first column's highest."""
    return call("grouping_id", *cols)
