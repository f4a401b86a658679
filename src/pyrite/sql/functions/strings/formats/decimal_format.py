"""Java's `DecimalFormat`, in the US locale."""

from __future__ import annotations

import decimal
import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from pyrite.model.errors import IllegalArgumentException

_AFFIX = r"(?:'[^']*'|[^'#0,.;])*"
_PATTERN = re.compile(
    rf"(?P<prefix>{_AFFIX})(?P<whole>[#,]*[0,]*)(?:(?P<point>\.)(?P<fraction>0*#*))?(?:E(?P<exponent>0+))?"
    rf"(?P<suffix>{_AFFIX})(?:;(?P<minus_prefix>{_AFFIX})[#0,.]*(?:E0+)?(?P<minus_suffix>{_AFFIX}))?"
)
_DEFAULT = "#,##0"
_MAX_FRACTION_DIGITS = 340
_HALF_EVEN = decimal.Context(prec=decimal.MAX_PREC, rounding=decimal.ROUND_HALF_EVEN)


class _Pattern(NamedTuple):
    positive: tuple[str, str]
    """The prefix and the suffix."""
    negative: tuple[str, str]
    multiplier: int
    grouping: int
    whole_digits: range
    """How many there may be. Only scientific notation has an upper limit."""
    fraction_digits: range
    exponent_digits: int
    shows_point: bool


def _affix(written: str) -> str:
    def meaning(match: re.Match[str]) -> str:
        if match[1] is not None:
            return match[1].replace("''", "'") or "'"
        return "USD" if len(match[0]) == 2 else "$"

    return re.sub("'((?:[^']|'')*)'|¤¤?", meaning, written)


@lru_cache(maxsize=256)
def _parse(written: str) -> _Pattern:
    match = _PATTERN.fullmatch(written)
    if match is None or match["whole"].endswith(","):
        raise IllegalArgumentException(f"{written!r} is not a pattern for numbers.")
    whole, fraction = match["whole"].replace(",", ""), match["fraction"] or ""
    least_whole, least_fraction = whole.count("0"), fraction.count("0")
    # With a point but no 0, the digit next to the point counts as one.
    if match["point"] and not least_whole and not least_fraction:
        least_whole, least_fraction = (1, 0) if whole else (0, min(len(fraction), 1))
    prefix, suffix = positive = _affix(match["prefix"]), _affix(match["suffix"])
    negative = _affix(match["minus_prefix"] or ""), _affix(match["minus_suffix"] or "")
    has_negative = written.partition(";")[2] and match["minus_prefix"] is not None and negative != positive
    symbols = re.sub("'[^']*'", "", match["prefix"] + match["suffix"])
    return _Pattern(
        positive,
        negative if has_negative else ("-" + prefix, suffix),
        multiplier=100 if "%" in symbols else 1000 if "‰" in symbols else 1,
        grouping=len(match["whole"].rpartition(",")[2]) if "," in match["whole"] else 0,
        whole_digits=range(least_whole, len(whole) + 1),
        fraction_digits=range(least_fraction, len(fraction) + 1),
        exponent_digits=len(match["exponent"] or ""),
        shows_point=bool(match["point"]) and not (whole and fraction),
    )


def plain_layout(written: str) -> tuple[str, range] | None:
    """For a pattern such as `#,##0.0#`: the separator of thousands, and how many decimals there may be."""
    match = re.fullmatch(r"(#*,##|#*)0(?:\.(?=.)(0{0,8})(#{0,8}))?", written)
    if match is None:
        return None
    least, optional = len(match[2] or ""), len(match[3] or "")
    return "," * ("," in written), range(least, least + optional + 1)


def with_decimals(value: float | int | Decimal, decimals: int) -> str | None:
    if decimals < 0:
        return None
    if isinstance(value, float):
        decimals = min(decimals, _MAX_FRACTION_DIGITS)
    return with_pattern(value, _DEFAULT + ("." + "0" * decimals if decimals else ""))


def with_pattern(value: float | int | Decimal, written: str) -> str:
    pattern = _parse(written or _DEFAULT)
    if value != value:
        return "NaN"
    prefix, suffix = pattern.negative if math.copysign(1, value) < 0 else pattern.positive
    value = abs(value) * pattern.multiplier if isinstance(value, float) else _scaled(value, pattern.multiplier)
    if value == math.inf:
        return f"{prefix}∞{suffix}"
    return prefix + (_scientific if pattern.exponent_digits else _plain)(value, pattern) + suffix


def _scaled(value: int | Decimal, multiplier: int) -> Decimal:
    return _HALF_EVEN.multiply(Decimal(value).copy_abs(), multiplier)


def _rounded(value: float | Decimal, decimals: int) -> Decimal:
    """A double shows no more than its shortest digits, but is rounded by its exact value."""
    shortest, unit = Decimal(str(value)), Decimal(1).scaleb(-decimals)
    padded = shortest.quantize(unit, context=_HALF_EVEN)
    return padded if padded == shortest else Decimal(value).quantize(unit, context=_HALF_EVEN)


def _digits(number: Decimal, least_whole: int, grouping: int, pattern: _Pattern) -> str:
    whole, _, fraction = format(number, "f").partition(".")
    fraction = fraction.rstrip("0").ljust(pattern.fraction_digits.start, "0")
    whole = whole.lstrip("0").rjust(max(least_whole, not fraction), "0")
    if grouping:
        whole = ",".join(whole[max(end - grouping, 0) : end] for end in reversed(range(len(whole), 0, -grouping)))
    return whole + "." * bool(fraction or pattern.shows_point) + fraction


def _plain(value: float | Decimal, pattern: _Pattern) -> str:
    return _digits(_rounded(value, pattern.fraction_digits[-1]), pattern.whole_digits.start, pattern.grouping, pattern)


def _scientific(value: float | Decimal, pattern: _Pattern) -> str:
    least, most = pattern.whole_digits.start, pattern.whole_digits[-1]
    number = _rounded(value, most + pattern.fraction_digits[-1] - 1 - Decimal(str(value)).adjusted())
    if most > max(least, 1):
        # Engineering notation: the exponent is a multiple of the number of whole digits.
        least, exponent = 1, number.adjusted() // most * most
    else:
        exponent = number.adjusted() + 1 - least
    exponent = exponent if number else 0
    mantissa = _digits(number.scaleb(-exponent, _HALF_EVEN), least, 0, pattern)
    return f"{mantissa}E{'-' * (exponent < 0)}{abs(exponent):0{pattern.exponent_digits}d}"
