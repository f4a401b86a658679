"""Dropping, filling and replacing missing values. NaN counts as missing, like NULL."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import PySparkTypeError, PySparkValueError, UnsupportedOperationException
from pyrite.model.expressions import Attribute, Expr
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.functions import ANY, define, same_as
from pyrite.sql.arguments import name_expr, value_expr, wrong_type

if TYPE_CHECKING:
    from pyrite.sql.dataframe.frame import DataFrame

Subset = str | Sequence[str] | None
_UNSET: Any = object()

define(
    "$nan_as_null",
    takes=[ANY],
    returns=same_as(0),
    duckdb=lambda call, x: f"CASE WHEN NOT isnan({x}) THEN {x} END" if call.type in (t.FLOAT, t.DOUBLE) else x,
    nullable=lambda call: call.args[0].nullable or call.type in (t.FLOAT, t.DOUBLE),
)
define("$nullable", takes=[ANY], returns=same_as(0), duckdb="{0}", nullable=True)


def _columns(self: DataFrame, subset: Subset) -> list[Expr]:
    if subset is None:
        return list(self._plan.output)
    if not isinstance(subset, str | list | tuple):
        raise wrong_type("subset", "a name or a list of names", subset)
    names = [subset] if isinstance(subset, str) else subset
    return self.sparkSession._analyzer().resolver(self._plan).resolve_all([name_expr(name) for name in names])


def _whole_columns(self: DataFrame, subset: Subset) -> list[Attribute]:
    named = _columns(self, subset)
    columns = [column for column in named if isinstance(column, Attribute)]
    if len(columns) < len(named):
        message = "A value inside a struct can't be replaced in this way. Use withField."
        raise UnsupportedOperationException(message, "UNSUPPORTED_FEATURE.REPLACE_NESTED_COLUMN")
    return columns


def _family(value: Any) -> type[t.DataType] | None:
    """The columns that a Python value applies to."""
    if isinstance(value, bool):
        return t.BooleanType
    if isinstance(value, int | float):
        return t.NumericType
    return t.StringType if isinstance(value, str) else None


def _with_changes(self: DataFrame, changes: dict[int, Expr]) -> DataFrame:
    return self._select([s.As(changes[c.id], (c.name,)) if c.id in changes else c for c in self._plan.output])


def _as_type_of(value: Any, column: Expr) -> Expr:
    literal = value_expr(value)
    return literal if value is None or literal.type == column.type else s.CastTo(literal, column.type)


def dropna(self: DataFrame, how: str = "any", thresh: int | None = None, subset: Subset = None) -> DataFrame:
    """Drop the rows in which any, or all, values are missing; or that have fewer than `thresh` present."""
    if how not in ("any", "all"):
        raise PySparkValueError(f'`how` must be "any" or "all", not {how!r}.', "VALUE_NOT_ALLOWED")
    present = [s.call("isnotnull", s.call("$nan_as_null", column)) for column in _columns(self, subset)]
    needed = thresh if thresh is not None else len(present) if how == "any" else 1
    condition: Expr
    if present and needed in (1, len(present)):
        condition = reduce(lambda a, b: s.call("or" if needed == 1 else "and", a, b), present)
    else:
        condition = s.call(">=", _count_true(present), value_expr(needed))
    return self._derive(q.Where(condition, self._plan))


def _count_true(tests: Sequence[Expr]) -> Expr:
    """Summed by halves, since DuckDB's time to plan a sum grows with the square of its depth."""
    if half := len(tests) // 2:
        return s.call("+", _count_true(tests[:half]), _count_true(tests[half:]))
    return s.CastTo(tests[0], t.INT) if tests else value_expr(0)


def fillna(self: DataFrame, value: Any, subset: Subset = None) -> DataFrame:
    """Fill the columns of `value`'s kind with it; or, given a dict, each named column with its value."""
    if isinstance(value, dict):
        fills = list(zip(_whole_columns(self, list(value)), value.values(), strict=True))
    elif (family := _family(value)) is not None:
        columns = [column for column in _columns(self, subset) if isinstance(column, Attribute)]
        fills = [(column, value) for column in columns if isinstance(column.type, family)]
    else:
        raise wrong_type("value", "a bool, a number, a string or a dict", value)
    changes: dict[int, Expr] = {}
    for column, fill in fills:
        filled = s.call("coalesce", s.call("$nan_as_null", column), _as_type_of(fill, column))
        # Spark takes a bare number as a double, whose cast to an exact type counts as nullable.
        is_cast = not isinstance(value, dict) and isinstance(column.type, t.IntegralType | t.DecimalType)
        changes[column.id] = s.call("$nullable", filled) if is_cast and column.nullable else filled
    return _with_changes(self, changes)


def replace(self: DataFrame, to_replace: Any, value: Any = _UNSET, subset: Subset = None) -> DataFrame:
    """Replace values by a dict, or by two lists, or one value or list by one value."""
    if isinstance(to_replace, dict):
        pairs = list(to_replace.items())
    elif value is _UNSET:
        raise PySparkTypeError("`value` is needed unless `to_replace` is a dict.", "ARGUMENT_REQUIRED")
    else:
        olds = list(to_replace) if isinstance(to_replace, list | tuple) else [to_replace]
        news = list(value) if isinstance(value, list | tuple) else [value] * len(olds)
        if len(olds) != len(news):
            raise PySparkValueError("`to_replace` and `value` differ in length.", "LENGTH_SHOULD_BE_THE_SAME")
        pairs = list(zip(olds, news, strict=True))
    families = {_family(old) for old, _ in pairs} | {_family(new) for _, new in pairs if new is not None}
    if len(families) > 1 or None in families:
        raise PySparkValueError("The values must all be numbers, all strings or all bools.", "MIXED_TYPE_REPLACEMENT")
    changes: dict[int, Expr] = {}
    for column in _whole_columns(self, subset):
        if any(family and isinstance(column.type, family) for family in families):
            branches = [(s.call("=", column, value_expr(old)), _as_type_of(new, column)) for old, new in pairs]
            changes[column.id] = s.call("when", *[part for branch in branches for part in branch], column)
    return _with_changes(self, changes)


class DataFrameNaFunctions:
    """`df.na`."""

    def __init__(self, df: DataFrame) -> None:
        self.df = df
        self.drop = df.dropna
        self.fill = df.fillna
        self.replace = df.replace
