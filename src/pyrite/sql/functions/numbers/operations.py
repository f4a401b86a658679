"""Signs, remainders, extremes, and arithmetic that gives NULL in place of an error."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.native.casts import Mode
from pyrite.native.ordering import needs_sort_key, sort_key
from pyrite.native.sql import RAISES, let
from pyrite.native.types import typed
from pyrite.planner import coercion
from pyrite.planner.calls import Cast
from pyrite.planner.functions import Apply, cast_to, define, exactly, mismatch, one_of, same_as, scalar, wrong_count
from pyrite.planner.functions.parameters import is_orderable
from pyrite.planner.operators import arithmetic
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = [
    "abs",
    "factorial",
    "greatest",
    "isnan",
    "least",
    "nanvl",
    "negate",
    "negative",
    "pmod",
    "positive",
    "sign",
    "signum",
    "try_add",
    "try_divide",
    "try_mod",
    "try_multiply",
    "try_subtract",
    "width_bucket",
]

_REAL = one_of(t.DOUBLE, exactly(t.DAY_TIME, t.YEAR_MONTH))


def _absolute(call: Apply, value: str) -> str:
    return arithmetic.overflowing("abs({})".format, call.type, Mode.of(call.ansi), value)


@scalar(takes=[arithmetic.SIGNED], returns=same_as(0), duckdb=_absolute)
def abs(col: ColumnOrName) -> Column:
    """The value without its sign."""
    return call("abs", col)


def negative(col: ColumnOrName) -> Column:
    """The value with the opposite sign."""
    return call("negative", col)


negate = negative


def positive(col: ColumnOrName) -> Column:
    """The value itself."""
    return call("positive", col)


@scalar(
    takes=[_REAL],
    returns=t.DOUBLE,
    duckdb="CASE WHEN {0} = 0 OR isnan({0}) THEN {0} ELSE sign({0}) END",
    nullable=True,
    shown=lambda call, value: f"{'sign' if call.name == 'sign' else 'SIGNUM'}({value})",
    aliases=["sign"],
)
def signum(col: ColumnOrName) -> Column:
    """-1.0, 0.0 or 1.0, as the value is negative, zero or positive."""
    return call("signum", col)


def sign(col: ColumnOrName) -> Column:
    """The same as `signum`."""
    return call("sign", col)


@scalar(takes=[t.INT], returns=t.LONG, duckdb="CASE WHEN {0} BETWEEN 0 AND 20 THEN factorial({0}) END", nullable=True)
def factorial(col: ColumnOrName) -> Column:
    """The factorial of a number from 0 to 20; else NULL."""
    return call("factorial", col)


def _like_operator(symbol: str, **details: Any) -> dict[str, Any]:
    """The entry of a function that takes and returns what an operator does."""
    return {
        "takes": partial(arithmetic.operands, symbol),
        "returns": partial(arithmetic.result_type, symbol),
        "duckdb": partial(arithmetic.lower_arithmetic, symbol),
        "nullable": True,
        **details,
    }


def _positive_remainder(call: Apply, a: str, b: str) -> str:
    def raised(remainder: str) -> str:
        if isinstance(call.type, t.FloatType | t.DoubleType):
            return f"CASE WHEN {remainder} < 0 THEN ({remainder} + {b}) % {b} ELSE {remainder} END"
        return f"CASE WHEN {remainder} < 0 AND {b} > 0 THEN {remainder} + {b} ELSE {remainder} END"

    sql = let(raised, arithmetic.lower_arithmetic("%", call, a, b))
    if not isinstance(call.type, t.DecimalType):
        return sql
    return RAISES + typed(sql, call.type) if call.ansi else f"TRY_{typed(sql, call.type)}"


define("mod", **_like_operator("%"))


@scalar(**_like_operator("%", duckdb=_positive_remainder))
def pmod(dividend: ColumnOrName | float, divisor: ColumnOrName | float) -> Column:
    """The remainder, which is never negative for a positive divisor."""
    return call("pmod", dividend, divisor)


def _leniently_cast(operand: Expr) -> Expr:
    """A string that is no number gives NULL too."""
    if isinstance(operand, Cast) and operand.implicit:
        return operand.replace(child=_leniently_cast(operand.child), mode=Mode.TRY)
    return operand


def _trying(symbol: str) -> Callable[..., Any]:
    def operands(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
        return list(map(_leniently_cast, arithmetic.operands(symbol, args, semantics)))

    lower = partial(arithmetic.lower_arithmetic, symbol, mode=Mode.TRY)
    return scalar(**_like_operator(symbol, takes=operands, duckdb=lower))


@_trying("+")
def try_add(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left + right`, or NULL if it overflows."""
    return call("try_add", left, right)


@_trying("-")
def try_subtract(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left - right`, or NULL if it overflows."""
    return call("try_subtract", left, right)


@_trying("*")
def try_multiply(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left * right`, or NULL if it overflows."""
    return call("try_multiply", left, right)


@_trying("/")
def try_divide(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left / right`, or NULL if it overflows or `right` is zero."""
    return call("try_divide", left, right)


@_trying("%")
def try_mod(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left % right`, or NULL if `right` is zero."""
    return call("try_mod", left, right)


_FLOATING = one_of(t.DOUBLE, t.FLOAT)


@scalar(takes=[_FLOATING], returns=t.BOOLEAN, duckdb="coalesce(isnan({0}), false)", nullable=False)
def isnan(col: ColumnOrName) -> Column:
    """Whether the value is NaN."""
    return call("isnan", col)


def _floating_pair(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    arithmetic.check_binary("nanvl", args)
    if any(_FLOATING.choose(arg.type) is None for arg in args):
        raise mismatch("UNEXPECTED_INPUT_TYPE", "The arguments of `nanvl` must be DOUBLE or FLOAT.")
    is_single = args[0].type == t.FLOAT and args[1].type in (t.FLOAT, t.VOID)
    return [cast_to(arg, t.FLOAT if is_single else t.DOUBLE, semantics) for arg in args]


@scalar(takes=_floating_pair, returns=same_as(0), duckdb="CASE WHEN isnan({0}) THEN {1} ELSE {0} END")
def nanvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """`col2` where `col1` is NaN, else `col1`."""
    return call("nanvl", col1, col2)


def _comparable(name: str, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) < 2:
        raise wrong_count(name, "2 or more arguments")
    common = coercion.common_type([arg.type for arg in args], semantics.ansi, promote_strings=False)
    if common is None:
        listed = ", ".join(t.sql_name(arg.type) for arg in args)
        raise mismatch("DATA_DIFF_TYPES", f"The arguments of `{name}` have no type in common: {listed}.")
    if not is_orderable(common):
        raise mismatch("INVALID_ORDERING_TYPE", f"`{name}` can't compare values of the type {t.sql_name(common)}.")
    return [cast_to(arg, common, semantics) for arg in args]


def _extreme(name: str, order: str) -> Callable[..., Any]:
    def lower(call: Apply, *args: str) -> str:
        if not needs_sort_key(call.type):
            return f"{name}({', '.join(args)})"
        keys = ", ".join(sort_key(arg, call.type) for arg in args)
        return f"[{', '.join(args)}][list_grade_up([{keys}], '{order}', 'NULLS LAST')[1]]"

    return scalar(
        takes=partial(_comparable, name),
        returns=same_as(0),
        duckdb=lower,
        nullable=lambda call: all(arg.nullable for arg in call.args),
    )


@_extreme("greatest", "DESC")
def greatest(*cols: ColumnOrName) -> Column:
    """The largest argument that is not NULL."""
    return call("greatest", *cols)


@_extreme("least", "ASC")
def least(*cols: ColumnOrName) -> Column:
    """The smallest argument that is not NULL."""
    return call("least", *cols)


def _bucket_type(call: Apply) -> t.DataType:
    known = [
        arg
        for position, arg in enumerate(call.args[:3])
        if not call.literal(position) or call.value(position) is not None
    ]
    if len({type(arg.type) for arg in known}) > 1:
        raise mismatch("DATA_DIFF_TYPES", "The value and the bounds of `width_bucket` must be of one type.")
    return t.LONG


def _bucket(_: Apply, *args: str) -> str:
    value, start, end = (typed(arg, t.DOUBLE) for arg in args[:3])
    count = args[3]
    is_valid = f"{count} BETWEEN 1 AND {2**63 - 2} AND NOT isnan({value}) AND isfinite({start}) AND isfinite({end})"
    inside = f"CAST(trunc({count} * ({value} - {start}) / ({end} - {start})) AS BIGINT) + 1"
    rising = f"CASE WHEN {value} < {start} THEN 0 WHEN {value} >= {end} THEN {count} + 1 ELSE {inside} END"
    falling = f"CASE WHEN {value} > {start} THEN 0 WHEN {value} <= {end} THEN {count} + 1 ELSE {inside} END"
    return (
        f"CASE WHEN {is_valid} THEN CASE WHEN {start} < {end} THEN {rising} WHEN {start} > {end} THEN {falling} END END"
    )


@scalar(takes=[_REAL, _REAL, _REAL, t.LONG], returns=_bucket_type, duckdb=_bucket, nullable=True)
def width_bucket(v: ColumnOrName, min: ColumnOrName, max: ColumnOrName, numBucket: ColumnOrName | int) -> Column:
    """The value's bucket, from 1, among equal ones from `min` to `max`; 0 before them, and one more after them."""
    return call("width_bucket", v, min, max, numBucket)
