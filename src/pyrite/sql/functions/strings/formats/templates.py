"""The number templates of `to_number` and `to_char`, such as `S$9,999.00`."""

from __future__ import annotations

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, ArithmeticException, IllegalArgumentException
from pyrite.model.numbers import fit_decimal

_TEMPLATE = re.compile(r"(S|MI|)(\$?)([09,]*)(\.?)([09]*)(S|MI|PR|)")
# What is wrong with a template in which the pattern is found. The first that is found decides.
_FAULTS = [
    (r"^$", "EMPTY", "is empty"),
    (r"^[^09]*$", "WRONG_NUM_DIGIT", "has no digit"),
    (r"[09].*\$", "CUR_MUST_BEFORE_DIGIT", "has a $ after a digit"),
    (r"\..*\$", "CUR_MUST_BEFORE_DEC", "has a $ after the point"),
    (r"^[^.]*((?<![09]),|,(?![09]))", "CONT_THOUSANDS_SEPS", "has a comma that is not between digits"),
    (r"\..*,", "THOUSANDS_SEPS_MUST_BEFORE_DEC", "has a comma after the point"),
    (r"(\.|S|MI|\$|PR).*\1", "WRONG_NUM_TOKEN", "has a point, a sign or a $ twice"),
]
_SIGN_PATTERNS = {"S": "([-+]?)", "MI": "(-?)", "PR": "(>?)", "": "()"}


class Template(NamedTuple):
    leading_sign: str
    currency: str
    groups: list[str]
    """The digits before the point, split at commas. A group that starts with 0 is always full."""
    point: str
    fraction: str
    trailing_sign: str

    @property
    def type(self) -> t.DecimalType:
        precision = sum(map(len, self.groups)) + len(self.fraction)
        if precision > t.MAX_PRECISION:
            message = f"A number format has at most {t.MAX_PRECISION} digits, not {precision}."
            raise ArithmeticException(message, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION")
        return t.DecimalType(precision, len(self.fraction))


@lru_cache(maxsize=256)
def parse(written: str) -> Template:
    text = written.upper().replace("G", ",").replace("D", ".")
    faults = [(condition, problem) for pattern, condition, problem in _FAULTS if re.search(pattern, text)]
    match = _TEMPLATE.fullmatch(text)
    if faults or match is None:
        condition, problem = faults[0] if faults else ("UNEXPECTED_TOKEN", "has an unknown or misplaced part")
        raise AnalysisException(f"The number format {written!r} {problem}.", f"INVALID_FORMAT.{condition}")
    return Template(match[1], match[2], match[3].split(","), match[4], match[5], match[6])


@lru_cache(maxsize=256)
def _reader(written: str) -> re.Pattern[str]:
    template = parse(written)
    opening = "(<?)" if template.trailing_sign == "PR" else "()"
    whole = r"([\d,\s]*)" if any(template.groups) else "()"
    fraction = r"([\d,\s]*)" if template.fraction else "()"
    signs = _SIGN_PATTERNS[template.leading_sign], _SIGN_PATTERNS[template.trailing_sign]
    point = rf"(?:\.{fraction})?" if template.point else "()"
    return re.compile(opening + signs[0] + re.escape(template.currency) + whole + point + signs[1])


def _fits(digits: str, groups: list[str]) -> bool:
    given = digits.split(",")
    given = [""] * (len(groups) - len(given)) + given
    return len(given) == len(groups) and all(
        len(part) == len(group) if group.startswith("0") else len(part) <= len(group)
        for part, group in zip(given, groups, strict=True)
    )


def to_number(text: str, written: str) -> Decimal | None:
    template = parse(written)
    if match := _reader(written).fullmatch(text):
        opening, leading, whole, fraction, trailing = ("".join(part.split()) for part in match.groups(""))
        fraction_fits = "," not in fraction and len(fraction) <= len(template.fraction)
        has_digits = whole.strip(",") or fraction
        if has_digits and _fits(whole, template.groups) and fraction_fits and (trailing == ">") == bool(opening):
            is_negative = (leading == "-") != (trailing in ("-", ">"))
            return fit_decimal(Decimal(f"{'-' * is_negative}0{whole.replace(',', '')}.{fraction}"), template.type)
    raise IllegalArgumentException(f"{text!r} does not match the format {written!r}.", "INVALID_FORMAT.MISMATCH_INPUT")


def to_char(number: Decimal, written: str) -> str:
    template = parse(written)
    whole, _, fraction = format(number.copy_abs(), "f").partition(".")
    whole, fraction = whole.lstrip("0"), fraction.rstrip("0")
    room = sum(map(len, template.groups))
    if len(whole) > room or len(fraction) > len(template.fraction):
        whole, fraction = "#" * room, "#" * len(template.fraction)
    is_negative = number < 0
    signs = {"S": "-" if is_negative else "+", "MI": "-" if is_negative else " ", "": ""}
    signs["PR"] = ">" if is_negative else "  "
    opening = "<" * (is_negative and template.trailing_sign == "PR")
    text = opening + signs[template.leading_sign] + template.currency + _grouped(whole.rjust(room), template.groups)
    # A sign stands next to the digits.
    text = re.sub("([-+<]+)( +)", r"\2\1", text)
    if template.point:
        text = re.sub(" $", "0", text) + (
            "." + fraction.ljust(len(template.fraction), "0") if template.fraction else " "
        )
    body = text.rstrip(" ")
    return body + signs[template.trailing_sign] + text[len(body) :]


def _grouped(digits: str, groups: list[str]) -> str:
    text = ""
    for group in groups:
        part, digits = digits[: len(group)], digits[len(group) :]
        if text:
            text += "," if text[-1].isdigit() else " "
        text += part.replace(" ", "0") if group.startswith("0") else part
    return text
