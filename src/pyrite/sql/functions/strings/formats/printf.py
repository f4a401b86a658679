"""Java's `Formatter`, in the US locale."""

from __future__ import annotations

import decimal
import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException, not_implemented
from pyrite.model.numbers import format_float

_SPECIFIER = re.compile(r"%(?:([0-9]+)\$)?([-#+ 0,(<]*)([0-9]+)?(?:\.([0-9]+))?([a-zA-Z%]?)")
# The flags that each conversion allows, besides `-` and `<`.
_FLAGS = {"b": "", "c": "", "s": "", "d": "+ 0,(", "o": "#0", "x": "#0", "e": "#+ 0(", "f": "#+ 0,(", "g": "+ 0,("}
_HALF_UP = decimal.Context(prec=decimal.MAX_PREC, rounding=decimal.ROUND_HALF_UP)


class Specifier(NamedTuple):
    argument: int
    flags: str
    width: int
    precision: int | None
    conversion: str


def _invalid(problem: str) -> IllegalArgumentException:
    return IllegalArgumentException(f"The format can't be applied: {problem}.")


@lru_cache(maxsize=256)
def parse(template: str) -> list[str | Specifier]:
    parts: list[str | Specifier] = []
    end, next_argument, argument = 0, 0, -1
    for match in _SPECIFIER.finditer(template):
        parts.append(template[end : match.start()])
        end = match.end()
        number, flags, width, precision, conversion = match.groups()
        specifier = Specifier(-1, flags, int(width or 0), None if precision is None else int(precision), conversion)
        _check(specifier, match[0])
        if conversion in "%n":
            parts.append(_justified("%" if conversion == "%" else "\n", specifier))
            continue
        if "<" not in flags:
            argument = int(number) - 1 if number else next_argument
            next_argument += not number
        parts.append(specifier._replace(argument=argument))
    return [*parts, template[end:]]


def _check(specifier: Specifier, written: str) -> None:
    _, flags, width, precision, conversion = specifier
    kind = conversion.lower()
    if kind in ("a", "h", "t"):
        raise not_implemented(f"the conversion %{conversion} of format_string")
    if conversion not in [*_FLAGS, *"BCSXEG%n"]:
        raise _invalid(f"{written} is no known conversion")
    given = set(flags)
    has_wrong_flags = len(given) < len(flags) or not given <= {*_FLAGS.get(kind, ""), "-", "<"}
    if has_wrong_flags or given >= {"+", " "} or given >= {"-", "0"}:
        raise _invalid(f"the flags of {written} are not allowed")
    if given & {"-", "0"} and not width:
        raise _invalid(f"{written} needs a width")
    if precision is not None and kind in "cdox%n":
        raise _invalid(f"{written} can't have a precision")


def format_row(kinds: tuple[t.DataType, ...], template: str | None, *values: Any) -> str | None:
    if template is None:
        return None
    pieces = []
    for part in parse(template):
        if isinstance(part, str):
            pieces.append(part)
        elif part.argument in range(len(values)):
            pieces.append(render(part, values[part.argument], kinds[part.argument]))
        else:
            raise _invalid(f"there is no argument {part.argument + 1} for %{part.conversion}")
    return "".join(pieces)


def render(specifier: Specifier, value: Any, kind: t.DataType) -> str:
    """Dates, times and intervals count as the integers that they are stored as, as they do in Spark."""
    conversion = specifier.conversion.lower()
    is_integer = type(value) is int
    if conversion == "b":
        text = str(value is not None and value is not False).lower()[: specifier.precision]
    elif conversion == "s" or value is None:
        text = _as_text(value, kind)[: specifier.precision]
    elif conversion == "c" and is_integer and kind != t.LONG and 0 <= value <= 0x10FFFF:
        text = "?" if 0xD800 <= value <= 0xDFFF else chr(value)
    elif conversion == "d" and is_integer:
        text = _signed(format(abs(value), "," * ("," in specifier.flags)), value < 0, specifier)
    elif conversion in "ox" and is_integer:
        bits = kind.bits if isinstance(kind, t.IntegralType) else 32 if kind == t.DATE else 64
        prefix = ("0x" if conversion == "x" else "0") * ("#" in specifier.flags)
        text = _filled(prefix, format(value % (1 << bits), conversion), specifier)
    elif conversion in "efg" and isinstance(value, float):
        text = _float(value, specifier)
    else:
        raise _invalid(f"%{specifier.conversion} does not take this {t.sql_name(kind)}. Cast it, or use %s")
    return _justified(text.upper() if specifier.conversion.isupper() else text, specifier)


def _as_text(value: Any, kind: t.DataType) -> str:
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, float):
        return format_float(value, kind == t.FLOAT)
    if isinstance(value, str | int | Decimal):
        return str(value)
    if isinstance(kind, t.ArrayType | t.StructType):
        kinds = [kind.elementType] * len(value) if isinstance(kind, t.ArrayType) else [f.dataType for f in kind]
        return f"[{','.join(map(_as_text, value, kinds))}]"
    raise not_implemented(f"format_string of {t.sql_name(kind)}")


def _float(value: float, specifier: Specifier) -> str:
    if math.isnan(value):
        return "NaN"
    is_negative = math.copysign(1, value) < 0
    if math.isinf(value):
        return _signed("Infinity", is_negative, specifier._replace(width=0))
    # Java rounds the digits that it would print, not the binary value.
    number = Decimal(repr(abs(value)))
    precision = 6 if specifier.precision is None else specifier.precision
    is_scientific = specifier.conversion in "eE"
    if specifier.conversion in "gG":
        digits = max(precision, 1)
        exponent = _exponent_after_rounding(number, digits)
        is_scientific = not -4 <= exponent < digits
        precision = digits - 1 - (0 if is_scientific else exponent)
    exponent = _exponent_after_rounding(number, precision + 1) if is_scientific else 0
    rounded = number.scaleb(-exponent).quantize(Decimal(1).scaleb(-precision), context=_HALF_UP)
    text = format(rounded, ",f" if "," in specifier.flags else "f") + "." * ("#" in specifier.flags and not precision)
    return _signed(text + f"e{exponent:+03d}" * is_scientific, is_negative, specifier)


def _exponent_after_rounding(number: Decimal, digits: int) -> int:
    return decimal.Context(prec=digits, rounding=decimal.ROUND_HALF_UP).plus(number).adjusted() if number else 0


def _signed(digits: str, is_negative: bool, specifier: Specifier) -> str:
    if not is_negative:
        return _filled("".join(flag for flag in specifier.flags if flag in "+ "), digits, specifier)
    return _filled("(", digits + ")", specifier) if "(" in specifier.flags else _filled("-", digits, specifier)


def _filled(prefix: str, digits: str, specifier: Specifier) -> str:
    return prefix + digits.rjust(specifier.width - len(prefix) if "0" in specifier.flags else 0, "0")


def _justified(text: str, specifier: Specifier) -> str:
    return text.ljust(specifier.width) if "-" in specifier.flags else text.rjust(specifier.width)
