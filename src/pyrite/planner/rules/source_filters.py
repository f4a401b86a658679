"""Turns a filter's simple conditions into the plain values that stores read."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import PySparkException
from pyrite.model.expressions import Attribute, Expr, unaliased
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, Cast
from pyrite.planner.coercion import as_decimal
from pyrite.planner.constants import evaluate
from pyrite.planner.functions.registry import Kind
from pyrite.planner.operators.access import FIELD
from pyrite.planner.operators.logic import conjuncts
from pyrite.storage.stores import filters as f

_MIRRORED = {"=": "=", "<=>": "<=>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_COMPARISONS: dict[str, Any] = {symbol: kind for kind, symbol in f.SYMBOLS.items()} | {
    "<=>": f.EqualNullSafe,
    "startswith": f.StringStartsWith,
    "endswith": f.StringEndsWith,
    "contains": f.StringContains,
}
# By whether a LIKE pattern starts, and ends, with a wildcard.
_PATTERNS = {
    (False, False): f.EqualTo,
    (False, True): f.StringStartsWith,
    (True, False): f.StringEndsWith,
    (True, True): f.StringContains,
}
_PLAIN_TYPES = (t.BooleanType, t.NumericType, t.BinaryType, t.DateType, t.TimestampType, t.TimestampNTZType)

Fields = Mapping[int, t.StructField]
"""The source's fields, by the ids of the scan's columns."""


class _NotPlain(Exception):
    """A condition has no form as a filter."""


def offer_filters(plan: p.Filter, scan: p.Scan) -> p.Plan:
    schema = scan.source.schema
    fields = {column.id: schema[n] for column, n in zip(scan.columns, scan.positions, strict=True) if n < len(schema)}
    filters: list[f.Filter] = []
    for condition in conjuncts(plan.condition):
        try:
            filters += _filters(condition, fields)
        except _NotPlain:
            continue
    return plan.replace(child=scan.replace(source=scan.source.with_filters(filters))) if filters else plan


def _filters(condition: Expr, fields: Fields) -> list[f.Filter]:
    """Filters that together mean what the condition does."""
    condition = unaliased(condition)
    if isinstance(condition, Apply) and condition.function.name == "between":
        value, low, high = condition.args
        return [_comparison(">=", value, low, fields), _comparison("<=", value, high, fields)]
    return [_filter(condition, fields)]


def _filter(condition: Expr, fields: Fields) -> f.Filter:
    condition = unaliased(condition)
    if not isinstance(condition, Apply) or condition.function is FIELD:
        return f.EqualTo(_column(condition, fields)[0], True)
    if condition.function.kind is Kind.PYTHON:
        raise _NotPlain
    match condition.function.name, condition.args:
        case "not", [child]:
            return f.Not(_filter(child, fields))
        case "isnull", [child]:
            return f.IsNull(_column(child, fields)[0])
        case "isnotnull", [child]:
            return f.IsNotNull(_column(child, fields)[0])
        case "in", [child, *items] if items:
            path, kind = _column(child, fields)
            return f.In(path, tuple(_value(item, kind) for item in items))
        case "like", [child, pattern]:
            return _like(_column(child, fields)[0], _value(pattern, t.STRING))
        case name, [left, right] if name in _COMPARISONS:
            return _comparison(name, left, right, fields)
    raise _NotPlain


def _comparison(name: str, left: Expr, right: Expr, fields: Fields) -> f.Filter:
    if left.is_constant and name in _MIRRORED:
        name, left, right = _MIRRORED[name], right, left
    path, kind = _column(left, fields)
    if name not in _MIRRORED and kind != t.STRING:
        raise _NotPlain
    return _COMPARISONS[name](path, _value(right, kind))


def _like(path: f.ColumnPath, pattern: str) -> f.Filter:
    text = pattern.strip("%")
    if not text or set(text) & set("%_\\"):
        raise _NotPlain
    return _PATTERNS[pattern.startswith("%"), pattern.endswith("%")](path, text)


def _column(expr: Expr, fields: Fields) -> tuple[f.ColumnPath, t.DataType]:
    expr = unaliased(expr)
    if isinstance(expr, Attribute) and expr.id in fields:
        return (fields[expr.id].name,), fields[expr.id].dataType
    if isinstance(expr, Apply) and expr.function is FIELD:
        path, struct = _column(expr.args[0], fields)
        if isinstance(struct, t.StructType):
            field = struct[expr.value(1)]
            return (*path, field.name), field.dataType
    if isinstance(expr, Cast) and _holds_all(expr.type, expr.child.type):
        return _column(expr.child, fields)
    raise _NotPlain


def _is_exact(kind: t.DataType) -> bool:
    return isinstance(kind, t.IntegralType | t.DecimalType)


def _holds_all(wide: t.DataType, narrow: t.DataType) -> bool:
    if not _is_exact(wide) or not _is_exact(narrow):
        return wide == narrow
    if isinstance(wide, t.IntegralType):
        return isinstance(narrow, t.IntegralType) and narrow.bits <= wide.bits
    a, b = as_decimal(wide), as_decimal(narrow)
    return a.precision - b.precision >= a.scale - b.scale >= 0


def _value(expr: Expr, kind: t.DataType) -> Any:
    """A constant as a value of the type `kind`, if it is exactly one."""
    is_plain = kind == t.STRING or isinstance(kind, _PLAIN_TYPES)
    is_python = any(call.function.kind is Kind.PYTHON for call in expr.find(Apply))
    if not is_plain or not expr.is_constant or is_python:
        raise _NotPlain
    try:
        value = evaluate(expr)
        if value is None or value != value:
            raise _NotPlain
        if _is_exact(kind) and _is_exact(expr.type):
            return _exact_number(value, kind)
        if kind == t.DOUBLE and isinstance(expr.type, t.IntegralType):
            return float(value)
        if expr.type != kind:
            raise _NotPlain
        return t.EPOCH_UTC + dt.timedelta(microseconds=value) if kind == t.TIMESTAMP else kind.fromInternal(value)
    except (PySparkException, OverflowError, ValueError):  # The query will tell, or Python has no such date.
        raise _NotPlain from None


def _exact_number(value: int | Decimal, kind: t.DataType) -> int | Decimal:
    digits = as_decimal(kind)
    numerator, denominator = value.as_integer_ratio()
    unscaled, remainder = divmod(numerator * 10**digits.scale, denominator)
    limit = 1 << (kind.bits - 1) if isinstance(kind, t.IntegralType) else 10**digits.precision
    if remainder or abs(unscaled) >= limit:
        raise _NotPlain
    return unscaled if isinstance(kind, t.IntegralType) else Decimal(f"{unscaled}E-{digits.scale}")
