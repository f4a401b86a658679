"""The number templates of `to_number` and `to_char`, such as `S$9,999.00`."""

from __future__ import annotations

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, ArithmeticException, IllegalArgumentException
from pyrite.model.numbers import fit_decimal
from pyrite.native.sql import bound, unless_null
from pyrite.native.types import duck_type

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


def usual_number_sql(text: str, written: str) -> str:
    """`to_number` for text with no blanks, and no sign but a leading one. NULL for any other."""
    template = parse(written)
    whole = ""
    for position, group in enumerate(template.groups):
        size = len(group)
        first = rf"\d{{{size}}}" if group.startswith("0") else rf"\d{{1,{size}}}"
        may_be_first = not any(earlier.startswith("0") for earlier in template.groups[:position])
        whole = rf"(?:{whole},\d{{{size}}}{f'|{first}' * may_be_first})" if whole else first
    fraction = rf"(?:\.\d{{1,{len(template.fraction)}}})?" if template.fraction else ""
    pattern = _SIGN_PATTERNS[template.leading_sign] + re.escape(template.currency) + whole + fraction
    number = f"TRY_CAST(replace(replace({text}, ',', ''), '$', '') AS {duck_type(template.type)})"
    return f"CASE WHEN regexp_full_match({text}, '{pattern}') THEN {number} END" if all(template.groups) else "NULL"


def to_char_sql(number: str, written: str) -> str:
    """A number that does not fit is shown as hashes."""
    template = parse(written)
    room, decimals = sum(map(len, template.groups)), len(template.fraction)

    def sign(name: str) -> str:
        negative, positive = {"S": "-+", "MI": "- ", "PR": (">", "  ")}.get(name, ("", ""))
        return f"if({number} < 0, '{negative}', '{positive}')" if name else "''"

    def padded(whole: str, fraction: str) -> str:
        digits = f"lpad({whole}, {room}, ' ') || rpad({fraction}, {decimals}, '0')"
        return f"if(strlen({whole}) > {room} OR strlen({fraction}) > {decimals}, '{'#' * (room + decimals)}', {digits})"

    def laid_out(digits: str) -> str:
        opening = f"if({number} < 0, '<', '')" if template.trailing_sign == "PR" else "''"
        start = f"{opening}, {sign(template.leading_sign)}, '{template.currency}'"
        text = f"concat({start}, {_grouped(digits, template.groups)})"
        if (template.leading_sign or template.trailing_sign == "PR") and not template.currency:
            text = rf"regexp_replace({text}, '([-+<]+)( +)', '\2\1')"  # A sign stands next to the digits.
        if template.point:
            fraction = f"'.' || {digits}[{room + 1}:]" if decimals else "' '"
            text = f"regexp_replace({text}, ' $', '0') || {fraction}"
        return (
            rf"regexp_replace({text}, '( *)$', {sign(template.trailing_sign)} || '\1')"
            if template.trailing_sign
            else text
        )

    def of_text(text: str) -> str:
        return bound(padded, f"ltrim(split_part({text}, '.', 1), '0')", f"rtrim(split_part({text}, '.', 2), '0')")

    return unless_null([number], bound(laid_out, bound(of_text, f"CAST(abs({number}) AS VARCHAR)")))


def _grouped(digits: str, groups: list[str]) -> str:
    """A comma follows only a digit."""
    pieces, end, follows_zeros = [], 0, False
    for group in groups:
        if end:
            is_digit = "<> '#'" if follows_zeros else ">= '0'"
            pieces.append(f"if({digits}[{end}] {is_digit}, ',', ' ')")
        part, follows_zeros = f"{digits}[{end + 1}:{end + len(group)}]", group.startswith("0")
        pieces.append(f"replace({part}, ' ', '0')" if follows_zeros else part)
        end += len(group)
    return ", ".join(pieces)
