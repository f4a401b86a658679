"""Functions that take a lambda."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.native.sql import sql_lambda
from pyrite.planner.functions import ANY_ARRAY, Apply, lambda_of, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, lambda_column

__all__ = ["transform"]


def _element_and_index(args: Sequence[Expr], arity: int) -> list[tuple[t.DataType, bool]]:
    kind = args[0].type
    assert isinstance(kind, t.ArrayType)
    return [(kind.elementType, kind.containsNull), (t.INT, False)][:arity]


def _transform(_: Apply, items: str, function: Callable[..., str]) -> str:
    return f"list_transform({items}, {sql_lambda(lambda item, n: function(item, f'CAST({n} - 1 AS INTEGER)'), 2)})"


@scalar(
    takes=[ANY_ARRAY, lambda_of(_element_and_index)],
    returns=lambda call: t.ArrayType(call.args[1].type, call.args[1].nullable),
    duckdb=_transform,
    nullable=lambda call: call.args[0].nullable,
)
def transform(col: ColumnOrName, f: Callable[..., Column]) -> Column:
    """The array with `f(element)` or `f(element, index)` in place of each element."""
    return call("transform", col, lambda_column(f))
