"""Numbers, intervals and typed literals."""

from __future__ import annotations

import math
import re
from decimal import Decimal

from pyrite.model import datetimes, intervals
from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.model.expressions import Expr, Literal
from pyrite.model.numbers import decimal_type_of, fit_decimal, to_float32
from pyrite.planner.parser.lexer import Kind
from pyrite.planner.parser.types import INTERVAL_UNITS, TypeParser
from pyrite.planner.syntax import TypedText

_INTEGER_SUFFIXES: dict[str, t.IntegralType] = {"Y": t.BYTE, "S": t.SHORT, "L": t.LONG}
_OTHER_UNITS = ("WEEK", "MILLISECOND", "MICROSECOND", "NANOSECOND")
_UNITS = {unit + plural for unit in (*INTERVAL_UNITS, *_OTHER_UNITS) for plural in ("", "S")}
_BAD_INTERVAL = "INVALID_INTERVAL_FORMAT.INTERVAL_PARSING"
_UNSUPPORTED_RANGE = "INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION"
_TYPED: dict[str, t.DataType] = {
    "DATE": t.DATE,
    "TIME": t.TIME,
    "TIMESTAMP": t.TIMESTAMP,
    "TIMESTAMP_LTZ": t.TIMESTAMP,
    "TIMESTAMP_NTZ": t.TIMESTAMP_NTZ,
}


class LiteralParser(TypeParser):
    def number(self, sign: str = "") -> Literal:
        written = sign + self.token.text
        digits = written.upper().rstrip("BDFLSY")
        suffix = written[len(digits) :].upper()
        is_whole = digits.lstrip("-").isdigit() and len(digits) <= 2 * t.MAX_PRECISION
        literal: Literal | None = None
        if suffix in _INTEGER_SUFFIXES:
            if is_whole and _INTEGER_SUFFIXES[suffix].holds(int(digits)):
                literal = Literal(int(digits), _INTEGER_SUFFIXES[suffix])
        elif suffix == "F":
            literal = Literal(to_float32(float(digits)), t.FLOAT)
        elif suffix == "D" or (not suffix and "E" in digits):
            literal = Literal(float(digits), t.DOUBLE)
        elif is_whole and not suffix and t.LONG.holds(int(digits)):
            literal = Literal(int(digits), t.INT if t.INT.holds(int(digits)) else t.LONG)
        else:
            kind = decimal_type_of(Decimal(digits))
            if kind.precision > t.MAX_PRECISION:
                message = f"The number {written} has more than {t.MAX_PRECISION} digits."
                raise self.error(message, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION")
            literal = Literal(fit_decimal(Decimal(digits), kind), kind)
        if literal is None or math.isinf(literal.value):
            raise self.error(f"The number {written} does not fit its type.", "INVALID_NUMERIC_LITERAL_RANGE")
        self.advance()
        return literal

    def typed_literal(self) -> Expr:
        """A type's name followed by a string."""
        word = self.advance().key
        text = self.string()
        if word == "X" and re.fullmatch(r"[0-9a-fA-F]*", text):
            return Literal(bytes.fromhex(text.zfill(len(text) + len(text) % 2)), t.BINARY)
        if word == "TIME" and (micros := datetimes.parse_time(text)) is not None:
            if re.search(r"\.\d{6}0*[1-9]", text):
                raise not_implemented("times that are finer than a microsecond")
            return Literal(micros * 1000, t.TIME)
        if word in ("X", "TIME"):
            raise self.error(f"{text!r} is not a valid {word} literal.", "INVALID_TYPED_LITERAL")
        if word not in _TYPED:
            raise self.error(f"There are no literals of the type {word}.", "UNSUPPORTED_TYPED_LITERAL")
        return TypedText(text, _TYPED[word])

    def at_interval(self) -> bool:
        ahead = 2 if self.peek().key in ("+", "-") else 1
        if not self.at("INTERVAL") or self.peek(ahead).kind not in (Kind.STRING, Kind.NUMBER):
            return False
        return self.peek().kind is Kind.STRING or self.peek(ahead + 1).key in _UNITS

    def interval(self) -> Literal:
        self.expect("INTERVAL")
        if self.token.kind is Kind.STRING and self.peek().key not in _UNITS:
            return self._interval_of_units(self.string(), "INVALID_TYPED_LITERAL")
        amounts: list[str] = []
        while (signed := self._interval_amount()) is not None:
            is_negated, amount = signed
            if self.peek().key == "TO":
                if amounts:
                    raise self.error("An interval with TO can have no other unit.", _BAD_INTERVAL)
                return self._interval_of_fields(amount, is_negated)
            if any(char.isalpha() for char in amount):
                raise self.error(f"The amount {amount!r} of an interval is not a number.", _BAD_INTERVAL)
            if is_negated:
                amount = amount[1:] if amount.startswith("-") else f"-{amount}"
            amounts.append(f"{amount} {self.advance().text}")
        return self._interval_of_units(" ".join(amounts), _BAD_INTERVAL)

    def _interval_amount(self) -> tuple[bool, str] | None:
        """A number or a string that a unit follows, and whether a minus stands before it."""
        ahead = 1 if self.token.key in ("+", "-") else 0
        if self.peek(ahead).kind not in (Kind.STRING, Kind.NUMBER) or self.peek(ahead + 1).key not in _UNITS:
            return None
        return self.accept_any("+", "-") == "-", self.advance().text.strip()

    def _interval_of_fields(self, text: str, is_negated: bool) -> Literal:
        start, end = self.token.key, self.peek(2).key
        if not {start, end} <= set(INTERVAL_UNITS):
            raise self.error("The units on both sides of TO are in the singular.", "PARSE_SYNTAX_ERROR")
        if (start in ("YEAR", "MONTH")) != (end in ("YEAR", "MONTH")):
            raise self.error(f"An interval can't run from {start} to {end}.", _UNSUPPORTED_RANGE)
        kind = self.interval_fields()
        try:
            value = intervals.parse_fields(text, kind)
        except ValueError as error:
            raise self.error(f"The interval is not valid: {error}.", _BAD_INTERVAL) from None
        return Literal(-value if is_negated else value, kind)

    def _interval_of_units(self, text: str, condition: str) -> Literal:
        try:
            return Literal(*intervals.ansi_interval(intervals.parse_units(text)))
        except ValueError as error:
            raise self.error(f"The interval is not valid: {error}.", condition) from None
