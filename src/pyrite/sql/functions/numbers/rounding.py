"""Rounding. Spark rounds a double as the digits that it prints, not as its binary value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from functools import partial

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr
from pyrite.model.numbers import EXACT
from pyrite.model.semantics import Semantics
from pyrite.native import decimals
from pyrite.native.casts import Mode, cast
from pyrite.native.casts.convert import wrapped
from pyrite.native.kernels import row_kernel
from pyrite.native.literals import literal
from pyrite.native.sql import RAISES, bound, fail, let, or_else
from pyrite.native.types import typed
from pyrite.planner import constants
from pyrite.planner.coercion import as_decimal, bounded
from pyrite.planner.functions import (
    ANY_DECIMAL,
    NUMERIC,
    Apply,
    cast_to,
    constant,
    define,
    exactly,
    mismatch,
    one_of,
    optional,
    scalar,
)
from pyrite.planner.operators.arithmetic import check_binary
from pyrite.sql.functions.build import Column, ColumnOrName, call, given

__all__ = ["bround", "ceil", "ceiling", "floor", "rint", "round"]

# The largest power of ten that a double holds exactly.
_EXACT_POWER = 22
_LONG_DIGITS = 18
# Whether a truncated quotient {q}, with the remainder {r} of a division by {step}, moves away from zero.
_MOVES_AWAY = {
    ROUND_HALF_UP: "abs({r}) >= {step} // 2",
    ROUND_HALF_EVEN: "abs({r}) + abs({q} % 2) > {step} // 2",
    ROUND_CEILING: "{r} > 0",
    ROUND_FLOOR: "{r} < 0",
}


def _rounded_type(call: Apply) -> t.DataType:
    kind, scale = call.types[0], call.value(1) or 0
    if not isinstance(kind, t.DecimalType):
        return kind
    whole = kind.precision - kind.scale + 1
    if scale < 0:
        return bounded(max(whole, 1 - scale), 0)
    return bounded(whole + min(kind.scale, scale), min(kind.scale, scale))


def _round(rounding: str, call: Apply, value: str, _: str) -> str:
    kind, scale = call.types[0], call.value(1)
    if scale is None:
        return "NULL"
    if isinstance(kind, t.FloatType | t.DoubleType):
        rounded = _round_double(typed(value, t.DOUBLE), scale, rounding)
        return cast(rounded, t.DOUBLE, kind, Mode.LEGACY, call.zone)
    exact = as_decimal(kind)
    if scale >= exact.scale or (scale >= 0 and rounding == ROUND_HALF_UP):
        # The cast to the declared type rounds half up.
        return value
    if scale >= 0 and exact.precision < t.MAX_PRECISION - 1:
        return rounded_decimal(value, exact, scale, rounding)
    dropped = exact.scale - scale
    if isinstance(kind, t.IntegralType) and kind.bits < 64 and dropped < _LONG_DIGITS:
        whole = f"({_in_steps(typed(value, t.LONG), dropped, rounding, 'BIGINT')} * {10**dropped}::BIGINT)"
        return _checked(whole, value, kind) if call.ansi else wrapped(whole, kind)
    if dropped > t.MAX_PRECISION:
        # It is less than a tenth of a step, so only its sign counts.
        steps = _in_steps(f"sign({value})", 1, rounding)
    else:
        steps = _in_steps(decimals.unscaled(value, exact), dropped, rounding)
    if scale >= 0:
        return decimals.scaled(steps, scale)
    whole = f"({steps} * {10 ** min(-scale, t.MAX_PRECISION)}::HUGEINT)"
    if isinstance(kind, t.IntegralType):
        return _checked(whole, value, kind) if call.ansi else wrapped(whole, kind)
    return RAISES + typed(whole, call.type)


def rounded_decimal(value: str, kind: t.DecimalType, scale: int, rounding: str) -> str:
    """To fewer decimals. The cast rounds half up, and where that is not the wanted way it is off by one step."""
    result = t.DecimalType(kind.precision - kind.scale + 1 + scale, scale)
    step = literal(Decimal(1).scaleb(-scale), result)

    def corrected(near: str) -> str:
        if rounding == ROUND_CEILING:
            return f"if({near} < {value}, {near} + {step}, {near})"
        if rounding == ROUND_FLOOR:
            return f"if({near} > {value}, {near} - {step}, {near})"
        is_tie = f"abs({near} - {value}) = {literal(Decimal(5).scaleb(-scale - 1), kind)}"
        is_odd = f"right(CAST({near} AS VARCHAR), 1) IN ('1', '3', '5', '7', '9')"
        back = f"if({near} > 0, {near} - {step}, {near} + {step})"
        return f"CASE WHEN {is_tie} THEN if({is_odd}, {back}, {near}) ELSE {near} END"

    return bound(corrected, typed(value, result))


def _checked(whole: str, value: str, kind: t.DataType) -> str:
    overflow = fail("ARITHMETIC_OVERFLOW", "'Rounded, '", value, f"' does not fit in {t.sql_name(kind)}.'")
    return or_else(f"TRY_{typed(whole, kind)}", value, overflow)


def _in_steps(integer: str, digits: int, rounding: str, width: str = "HUGEINT") -> str:
    """An integer, divided by `10 ** digits` and rounded."""
    step = f"{10**digits}::{width}"

    def divide(n: str) -> str:
        moves = _MOVES_AWAY[rounding].format(q=f"({n} // {step})", r=f"({n} % {step})", step=step)
        return f"({n} // {step} + CASE WHEN {moves} THEN sign({n}) ELSE 0 END)"

    return let(divide, integer)


def _round_double(value: str, scale: int, rounding: str) -> str:
    """A double that equals the one nearest to a tie prints as that tie, if the tie has at most 15 digits."""
    by_digits = row_kernel(_round_digits, t.DOUBLE, (value, t.DOUBLE), constants=(scale, rounding))
    if abs(scale) > _EXACT_POWER:
        return by_digits
    power = literal(10 ** abs(scale), t.DOUBLE)
    shift, unshift = (f"* {power}", f"/ {power}") if scale >= 0 else (f"/ {power}", f"* {power}")
    shifted = f"abs({value}) {shift}"
    below = f"floor({shifted})"
    tie = f"({below} + 5e-1) {unshift}"
    goes_up = f"abs({value}) >= {tie}"
    if rounding == ROUND_HALF_EVEN:
        goes_up = f"CASE WHEN abs({value}) = {tie} THEN {below} % 2 = 1 ELSE {goes_up} END"
    # Adding zero turns -0.0 into 0.0. Past 17 digits there is nothing to round.
    native = f"sign({value}) * ({below} + CAST({goes_up} AS DOUBLE)) {unshift} + 0e0"
    return f"CASE WHEN {shifted} < 1e14 THEN {native} WHEN {shifted} < 1e17 THEN {by_digits} ELSE {value} END"


def _round_digits(scale: int, rounding: str, value: float) -> float:
    if not math.isfinite(value):
        return value
    digits = Decimal(repr(value))
    if scale > 17 - digits.adjusted():
        return value + 0.0
    return float(digits.quantize(Decimal(1).scaleb(-max(scale, -400)), rounding, EXACT)) + 0.0


_TO_SCALE = {"takes": [NUMERIC, optional(constant(t.INT), 0)], "returns": _rounded_type, "nullable": True}


@scalar(duckdb=partial(_round, ROUND_HALF_UP), **_TO_SCALE)
def round(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Round to `scale` digits after the point. A half goes away from zero."""
    return call("round", col, *given(scale))


@scalar(duckdb=partial(_round, ROUND_HALF_EVEN), **_TO_SCALE)
def bround(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Round to `scale` digits after the point. A half goes to the even neighbour."""
    return call("bround", col, *given(scale))


@scalar(
    takes=[t.DOUBLE],
    returns=t.DOUBLE,
    duckdb="CASE WHEN abs({0} - trunc({0})) = 5e-1 THEN 2 * round({0} / 2) ELSE round({0}) END",
    nullable=True,
)
def rint(col: ColumnOrName) -> Column:
    """The nearest whole number, as a double. A half goes to the even neighbour."""
    return call("rint", col)


def _whole_type(call: Apply) -> t.DataType:
    kind = call.types[0]
    if not isinstance(kind, t.DecimalType):
        return t.LONG
    return bounded(kind.precision - kind.scale + 1, 0) if kind.scale else kind


def _to_whole(function: str, call: Apply, value: str) -> str:
    if isinstance(call.types[0], t.IntegralType):
        return value
    whole = f"{function}({value})"
    if isinstance(call.type, t.DecimalType):
        return whole
    if call.ansi:
        return f"CASE WHEN isnan({value}) THEN 0 ELSE {_checked(whole, value, t.LONG)} END"
    return cast(whole, t.DOUBLE, t.LONG, Mode.LEGACY, call.zone)


def _decimal_and_scale(name: str, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    check_binary(name, args)
    value, scale = args
    if scale.type != t.INT or not scale.is_constant or constants.evaluate(scale) is None:
        raise AnalysisException(f"The scale of `{name}` must be a constant INT.", "NON_FOLDABLE_ARGUMENT")
    kind = ANY_DECIMAL.choose(value.type)
    if kind is None:
        raise mismatch("UNEXPECTED_INPUT_TYPE", f"`{name}` takes a number, not {t.sql_name(value.type)}.")
    return [cast_to(value, kind, semantics), constants.fold(scale)]


def _define_directed(name: str, rounding: str, *aliases: str) -> None:
    define(
        name,
        aliases=aliases,
        takes=[one_of(t.DOUBLE, exactly(t.LONG, t.INT, t.SHORT, t.BYTE, t.DecimalType()))],
        returns=_whole_type,
        duckdb=partial(_to_whole, name),
        nullable=True,
        shown=lambda call, value: f"{name.upper() if call.name == name else call.name}({value})",
    )
    define(
        name,
        aliases=aliases,
        when=lambda *kinds: len(kinds) > 1,
        takes=partial(_decimal_and_scale, name),
        returns=_rounded_type,
        duckdb=partial(_round, rounding),
        nullable=True,
    )


_define_directed("ceil", ROUND_CEILING, "ceiling")
_define_directed("floor", ROUND_FLOOR)


def ceil(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Round up, to a whole number or to `scale` digits after the point."""
    return call("ceil", col, *given(scale))


def ceiling(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """The same as `ceil`."""
    return call("ceiling", col, *given(scale))


def floor(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Round down, to a whole number or to `scale` digits after the point."""
    return call("floor", col, *given(scale))
