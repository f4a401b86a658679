"""A table's CHAR(n) columns. They are strings, padded with blanks, and so is what they are compared with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr, Literal
from pyrite.planner.calls import Folded, as_literal
from pyrite.planner.functions.registry import define
from pyrite.planner.plans import Plan, Project

if TYPE_CHECKING:
    from pyrite.planner.analyzer.analyzer import Analyzer
    from pyrite.planner.analyzer.expressions import Resolver

_COMPARISONS = frozenset(("=", "==", "<=>", "<", "<=", ">", ">=", "in"))

define("$pad", takes=(t.STRING, t.INT), returns=t.STRING, duckdb="{0} || repeat(' ', {1} - length({0}))", shown="{0}")


def marked(field: t.StructField) -> dict[str, Any]:
    """The field's metadata, which records its type if that is one that queries see as STRING."""
    is_bounded = isinstance(field.dataType, t.CharType | t.VarcharType)
    return field.metadata | {t.BOUNDED_KEY: field.dataType.simpleString()} if is_bounded else field.metadata


def _char_length(expr: Expr) -> int | None:
    declared = (expr.metadata or {}).get(t.BOUNDED_KEY, "") if isinstance(expr, Attribute) else ""
    return int(declared[5:-1]) if declared.startswith("char(") else None


def padded_columns(plan: Plan, analyzer: Analyzer) -> Plan:
    """Files that others wrote may hold the values without their blanks."""
    if not any(map(_char_length, plan.output)):
        return plan
    resolver = analyzer.resolver()

    def padded(column: Attribute) -> Attribute | Alias:
        if not (length := _char_length(column)):
            return column
        return Alias.new(resolver.call("$pad", column, Literal(length, t.INT)), column.name, column.metadata)

    return Project(tuple(map(padded, plan.output)), plan)


def padded_operands(resolver: Resolver, name: str, args: Sequence[Expr]) -> Sequence[Expr]:
    """The arguments of a call, brought to one length if it compares CHAR columns and literals."""
    if name not in _COMPARISONS or not any(map(_char_length, args)):
        return args
    literals = [as_literal(arg) if arg.type in (t.STRING, t.VOID) else None for arg in args]
    lengths = [
        len(literal.value or "") if literal else _char_length(arg) for arg, literal in zip(args, literals, strict=True)
    ]
    if None in lengths:
        return args
    length = max(length or 0 for length in lengths)

    def padded(arg: Expr, literal: Literal | None) -> Expr:
        if literal is not None:
            return arg if literal.value is None else Folded.of(literal.value.ljust(length), arg)
        return arg if _char_length(arg) == length else resolver.call("$pad", arg, Literal(length, t.INT))

    return list(map(padded, args, literals))
