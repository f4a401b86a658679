"""Multiplying and dividing intervals by numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal

from pyrite.model import types as t
from pyrite.model.datetimes import DAY
from pyrite.model.errors import ArithmeticException
from pyrite.model.numbers import EXACT
from pyrite.native import decimals
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import let
from pyrite.native.types import duck_type

Span = tuple[int, int, int]


def scaled_count(symbol: str, count: str, kind: t.DataType, number: str, number_type: t.DataType) -> str:
    """An interval times or over a number, rounded half up. NULL if that does not fit."""
    if isinstance(number_type, t.FloatType | t.DoubleType):
        result = f"round({count} {symbol} CAST({number} AS DOUBLE))"
    elif isinstance(number_type, t.DecimalType) and number_type.precision > 18:
        result = row_kernel(_by_wide_decimal, t.LONG, (count, kind), (number, number_type), constants=[symbol])
    elif isinstance(number_type, t.DecimalType):
        digits, unit = decimals.unscaled(number, number_type), str(10**number_type.scale)
        factor, divisor = (digits, unit) if symbol == "*" else (unit, digits)
        result = let(_rounded_quotient, f"(CAST({count} AS HUGEINT) * {factor})", f"CAST({divisor} AS HUGEINT)")
    elif symbol == "*":
        return f"TRY(CAST(CAST({count} AS BIGINT) * {number} AS {duck_type(kind)}))"
    else:
        result = _rounded_quotient(f"CAST({count} AS HUGEINT)", f"CAST({number} AS HUGEINT)")
    return f"TRY_CAST({result} AS {duck_type(kind)})"


def _rounded_quotient(dividend: str, divisor: str) -> str:
    return f"((2 * {dividend} + sign({dividend}) * abs({divisor})) // (2 * {divisor}))"


def _by_wide_decimal(symbol: str, count: int, number: Decimal) -> int | None:
    result = int(EXACT.to_integral_value((EXACT.multiply if symbol == "*" else EXACT.divide)(count, number)))
    return result if t.LONG.holds(result) else None


def scaled_span(symbol: str, strict: bool, is_try: bool, span: Span, number: float) -> Span | None:
    """A calendar interval times or over a number. A fraction of a month is dropped; that of a day goes to the time."""
    months, days, micros = (part * number if symbol == "*" else part / number for part in span)
    if (strict or is_try) and not (abs(months) < 2**31 and abs(days) < 2**31 and abs(micros) < 2**63):
        if is_try:
            return None
        raise ArithmeticException("The interval is too long.", "ARITHMETIC_OVERFLOW")
    whole_days = _saturated(days, 32)
    return _saturated(months, 32), whole_days, _saturated(micros + DAY * (days - whole_days) + 0.5, 64, math.floor)


def _saturated(number: float, bits: int, whole: Callable[[float], int] = int) -> int:
    limit = 2 ** (bits - 1)
    return 0 if math.isnan(number) else whole(max(-limit, min(number, limit - 1)))
