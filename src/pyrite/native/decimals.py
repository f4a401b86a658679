"""Decimal arithmetic with Spark's rounding, which is half up. Operands keep their own types."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING

from pyrite.model.numbers import EXACT
from pyrite.model.types import LONG, MAX_PRECISION, DecimalType
from pyrite.native.kernels import arrow_kernel, row_kernel
from pyrite.native.literals import literal
from pyrite.native.sql import RAISES, let
from pyrite.native.types import typed

if TYPE_CHECKING:
    import pyarrow as pa

Operand = tuple[str, DecimalType]

# DuckDB holds up to this many digits in 64 bits, and does not widen a product by itself.
_NARROW = 18
# A double holds this many digits exactly.
_DOUBLE_DIGITS = 15


def arithmetic(operator: str, left: Operand, right: Operand, result: DecimalType, strict: bool) -> str:
    """A result that does not fit raises if `strict`, and else is NULL. A divisor must not be zero."""
    left_type, right_type = left[1], right[1]

    def body(a: str, b: str) -> str:
        operands = (a, left_type), (b, right_type)
        native, safe = (_divide if operator == "/" else _combine)(operator, *operands, result)
        native = typed(native, result)
        if result.precision == MAX_PRECISION or operator == "/":
            native = RAISES + native if strict else f"TRY({native})"
        if safe is None:
            return native
        exact = arrow_kernel(_exact, result, *operands, constants=(operator, result, strict))
        return f"CASE WHEN NOT ({safe}) THEN {exact} ELSE {native} END"

    return let(body, left[0], right[0])


def below(sql: str, kind: DecimalType, digits: int) -> str:
    """Whether a decimal is smaller in size than `10 ** digits`."""
    if digits >= kind.precision - kind.scale:
        return "true"
    return f"(abs({sql}) < {literal(Decimal(1).scaleb(digits), kind)})"


def _combine(operator: str, left: Operand, right: Operand, result: DecimalType) -> tuple[str, str | None]:
    """DuckDB's exact result, and the condition under which it has one if it may not."""
    (a, p), (b, q) = left, right
    if operator == "*":
        precision, scale = p.precision + q.precision, p.scale + q.scale
        if scale >= MAX_PRECISION:
            return "NULL", f"{a} IS NULL OR {b} IS NULL"
        safe = f"abs(CAST({a} AS DOUBLE) * CAST({b} AS DOUBLE)) < 9.9e{MAX_PRECISION - scale - 1}"
        if precision > _NARROW >= max(p.precision, q.precision):
            a = typed(a, DecimalType(_NARROW + 1, p.scale))
    else:
        scale = max(p.scale, q.scale)
        precision = max(p.precision - p.scale, q.precision - q.scale) + scale + (operator != "%")
        safe = " AND ".join(below(*operand, MAX_PRECISION - scale - 1) for operand in (left, right))
        if precision > _NARROW:
            a, b = (typed(value, DecimalType(min(precision, MAX_PRECISION), scale)) for value in (a, b))
    # Where Spark keeps the scale too, it overflows exactly when DuckDB does.
    same_limits = precision <= MAX_PRECISION or (operator == "*" and scale == result.scale)
    return f"({a} {operator} {b})", None if same_limits else safe


def _divide(_: str, left: Operand, right: Operand, result: DecimalType) -> tuple[str, str | None]:
    """In 128-bit integers."""
    (a, p), (b, q) = left, right
    shift = result.scale - p.scale + q.scale
    if not 0 <= shift < MAX_PRECISION or result.scale >= MAX_PRECISION:
        return "NULL", f"{a} IS NULL OR {b} IS NULL"
    whole = rounded_quotient(f"({unscaled(a, p)} * {10**shift}::HUGEINT)", unscaled(b, q))
    fits = p.precision + shift < MAX_PRECISION
    return scaled(whole, result.scale), None if fits else below(a, p, MAX_PRECISION - 1 - shift - p.scale)


def whole_quotient(left: Operand, right: Operand) -> str:
    """With truncation, as an integer. Past 38 digits only its low 64 bits are right."""
    operands = left, right
    scale = max(kind.scale for _, kind in operands)
    native = " // ".join(f"({unscaled(sql, kind)} * {10 ** (scale - kind.scale)}::HUGEINT)" for sql, kind in operands)
    room = MAX_PRECISION - scale
    safe = [below(sql, kind, room) for sql, kind in operands if kind.precision - kind.scale > room]
    if not safe:
        return native
    return f"CASE WHEN {' AND '.join(safe)} THEN {native} ELSE {row_kernel(_low_bits, LONG, *operands)} END"


def _low_bits(left: Decimal, right: Decimal) -> int:
    return (int(EXACT.divide_int(left, right)) + 2**63) % 2**64 - 2**63


def rounded_quotient(dividend: str, divisor: str) -> str:
    """Of two integers, half up: the dividend, with half of the divisor added, is divided with truncation."""
    return let(lambda x, y: f"(({x} + sign({x}) * (abs({y}) // 2)) // {y})", dividend, divisor)


def unscaled(sql: str, kind: DecimalType) -> str:
    """A decimal's digits, as a HUGEINT."""
    if not kind.scale:
        return f"CAST({sql} AS HUGEINT)"
    if kind.precision <= _DOUBLE_DIGITS:
        return f"CAST(CAST(CAST({sql} AS DOUBLE) * 1e{kind.scale} AS BIGINT) AS HUGEINT)"
    if kind.precision + kind.scale >= MAX_PRECISION:
        return f"CAST(replace(CAST({sql} AS VARCHAR), '.', '') AS HUGEINT)"
    return f"CAST(CAST({sql} AS DECIMAL(38,{kind.scale})) * {10**kind.scale}::DECIMAL(38,0) AS HUGEINT)"


def scaled(digits: str, scale: int) -> str:
    """The decimal whose digits are the integer `digits`."""
    whole = f"CAST({digits} AS DECIMAL(38,0))"
    return f"({whole} * '{Decimal(1).scaleb(-scale):f}'::DECIMAL({scale + 1},{scale}))" if scale else whole


def _exact(operator: str, result: DecimalType, strict: bool, left: pa.Array, right: pa.Array) -> pa.Array:
    from pyrite.native.wide_decimals import compute

    return compute(operator, result, strict, left, right)
