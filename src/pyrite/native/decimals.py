"""Decimal arithmetic with Spark's rounding, which is half up. Operands keep their own types."""

from __future__ import annotations

from decimal import Decimal

from pyrite.model.errors import ArithmeticException
from pyrite.model.numbers import EXACT, fit_decimal
from pyrite.model.types import MAX_PRECISION, DecimalType
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import RAISES, let
from pyrite.native.types import typed

Operand = tuple[str, DecimalType]

# DuckDB holds up to this many digits in 64 bits, and does not widen a product by itself.
_NARROW = 18
_OPERATIONS = {"+": EXACT.add, "-": EXACT.subtract, "*": EXACT.multiply, "/": EXACT.divide, "%": EXACT.remainder}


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
        exact = row_kernel(_exact, result, *operands, constants=(operator, result, strict))
        return f"CASE WHEN NOT ({safe}) THEN {exact} ELSE {native} END"

    return let(body, left[0], right[0])


def _below(sql: str, digits: int) -> str:
    return f"abs(CAST({sql} AS DOUBLE)) < 9.9e{digits - 1}"


def _combine(operator: str, left: Operand, right: Operand, result: DecimalType) -> tuple[str, str | None]:
    """DuckDB's exact result, and the condition under which it has one if it may not."""
    (a, p), (b, q) = left, right
    if operator == "*":
        precision, scale = p.precision + q.precision, p.scale + q.scale
        if scale >= MAX_PRECISION:
            return "NULL", f"{a} IS NULL OR {b} IS NULL"
        safe = _below(f"CAST({a} AS DOUBLE) * CAST({b} AS DOUBLE)", MAX_PRECISION - scale)
        if precision > _NARROW >= max(p.precision, q.precision):
            a = typed(a, DecimalType(_NARROW + 1, p.scale))
    else:
        scale = max(p.scale, q.scale)
        precision = max(p.precision - p.scale, q.precision - q.scale) + scale + (operator != "%")
        safe = _below(f"abs(CAST({a} AS DOUBLE)) + abs(CAST({b} AS DOUBLE))", MAX_PRECISION - scale)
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
    return scaled(whole, result.scale), None if fits else _below(a, MAX_PRECISION - 1 - shift - p.scale)


def rounded_quotient(dividend: str, divisor: str) -> str:
    """Of two integers, half up: the dividend, with half of the divisor added, is divided with truncation."""
    return let(lambda x, y: f"(({x} + sign({x}) * (abs({y}) // 2)) // {y})", dividend, divisor)


def unscaled(sql: str, kind: DecimalType) -> str:
    """A decimal's digits, as a HUGEINT."""
    if not kind.scale:
        return f"CAST({sql} AS HUGEINT)"
    if kind.precision + kind.scale >= MAX_PRECISION:
        return f"CAST(replace(CAST({sql} AS VARCHAR), '.', '') AS HUGEINT)"
    return f"CAST(CAST({sql} AS DECIMAL(38,{kind.scale})) * {10**kind.scale}::DECIMAL(38,0) AS HUGEINT)"


def scaled(digits: str, scale: int) -> str:
    """The decimal whose digits are the integer `digits`."""
    whole = f"CAST({digits} AS DECIMAL(38,0))"
    return f"({whole} * '{Decimal(1).scaleb(-scale):f}'::DECIMAL({scale + 1},{scale}))" if scale else whole


def _exact(operator: str, result: DecimalType, strict: bool, left: Decimal, right: Decimal) -> Decimal | None:
    value = _OPERATIONS[operator](left, right)
    fitted = fit_decimal(value, result)
    if fitted is None and strict:
        message = f"{left} {operator} {right} has too many digits for {result.simpleString()}."
        raise ArithmeticException(message, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION")
    return fitted
