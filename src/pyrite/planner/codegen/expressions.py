"""Lowers expressions to DuckDB SQL."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Attribute, Expr, Lambda, Literal, OuterReference, Variable, Wrapper
from pyrite.native import casts
from pyrite.native.literals import literal
from pyrite.native.sql import ONCE, let
from pyrite.native.types import typed
from pyrite.planner.calls import Apply, Cast, Folded, Subquery
from pyrite.planner.functions.registry import Kind, fill

SubqueryWriter = Callable[[Subquery, "Lowerer"], str]


class Lowerer:
    def __init__(
        self,
        columns: Mapping[int, str],
        subquery: SubqueryWriter | None = None,
        variables: Mapping[int, str] | None = None,
    ) -> None:
        self._columns = columns
        self._subquery = subquery
        self.variables = variables or {}
        """The SQL of lambda parameters and of outer references."""

    def lower(self, expr: Expr) -> str:
        match expr:
            case Attribute():
                return self._columns[expr.id]
            case Literal():
                return literal(expr.value, expr.type)
            case Apply():
                return self._apply(expr.function.rewritten(expr) if expr.function.rewritten else expr)
            case Folded():
                return self.lower(expr.literal)
            case Cast():
                return casts.cast(self.lower(expr.child), expr.child.type, expr.type, expr.mode, expr.zone)
            case Variable() | OuterReference():
                return self.variables[expr.id]
            case Subquery() if self._subquery:
                return self._subquery(expr, self)
            case Wrapper():
                return self.lower(expr.child)
        raise AssertionError(expr)

    def _with(self, ids: Sequence[int], values: Sequence[str]) -> Lowerer:
        return Lowerer(self._columns, self._subquery, {**self.variables, **dict(zip(ids, values, strict=True))})

    def _apply(self, call: Apply) -> str:
        function = call.function
        assert function.kind in (Kind.SCALAR, Kind.GENERATOR) and not function.positional, function.name

        def body(*values: str) -> str:
            if call.formula is not None:
                return self._with(call.formula.variables, values).lower(call.formula.body)
            remaining = iter(values)
            args = [self._callable(arg) if isinstance(arg, Lambda) else next(remaining) for arg in call.args]
            assert function.duckdb is not None
            return fill(function.duckdb, call, *args)

        sql = let(body, *[self.lower(arg) for arg in call.args if not isinstance(arg, Lambda)])
        if call.formula is None and not function.exact:
            sql = as_declared(sql, _lowered_type(call))
        return sql if function.deterministic else ONCE + sql

    def _callable(self, function: Lambda) -> Callable[..., str]:
        def body(*values: Any) -> str:
            return self._with(function.parameters, values).lower(function.child)

        return lambda *values: let(body, *values[: len(function.parameters)])


def _lowered_type(call: Apply) -> t.DataType:
    if call.function.kind is Kind.GENERATOR:
        assert isinstance(call.type, t.StructType)
        return t.ArrayType(call.type[0].dataType if len(call.type) == 1 else call.type)
    return t.ArrayType(call.type) if call.function.expands else call.type


def as_declared(sql: str, kind: t.DataType) -> str:
    """DuckDB's functions have their own ideas about widths; the cast holds them to Spark's."""
    return f"({sql})" if kind in (t.BOOLEAN, t.STRING) else typed(sql, kind)


def lower_constant(expr: Expr) -> str:
    return typed(Lowerer({}).lower(expr), expr.type)
