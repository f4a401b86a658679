"""Decimal arithmetic whose exact result may pass 128 bits, on arrays of Python's integers."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from pyrite.model.errors import ArithmeticException
from pyrite.model.types import DecimalType
from pyrite.native.buffers import bitmap, flags, slots

_HALVES = np.dtype([("low", "u8"), ("high", "i8")])
_ALIGNED: dict[str, Callable[..., np.ndarray]] = {
    "+": np.add,
    "-": np.subtract,
    "%": lambda a, b: np.sign(a) * (abs(a) % abs(b)),
}


def compute(operator: str, result: DecimalType, strict: bool, left: pa.Array, right: pa.Array) -> pa.Array:
    """A result that does not fit raises if `strict`, and else is NULL."""
    present = flags(left.is_valid()) & flags(right.is_valid())
    digits = _rounded(operator, result.scale, left, right)
    fits = abs(digits) < 10**result.precision
    if strict and (too_long := np.flatnonzero(present & ~fits)).size:
        a, b = (array[int(too_long[0])].as_py() for array in (left, right))
        message = f"{a} {operator} {b} has too many digits for {result.simpleString()}."
        raise ArithmeticException(message, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION")
    digits[~fits] = 0
    halves = np.empty(len(digits), _HALVES)
    halves["low"], halves["high"] = digits & 2**64 - 1, digits >> 64
    buffers = [bitmap(present & fits), pa.py_buffer(halves.tobytes())]
    return pa.Array.from_buffers(pa.decimal128(result.precision, result.scale), len(digits), buffers)


def _digits(decimals: pa.Array) -> np.ndarray:
    halves = slots(decimals, _HALVES)
    return (halves["high"].astype(object) << 64) + halves["low"].astype(object)


def _rounded(operator: str, scale: int, left: pa.Array, right: pa.Array) -> np.ndarray:
    """The result's digits at `scale`, rounded half up."""
    a, b = _digits(left), _digits(right)
    a_scale, b_scale = left.type.scale, right.type.scale
    divisor: np.ndarray | int = 1
    if operator in "/%":
        # Only a row that is NULL has a zero here.
        b[b == 0] = 1
    if operator == "*":
        exact, exact_scale = a * b, a_scale + b_scale
    elif operator == "/":
        exact, divisor, exact_scale = np.where(b < 0, -a, a), abs(b), a_scale - b_scale
    else:
        exact_scale = max(a_scale, b_scale)
        a, b = a * 10 ** (exact_scale - a_scale), b * 10 ** (exact_scale - b_scale)
        exact = _ALIGNED[operator](a, b)
    if scale > exact_scale:
        exact = exact * 10 ** (scale - exact_scale)
    else:
        divisor = divisor * 10 ** (exact_scale - scale)
    size = (abs(exact) + divisor // 2) // divisor
    return np.negative(size, out=size, where=exact < 0)
