"""Signs, remainders, extremes, and arithmetic that gives NULL in place of an error."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.native.casts import Mode
from pyrite.native.sql import let
from pyrite.planner import coercion
from pyrite.planner.functions import Apply, cast_to, mismatch, one_of, same_as, scalar
from pyrite.planner.functions.parameters import is_orderable
from pyrite.planner.operators import arithmetic
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = ["abs", "greatest", "isnan", "least", "pmod"]


def _absolute(call: Apply, value: str) -> str:
    return arithmetic.overflowing("abs({})".format, call.type, Mode.of(call.ansi), value)


@scalar(takes=[arithmetic.SIGNED], returns=same_as(0), duckdb=_absolute)
def abs(col: ColumnOrName) -> Column:
    """The value without its sign."""
    return call("abs", col)


def _positive_remainder(call: Apply, a: str, b: str) -> str:
    remainder = arithmetic.lower_arithmetic("%", call, a, b)
    return let(lambda r: f"CASE WHEN {r} < 0 AND {b} > 0 THEN ({r} + {b}) % {b} ELSE {r} END", remainder)


@scalar(
    takes=partial(arithmetic.numeric_operands, "pmod"),
    returns=partial(arithmetic.result_type, "%"),
    duckdb=_positive_remainder,
    nullable=True,
)
def pmod(dividend: ColumnOrName | float, divisor: ColumnOrName | float) -> Column:
    """The remainder, which is never negative for a positive divisor."""
    return call("pmod", dividend, divisor)


_FLOATING = one_of(t.DOUBLE, t.FLOAT)


@scalar(takes=[_FLOATING], returns=t.BOOLEAN, duckdb="coalesce(isnan({0}), false)", nullable=False)
def isnan(col: ColumnOrName) -> Column:
    """Whether the value is NaN."""
    return call("isnan", col)


def _comparable(name: str, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) < 2:
        raise AnalysisException(f"`{name}` takes 2 or more arguments.", "WRONG_NUM_ARGS.WITHOUT_SUGGESTION")
    common = coercion.common_type([arg.type for arg in args], semantics.ansi, promote_strings=False)
    if common is None:
        listed = ", ".join(t.sql_name(arg.type) for arg in args)
        raise mismatch("DATA_DIFF_TYPES", f"The arguments of `{name}` have no type in common: {listed}.")
    if not is_orderable(common):
        raise mismatch("INVALID_ORDERING_TYPE", f"`{name}` can't compare values of the type {t.sql_name(common)}.")
    return [cast_to(arg, common, semantics) for arg in args]


def _extreme(name: str, order: str) -> Callable[..., Any]:
    def lower(call: Apply, *args: str) -> str:
        if isinstance(call.type, t.AtomicType):
            return f"{name}({', '.join(args)})"
        # Inside arrays and structs, Spark puts NULL first and DuckDB last.
        keys = ", ".join(f"CASE WHEN {x} IS NOT NULL THEN create_sort_key({x}, 'ASC NULLS FIRST') END" for x in args)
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
