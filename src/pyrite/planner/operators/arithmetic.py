"""Arithmetic on numbers. Dates and intervals overload these operators with the date and time functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr, Literal
from pyrite.model.numbers import decimal_type_of
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting, boolean
from pyrite.native import decimals
from pyrite.native.casts import Mode
from pyrite.native.casts.convert import wrapped
from pyrite.native.sql import RAISES, fail, unless_null
from pyrite.native.types import typed
from pyrite.planner import coercion
from pyrite.planner.functions import INTEGRAL, NUMERIC, Apply, cast_to, define, exactly, mismatch, one_of, same_as

ALLOW_PRECISION_LOSS = Setting("spark.sql.decimalOperations.allowPrecisionLoss", "true", boolean)
_MIN_SCALE = 6


def operand_mismatch(symbol: str, left: Expr, right: Expr) -> Exception:
    a, b = t.sql_name(left.type), t.sql_name(right.type)
    if a == b:
        return mismatch("BINARY_OP_WRONG_TYPE", f"The operator {symbol} does not apply to {a}.")
    return mismatch("BINARY_OP_DIFF_TYPES", f"The operator {symbol} can't combine {a} with {b}.")


def decimal_operand(expr: Expr) -> t.DecimalType:
    """Beside a decimal, an integer literal counts only the digits that it has."""
    if isinstance(expr, Literal) and isinstance(expr.type, t.IntegralType) and expr.value is not None:
        return decimal_type_of(Decimal(expr.value))
    return coercion.as_decimal(expr.type)


def numeric_operands(symbol: str, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    """Both operands in one type; or as two decimals, each of its own precision."""
    if not semantics.ansi:
        args = [cast_to(arg, t.DOUBLE, semantics) if arg.type == t.STRING else arg for arg in args]
    common = coercion.wider_type(args[0].type, args[1].type, semantics.ansi)
    common = t.DOUBLE if common == t.VOID else common
    if not isinstance(common, t.NumericType):
        raise operand_mismatch(symbol, *args)
    if isinstance(common, t.DecimalType):
        return [cast_to(arg, common if arg.type == t.VOID else decimal_operand(arg), semantics) for arg in args]
    return [cast_to(arg, common, semantics) for arg in args]


def _fractional_operands(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if all(isinstance(arg.type, t.IntegralType | t.FloatType | t.NullType) for arg in args):
        return [cast_to(arg, t.DOUBLE, semantics) for arg in args]
    args = numeric_operands("/", args, semantics)
    return [arg if isinstance(arg.type, t.DecimalType) else cast_to(arg, t.DOUBLE, semantics) for arg in args]


def check_binary(name: str, args: Sequence[Expr]) -> None:
    if len(args) != 2:
        raise AnalysisException(f"`{name}` takes 2 arguments, not {len(args)}.", "WRONG_NUM_ARGS.WITHOUT_SUGGESTION")


def operands(symbol: str, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    """Those of any of `+ - * / %`, with their casts."""
    check_binary(symbol, args)
    return _fractional_operands(args, semantics) if symbol == "/" else numeric_operands(symbol, args, semantics)


def _whole_operands(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    check_binary("div", args)
    if all(arg.type == t.VOID for arg in args):
        return [cast_to(arg, t.LONG, semantics) for arg in args]
    numbers = numeric_operands("div", args, semantics)
    if isinstance(numbers[0].type, t.FloatType | t.DoubleType):
        raise operand_mismatch("div", *args)
    return [arg if isinstance(arg.type, t.DecimalType) else cast_to(arg, t.LONG, semantics) for arg in numbers]


def result_type(symbol: str, call: Apply) -> t.DataType:
    a, b = call.types
    if not isinstance(a, t.DecimalType) or not isinstance(b, t.DecimalType):
        return a
    whole_a, whole_b = a.precision - a.scale, b.precision - b.scale
    scale = max(a.scale, b.scale)
    if symbol == "*":
        precision, scale = a.precision + b.precision + 1, a.scale + b.scale
    elif symbol == "/":
        scale = max(_MIN_SCALE, a.scale + b.precision + 1)
        precision = whole_a + b.scale + scale
    elif symbol == "%":
        precision = min(whole_a, whole_b) + scale
    else:
        precision = max(whole_a, whole_b) + scale + 1
    if precision <= t.MAX_PRECISION:
        return t.DecimalType(precision, scale)
    if ALLOW_PRECISION_LOSS.get(call.semantics.settings):
        # Digits after the point give way to those before it, down to six.
        return t.DecimalType(t.MAX_PRECISION, max(t.MAX_PRECISION - (precision - scale), min(scale, _MIN_SCALE)))
    if symbol != "/":
        return coercion.bounded(precision, scale)
    whole, scale = min(precision - scale, t.MAX_PRECISION), min(scale, t.MAX_PRECISION)
    if (excess := whole + scale - t.MAX_PRECISION) > 0:
        scale -= excess // 2 + 1
    return t.DecimalType(t.MAX_PRECISION, scale)


def _decimal(symbol: str, call: Apply, a: str, b: str, mode: Mode, result: t.DataType | None = None) -> str:
    left, right = call.types
    result = result or call.type
    assert isinstance(left, t.DecimalType) and isinstance(right, t.DecimalType) and isinstance(result, t.DecimalType)
    return decimals.arithmetic(symbol, (a, left), (b, right), result, strict=mode is Mode.ANSI)


def overflowing(operation: Callable[..., str], kind: t.DataType, mode: Mode, first: str, *rest: str) -> str:
    """An operation whose result, if it is an integer that does not fit, raises, is NULL or wraps."""
    native = operation(first, *rest)
    if not isinstance(kind, t.IntegralType):
        return native
    if mode is Mode.ANSI:
        return RAISES + native
    # DuckDB's TRY would take microseconds for each row that overflows.
    exact = operation(f"CAST({first} AS {'HUGEINT' if kind == t.LONG else 'BIGINT'})", *rest)
    return wrapped(exact, kind) if mode is Mode.LEGACY else f"TRY_{typed(exact, kind)}"


def lower_arithmetic(symbol: str, call: Apply, a: str, b: str, mode: Mode | None = None) -> str:
    """Any of `+ - * / %`. The `try_` functions pass their own `mode`."""
    mode = mode or Mode.of(call.ansi)
    if isinstance(call.type, t.DecimalType):
        sql = _decimal(symbol, call, a, b, mode)
    elif symbol == "%":
        # The smallest integer modulo -1 would overflow.
        sql = (
            f"({a} % {b})"
            if isinstance(call.type, t.FractionalType)
            else f"({a} % CASE {b} WHEN -1 THEN 1 ELSE {b} END)"
        )
    elif mode is Mode.ANSI and call.type in (t.BYTE, t.SHORT):
        overflow = fail("BINARY_ARITHMETIC_OVERFLOW", a, f"' {symbol} '", b, "' does not fit its type.'")
        sql = f"coalesce({lower_arithmetic(symbol, call, a, b, Mode.TRY)}, {unless_null([a, b], overflow)})"
    elif mode is Mode.ANSI and call.args[1].is_constant and call.args[0].is_constant:
        # No condition can guard a constant, so it is not marked as one that can raise.
        sql = f"({a} {symbol} {b})"
    else:
        sql = overflowing(lambda x, y: f"({x} {symbol} {y})", call.type, mode, a, b)
    if symbol not in "/%":
        return sql
    return unless_zero(call, a, b, sql, mode, "DIVIDE_BY_ZERO" if symbol == "/" else "REMAINDER_BY_ZERO")


def unless_zero(call: Apply, a: str, b: str, sql: str, mode: Mode, condition: str) -> str:
    """`sql`, which divides `a` by `b`, with Spark's result for a divisor of zero."""
    divisor = call.literal(1)
    if divisor is not None and divisor.value:
        return sql
    advice = "'Division by zero. Use try_divide or try_mod to get NULL for it.'"
    by_zero = unless_null([a], fail(condition, advice)) if mode is Mode.ANSI else "NULL"
    return f"CASE WHEN {b} = 0 THEN {by_zero} ELSE {sql} END"


def _whole_quotient(call: Apply, a: str, b: str) -> str:
    mode = Mode.of(call.ansi)
    if isinstance(call.types[0], t.DecimalType):
        left, right = (coercion.as_decimal(kind) for kind in call.types)
        sql = wrapped(decimals.whole_quotient((a, left), (b, right)), t.LONG)
    else:
        sql = overflowing(lambda x, y: f"({x} // {y})", t.LONG, mode, a, b)
    return unless_zero(call, a, b, sql, mode, "DIVIDE_BY_ZERO")


def _may_be_null(call: Apply) -> bool:
    return any(arg.nullable for arg in call.args) or (isinstance(call.type, t.DecimalType) and not call.ansi)


def _define_binary(symbol: str) -> None:
    define(
        symbol,
        takes=partial(operands, symbol),
        returns=partial(result_type, symbol),
        duckdb=partial(lower_arithmetic, symbol),
        exact=symbol in "+-*",
        nullable=True if symbol in "/%" else _may_be_null,
        shown=f"({{0}} {symbol} {{1}})",
    )


for _symbol in "+-*/%":
    _define_binary(_symbol)

define("div", takes=_whole_operands, returns=t.LONG, duckdb=_whole_quotient, nullable=True, shown="({0} div {1})")

SIGNED = one_of(NUMERIC, exactly(t.DAY_TIME, t.YEAR_MONTH, t.CALENDAR_INTERVAL))


def _negate(call: Apply, value: str) -> str:
    return overflowing("(- {})".format, call.type, Mode.of(call.ansi), value)


def _shown_with_sign(sign: str) -> Callable[[Apply, str], str]:
    return lambda call, value: f"({sign} {value})" if call.name.startswith("$") else f"{call.name}({value})"


define("negative", aliases=["$minus"], takes=[SIGNED], returns=same_as(0), duckdb=_negate, shown=_shown_with_sign("-"))
define("positive", aliases=["$plus"], takes=[SIGNED], returns=same_as(0), duckdb="{0}", shown="(+ {0})")
define("~", takes=[INTEGRAL], returns=same_as(0), duckdb="(~ {0})", shown="~{0}")


def _bit_operands(symbol: str, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    common = coercion.wider_type(args[0].type, args[1].type, semantics.ansi)
    common = t.INT if common == t.VOID else common
    if not isinstance(common, t.IntegralType):
        raise operand_mismatch(symbol, *args)
    return [cast_to(arg, common, semantics) for arg in args]


for _symbol, _sql in {"&": "({0} & {1})", "|": "({0} | {1})", "^": "xor({0}, {1})"}.items():
    _shown = f"({{0}} {_symbol} {{1}})"
    define(_symbol, takes=partial(_bit_operands, _symbol), returns=same_as(0), duckdb=_sql, shown=_shown)
