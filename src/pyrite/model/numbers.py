"""Numbers as Java has them."""

from __future__ import annotations

import decimal
import math
import struct
from decimal import Decimal

from pyrite.model.types import DecimalType, IntegralType

EXACT = decimal.Context(prec=200, rounding=decimal.ROUND_HALF_UP, traps=[decimal.InvalidOperation])
"""Wide enough for any product or quotient of two Spark decimals."""


def to_float32(value: float) -> float:
    try:
        return struct.unpack("f", struct.pack("f", value))[0]
    except OverflowError:
        return math.copysign(math.inf, value)


def format_float(value: float, single: bool = False) -> str:
    """The shortest digits that identify the number, in scientific notation outside 0.001 to 10,000,000."""
    if not math.isfinite(value):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[repr(value)]
    text = repr(value)
    if single:
        candidates = (f"{value:.{digits}e}" for digits in range(1, 9))
        text = next(candidate for candidate in candidates if to_float32(float(candidate)) == value)
    number = Decimal(text).normalize(EXACT)
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        plain = format(number, "f")
        return plain if "." in plain else plain + ".0"
    sign, digits, _ = number.as_tuple()
    fraction = "".join(map(str, digits[1:])) or "0"
    return f"{'-' * sign}{digits[0]}.{fraction}E{number.adjusted()}"


def fit_decimal(value: Decimal, kind: DecimalType) -> Decimal | None:
    """`value` rounded half up to the type's scale, or None if it does not fit."""
    whole_digits = kind.precision - kind.scale
    if not value.is_finite() or (value and value.adjusted() >= whole_digits):
        return None
    rounded = value.quantize(Decimal(1).scaleb(-kind.scale), context=EXACT)
    if not rounded:
        return rounded.copy_abs()
    return rounded if rounded.adjusted() < whole_digits else None


def decimal_type_of(value: Decimal) -> DecimalType:
    """The narrowest type that holds `value` as it is written."""
    _, digits, exponent = value.as_tuple()
    assert isinstance(exponent, int)
    scale = max(-exponent, 0)
    return DecimalType(max(len(digits) + max(exponent, 0), scale), scale)


def integer_as_decimal(kind: IntegralType) -> DecimalType:
    return DecimalType({8: 3, 16: 5, 32: 10, 64: 20}[kind.bits], 0)
