"""The values of constant expressions."""

from __future__ import annotations

from typing import Any

from pyrite.model.expressions import Expr
from pyrite.native.database import Database
from pyrite.native.kernels import Owner, owned_by
from pyrite.planner.calls import Folded, as_literal
from pyrite.planner.codegen.expressions import lower_constant


def evaluate(expr: Expr) -> Any:
    """The value, in its internal form."""
    literal = as_literal(expr)
    if literal is not None:
        return literal.value
    from pyrite.native.arrow import values_of

    kernels: Owner = set()
    with owned_by(kernels):
        sql = f"SELECT {lower_constant(expr)}"
    with Database.current().cursor(sql) as cursor:
        return values_of(cursor.sql(sql).to_arrow_table().column(0), expr.type)[0]


def fold(expr: Expr) -> Expr:
    return expr if as_literal(expr) else Folded.of(evaluate(expr), expr)
