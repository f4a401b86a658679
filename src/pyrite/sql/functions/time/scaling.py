"""Multiplying and dividing intervals by numbers."""

from __future__ import annotations

from decimal import Decimal

from pyrite.model import types as t
from pyrite.model.datetimes import DAY
from pyrite.model.numbers import EXACT
from pyrite.native import decimals
from pyrite.native.casts import Mode, cast
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import bound, let
from pyrite.native.types import duck_type
from pyrite.sql.functions.time.common import calendar_parts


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


def scaled_span(symbol: str, span: str, number: str, when_too_long: str | None) -> str:
    """A calendar interval times or over a number. A fraction of a month is dropped; that of a day goes to the time.

    Without `when_too_long`, each part stops at its limit.
    """

    def build(months: str, days: str, micros: str) -> str:
        def whole(part: str, kind: t.DataType) -> str:
            return cast(part, t.DOUBLE, kind, Mode.LEGACY, "UTC")

        time = whole(f"floor({micros} + {DAY} * ({days} - {whole(days, t.INT)}) + 5e-1)", t.LONG)
        result = f"to_months({whole(months, t.INT)}) + to_days({whole(days, t.INT)}) + to_microseconds({time})"
        fits = f"abs({months}) < {2**31} AND abs({days}) < {2**31} AND abs({micros}) < {2**63}::DOUBLE"
        return f"CASE WHEN NOT ({fits}) THEN {when_too_long} ELSE {result} END" if when_too_long else result

    return bound(build, *[f"CAST({part} AS DOUBLE) {symbol} CAST({number} AS DOUBLE)" for part in calendar_parts(span)])
