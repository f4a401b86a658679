"""Powers, logarithms and trigonometry."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.native.kernels import arrow_kernel
from pyrite.native.literals import literal
from pyrite.planner.functions import Apply, optional, scalar
from pyrite.planner.functions.registry import Lowering
from pyrite.sql.functions.build import Column, ColumnOrName, call, deprecated

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "cos",
    "cosh",
    "cot",
    "csc",
    "degrees",
    "e",
    "exp",
    "expm1",
    "hypot",
    "ln",
    "log",
    "log1p",
    "log2",
    "log10",
    "pi",
    "pow",
    "power",
    "radians",
    "sec",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "toDegrees",
    "toRadians",
]


def _real(duckdb: Lowering, shown: str | None = None, **details: Any) -> Callable[..., Any]:
    """The entry of a function from a double to a double. Most show their name in capitals."""
    show = shown or (lambda call, value: f"{call.name.upper()}({value})")
    return scalar(takes=[t.DOUBLE], returns=t.DOUBLE, duckdb=duckdb, nullable=True, shown=show, **details)


def _double(value: float) -> str:
    return literal(value, t.DOUBLE)


def _compute(name: str, values: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    return pc.call_function(name, [values])


def _in_arrow(name: str, value: str) -> str:
    """For what DuckDB lacks."""
    return arrow_kernel(_compute, t.DOUBLE, (value, t.DOUBLE), constants=[name])


@scalar(returns=t.DOUBLE, duckdb=_double(math.e), shown="E()")
def e() -> Column:
    """Euler's number."""
    return call("e")


@scalar(returns=t.DOUBLE, duckdb="pi()", shown="PI()")
def pi() -> Column:
    """The ratio of a circle's circumference to its diameter."""
    return call("pi")


@_real("sqrt({0})")
def sqrt(col: ColumnOrName) -> Column:
    """The square root; NaN for a negative number."""
    return call("sqrt", col)


@_real("cbrt({0})")
def cbrt(col: ColumnOrName) -> Column:
    """The cube root."""
    return call("cbrt", col)


@_real("exp({0})")
def exp(col: ColumnOrName) -> Column:
    """Euler's number to the power of the value."""
    return call("exp", col)


@_real(lambda _, x: _in_arrow("expm1", x))
def expm1(col: ColumnOrName) -> Column:
    """`exp(col) - 1`, accurate also near zero."""
    return call("expm1", col)


def _power(call: Apply, base: str, exponent: str) -> str:
    known = call.literal(1)
    if known is not None and known.value == 2:
        return f"{base} * {base}"
    native = f"pow({base}, {exponent})"
    if known is not None and math.isfinite(known.value or 0):
        return native
    # C gives 1 for these.
    return f"CASE WHEN abs({base}) = 1 AND NOT isfinite({exponent}) THEN 'nan'::DOUBLE ELSE {native} END"


@scalar(
    takes=[t.DOUBLE, t.DOUBLE],
    returns=t.DOUBLE,
    duckdb=_power,
    shown=lambda call, *args: f"{'pow' if call.name == 'pow' else 'POWER'}({', '.join(args)})",
    aliases=["power"],
)
def pow(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """`col1` to the power of `col2`."""
    return call("power", col1, col2)


power = pow


def _hypotenuse(_: Apply, a: str, b: str) -> str:
    def scaled_by(factor: float) -> str:
        x, y = (f"({side} * {_double(factor)})" for side in (a, b))
        return f"sqrt({x} * {x} + {y} * {y}) / {_double(factor)}"

    longer = f"greatest(abs({a}), abs({b}))"
    # Scaling by a power of two is exact, and keeps the squares in range.
    return (
        f"CASE WHEN {a} IS NULL OR {b} IS NULL THEN NULL WHEN isinf({a}) OR isinf({b}) THEN 'inf'::DOUBLE "
        f"WHEN {longer} > 1e150 THEN {scaled_by(2.0**-600)} WHEN {longer} < 1e-150 THEN {scaled_by(2.0**600)} "
        f"ELSE sqrt({a} * {a} + {b} * {b}) END"
    )


@scalar(takes=[t.DOUBLE, t.DOUBLE], returns=t.DOUBLE, duckdb=_hypotenuse, shown="HYPOT({args})")
def hypot(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """`sqrt(col1 ** 2 + col2 ** 2)`, with no overflow on the way."""
    return call("hypot", col1, col2)


@_real("CASE WHEN {0} > 0 THEN ln({0}) END", shown="ln({0})")
def ln(col: ColumnOrName) -> Column:
    """The natural logarithm; NULL unless the value is positive."""
    return call("ln", col)


def _logarithm(_: Apply, *args: str) -> str:
    positive = " AND ".join(f"{arg} > 0" for arg in args)
    return f"CASE WHEN {positive} THEN {' / '.join(f'ln({arg})' for arg in reversed(args))} END"


@scalar(
    takes=[t.DOUBLE, optional(t.DOUBLE)],
    returns=t.DOUBLE,
    duckdb=_logarithm,
    nullable=True,
    shown=lambda _, *args: f"LOG({args[0] if len(args) == 2 else 'E()'}, {args[-1]})",
)
def log(arg1: ColumnOrName | float, arg2: ColumnOrName | None = None) -> Column:
    """The logarithm of `arg2` to the base `arg1`; with one argument, its natural logarithm."""
    return call("ln", arg1) if arg2 is None else call("log", arg1, arg2)


@_real("CASE WHEN {0} > 0 THEN log10({0}) END")
def log10(col: ColumnOrName) -> Column:
    """The logarithm to the base 10."""
    return call("log10", col)


@_real("CASE WHEN {0} > 0 THEN ln({0}) / ln(2) END")
def log2(col: ColumnOrName) -> Column:
    """The logarithm to the base 2."""
    return call("log2", col)


@_real(lambda _, x: _in_arrow("log1p", f"CASE WHEN {x} > -1 THEN {x} END"))
def log1p(col: ColumnOrName) -> Column:
    """`ln(1 + col)`, accurate also near zero."""
    return call("log1p", col)


@_real("sin({0})")
def sin(col: ColumnOrName) -> Column:
    """The sine of an angle in radians."""
    return call("sin", col)


@_real("cos({0})")
def cos(col: ColumnOrName) -> Column:
    """The cosine of an angle in radians."""
    return call("cos", col)


@_real("tan({0})")
def tan(col: ColumnOrName) -> Column:
    """The tangent of an angle in radians."""
    return call("tan", col)


@_real("1 / tan({0})")
def cot(col: ColumnOrName) -> Column:
    """The cotangent of an angle in radians."""
    return call("cot", col)


@_real("1 / cos({0})")
def sec(col: ColumnOrName) -> Column:
    """The secant of an angle in radians."""
    return call("sec", col)


@_real("1 / sin({0})")
def csc(col: ColumnOrName) -> Column:
    """The cosecant of an angle in radians."""
    return call("csc", col)


@_real("asin({0})")
def asin(col: ColumnOrName) -> Column:
    """The angle, in radians, that has this sine."""
    return call("asin", col)


@_real("acos({0})")
def acos(col: ColumnOrName) -> Column:
    """The angle, in radians, that has this cosine."""
    return call("acos", col)


@_real("atan({0})")
def atan(col: ColumnOrName) -> Column:
    """The angle, in radians, that has this tangent."""
    return call("atan", col)


# Adding zero turns -0.0 into 0.0.
@scalar(takes=[t.DOUBLE, t.DOUBLE], returns=t.DOUBLE, duckdb="atan2({0} + 0e0, {1} + 0e0)", shown="ATAN2({args})")
def atan2(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """The angle, in radians, of the point whose y is `col1` and whose x is `col2`."""
    return call("atan2", col1, col2)


@_real("sinh({0})")
def sinh(col: ColumnOrName) -> Column:
    """The hyperbolic sine."""
    return call("sinh", col)


@_real("cosh({0})")
def cosh(col: ColumnOrName) -> Column:
    """The hyperbolic cosine."""
    return call("cosh", col)


@_real("tanh({0})")
def tanh(col: ColumnOrName) -> Column:
    """The hyperbolic tangent."""
    return call("tanh", col)


@_real("asinh({0})")
def asinh(col: ColumnOrName) -> Column:
    """The inverse of the hyperbolic sine."""
    return call("asinh", col)


@_real("acosh({0})")
def acosh(col: ColumnOrName) -> Column:
    """The inverse of the hyperbolic cosine."""
    return call("acosh", col)


@_real("atanh({0})")
def atanh(col: ColumnOrName) -> Column:
    """The inverse of the hyperbolic tangent."""
    return call("atanh", col)


@_real("{0} * " + _double(180 / math.pi))
def degrees(col: ColumnOrName) -> Column:
    """An angle in radians, in degrees."""
    return call("degrees", col)


@_real("{0} * " + _double(math.pi / 180))
def radians(col: ColumnOrName) -> Column:
    """An angle in degrees, in radians."""
    return call("radians", col)


toDegrees = deprecated("toDegrees", degrees)
toRadians = deprecated("toRadians", radians)
