"""Bits, and numbers as digits in other bases."""

from __future__ import annotations

import string
from collections.abc import Callable
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import ArithmeticException
from pyrite.native.kernels import row_kernel
from pyrite.native.literals import literal as sql_literal
from pyrite.native.sql import bound, fail, or_else, unless_null
from pyrite.planner.functions import INTEGRAL, Apply, exactly, one_of, same_as, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, deprecated

__all__ = [
    "bin",
    "bit_count",
    "bit_get",
    "bitwiseNOT",
    "bitwise_not",
    "conv",
    "getbit",
    "hex",
    "shiftLeft",
    "shiftRight",
    "shiftRightUnsigned",
    "shiftleft",
    "shiftright",
    "shiftrightunsigned",
    "unhex",
]

_DIGITS = string.digits + string.ascii_uppercase
_WORD = 2**64
# The bases that DuckDB reads: their prefixes, and the numbers that surely fit in 64 bits.
_NATIVE_BASES = {2: ("0b", "[01]{1,63}"), 10: ("", "[0-9]{1,19}"), 16: ("0x", "[0-9a-fA-F]{1,16}")}


def _width(kind: t.DataType) -> int:
    assert isinstance(kind, t.IntegralType)
    return kind.bits


def bitwise_not(col: ColumnOrName) -> Column:
    """The integer with each bit flipped."""
    return call("~", col)


bitwiseNOT = deprecated("bitwiseNOT", bitwise_not)


@scalar(takes=[one_of(INTEGRAL, exactly(t.BOOLEAN))], returns=t.INT, duckdb="bit_count(CAST({0} AS BIGINT))")
def bit_count(col: ColumnOrName) -> Column:
    """The number of bits that are set in the value as a 64-bit integer."""
    return call("bit_count", col)


def _bit_at(call: Apply, value: str, position: str) -> str:
    width = _width(call.types[0])
    condition = "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE@IllegalArgumentException"
    outside = unless_null([value], fail(condition, f"'An integer of {width} bits has no bit '", position, "'.'"))
    return f"CASE WHEN {position} < 0 OR {position} >= {width} THEN {outside} ELSE ({value} >> {position}) & 1 END"


@scalar(takes=[INTEGRAL, t.INT], returns=t.BYTE, duckdb=_bit_at, aliases=["getbit"])
def bit_get(col: ColumnOrName, pos: ColumnOrName) -> Column:
    """The bit at a position, where 0 is the lowest."""
    return call("bit_get", col, pos)


def getbit(col: ColumnOrName, pos: ColumnOrName) -> Column:
    """The same as `bit_get`."""
    return call("getbit", col, pos)


def _shift(symbol: str, template: str) -> Callable[..., Any]:
    """As in Java, only the low bits of the distance count."""

    def lower(call: Apply, value: str, distance: str) -> str:
        top = _width(call.type) - 1
        largest, smallest = (sql_literal(limit, call.type) for limit in (2**top - 1, -(2**top)))
        return template.format(x=value, n=f"({distance} & {top})", top=top, largest=largest, smallest=smallest)

    def shown(call: Apply, value: str, distance: str) -> str:
        return f"({value} {symbol} {distance})" if call.name == symbol else f"{call.name}({value}, {distance})"

    return scalar(takes=[one_of(t.INT, t.LONG), t.INT], returns=same_as(0), duckdb=lower, shown=shown, aliases=[symbol])


# DuckDB refuses to shift a bit into the sign or past it.
@_shift("<<", "(({x} & ({largest} >> {n})) << {n}) | ((({x} >> ({top} - {n})) & 1) * {smallest})")
def shiftleft(col: ColumnOrName, numBits: int) -> Column:
    """Shift the bits towards the high end."""
    return call("shiftleft", col, numBits)


@_shift(">>", "{x} >> {n}")
def shiftright(col: ColumnOrName, numBits: int) -> Column:
    """Shift the bits towards the low end, keeping the sign."""
    return call("shiftright", col, numBits)


@_shift(">>>", "CASE WHEN {n} = 0 THEN {x} ELSE ({x} >> {n}) & ({largest} >> ({n} - 1)) END")
def shiftrightunsigned(col: ColumnOrName, numBits: int) -> Column:
    """Shift the bits towards the low end, filling in zeros."""
    return call("shiftrightunsigned", col, numBits)


shiftLeft = deprecated("shiftLeft", shiftleft)
shiftRight = deprecated("shiftRight", shiftright)
shiftRightUnsigned = deprecated("shiftRightUnsigned", shiftrightunsigned)


@scalar(takes=[t.LONG], returns=t.STRING, duckdb="bin({0})")
def bin(col: ColumnOrName) -> Column:
    """The binary digits of a 64-bit integer."""
    return call("bin", col)


@scalar(takes=[one_of(t.LONG, t.BINARY, t.STRING)], returns=t.STRING, duckdb="hex({0})")
def hex(col: ColumnOrName) -> Column:
    """The hexadecimal digits of a 64-bit integer, or of the bytes of a string."""
    return call("hex", col)


@scalar(
    takes=[t.STRING],
    returns=t.BINARY,
    duckdb="CASE WHEN regexp_full_match({0}, '[0-9a-fA-F]*') THEN unhex({0}) END",
    nullable=True,
)
def unhex(col: ColumnOrName) -> Column:
    """The bytes that hexadecimal digits stand for; NULL if there is any other character."""
    return call("unhex", col)


def _convert_digits(strict: bool, text: str, source: int, target: int) -> str | None:
    """Reading stops at the first character that is no digit."""
    text = text.strip(" ")
    if not text or not 2 <= source <= len(_DIGITS) or not 2 <= abs(target) <= len(_DIGITS):
        return None
    is_negative, number = text[0] == "-", 0
    for character in text[is_negative:]:
        digit = _DIGITS.find(character.upper(), 0, source) if character.isascii() else -1
        if digit < 0 or number >= _WORD:
            break
        number = number * source + digit
    if number >= _WORD and strict:
        raise ArithmeticException(f"The number {text} does not fit in 64 bits.", "ARITHMETIC_OVERFLOW")
    number = min(number, _WORD - 1)
    has_top_bit = number >= _WORD // 2
    if target > 0 and is_negative:
        number = _WORD - 1 if has_top_bit else -number % _WORD
    elif target < 0 and has_top_bit:
        number, is_negative = _WORD - number, True
    return "-" * (is_negative and target < 0) + _in_base(number, abs(target))


def _in_base(number: int, base: int) -> str:
    digits = ""
    while number or not digits:
        digits = _DIGITS[number % base] + digits
        number //= base
    return digits


def _convert(call: Apply, text: str, source: str, target: str) -> str:
    kernel = row_kernel(
        _convert_digits, t.STRING, *zip((text, source, target), call.types, strict=True), constants=[call.ansi]
    )
    if call.known(1) not in _NATIVE_BASES:
        return kernel
    prefix, digits = _NATIVE_BASES[call.known(1)]
    unsigned = f"CAST('{prefix}' || {text}[2:] AS UBIGINT)"
    negated = f"CASE WHEN {unsigned} BETWEEN 1 AND {_WORD // 2 - 1} THEN ~({unsigned} - 1::UBIGINT) END"
    number = (
        f"CASE WHEN regexp_full_match({text}, '{digits}') THEN CAST('{prefix}' || {text} AS UBIGINT) "
        f"WHEN regexp_full_match({text}, '-{digits}') THEN {negated} END"
    )

    def in_any_base(value: str) -> str:
        """`to_base` takes only 63 bits, so the last digit is found apart."""
        high, low = (f"CAST({value} {symbol} CAST({target} AS UBIGINT) AS BIGINT)" for symbol in ("//", "%"))
        both = f"if({high} = 0, '', to_base({high}, {target})) || to_base({low}, {target})"
        return f"CASE WHEN {target} BETWEEN 2 AND {len(_DIGITS)} THEN {both} END"

    written = {10: f"CAST({number} AS VARCHAR)", 16: f"hex({number})"}.get(call.known(2)) or bound(in_any_base, number)
    return or_else(written, text, kernel)


@scalar(takes=[t.STRING, t.INT, t.INT], returns=t.STRING, duckdb=_convert, nullable=True)
def conv(col: ColumnOrName, fromBase: int, toBase: int) -> Column:
    """A 64-bit number's digits in another base. It is unsigned unless `toBase` is negative."""
    return call("conv", col, fromBase, toBase)
