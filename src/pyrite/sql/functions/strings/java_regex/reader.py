"""Reads the parts of a Java pattern that stand for one character: literals, escapes and classes."""

from __future__ import annotations

import re
import unicodedata

from pyrite.sql.functions.strings.java_regex import classes
from pyrite.sql.functions.strings.java_regex.classes import Ranges

_CONTROLS = {"a": 7, "e": 27, "f": 12, "n": 10, "r": 13, "t": 9}
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_COMMENTS = re.compile(r"(?:[ \t-\r]|#[^\n\r]*)*")
_HEX = "[0-9a-fA-F]"


def _unquote(match: re.Match[str]) -> str:
    return match[0] if match[1] is None else "".join(rf"\x{{{ord(character):X}}}" for character in match[1])


class Reader:
    """Its methods raise ValueError for what Java refuses."""

    def __init__(self, pattern: str) -> None:
        self._pattern = _QUOTED.sub(_unquote, pattern)
        self._position = 0
        self.flags: frozenset[str] = frozenset()

    def peek(self) -> str:
        """The next character, or "" at the end. Under the flag `x` it first skips blanks and comments."""
        if "x" in self.flags:
            self.accept(_COMMENTS)
        return self._pattern[self._position : self._position + 1]

    def accept(self, expected: str | re.Pattern[str]) -> re.Match[str] | None:
        """Consume what comes next, if it matches."""
        match = re.compile(expected, 0).match(self._pattern, self._position)
        if match:
            self._position = match.end()
        return match

    def take(self, problem: str) -> str:
        match = self.accept("(?s).")
        if match is None:
            raise ValueError(problem)
        return match[0]

    def characters(self) -> Ranges:
        """What the next literal, escape or class matches."""
        if self.accept(r"\["):
            return self._bracketed()
        item = self._item()
        return self._between(item, item) if isinstance(item, int) else item

    def _between(self, low: int, high: int) -> Ranges:
        if high < low:
            raise ValueError("a range of characters ends before it starts")
        if "i" not in self.flags:
            return ((low, high),)
        return classes.in_either_case(((low, high),), unicode=not self.flags.isdisjoint("uU"))

    def _bracketed(self) -> Ranges:
        is_negated = self.accept(r"\^")
        operands: list[list[Ranges]] = [[]]
        while not (self.peek() == "]" and any(operands) and self.accept("]")):
            if self.accept("&&"):
                operands.append([])
            else:
                operands[-1].append(self._bracketed() if self.accept(r"\[") else self._range())
        ranges = classes.EVERYTHING
        for members in filter(None, operands):
            ranges = classes.intersection(ranges, classes.union(*members))
        return classes.complement(ranges) if is_negated else ranges

    def _range(self) -> Ranges:
        low = self._item()
        if not isinstance(low, int):
            return low
        high = self._item() if self.peek() == "-" and self.accept(r"-(?![\[\]])") else low
        if not isinstance(high, int):
            raise ValueError("a range of characters ends in a class")
        return self._between(low, high)

    def _item(self) -> int | Ranges:
        """A code point, or the class that an escape names."""
        character = self.take("a [ is not closed")
        if character != "\\":
            return ord(character)
        if (code := self._numbered_character()) is not None:
            return code
        if match := self.accept(r"([pP])(?:\{([^}]*)\}|(\w))"):
            ranges = classes.of_property(match[2] or match[3] or "", "U" in self.flags, "i" in self.flags)
            return ranges if match[1] == "p" else classes.complement(ranges)
        letter = self.take("it ends in a backslash")
        if not (letter.isascii() and letter.isalnum()):
            return ord(letter)
        meaning = _CONTROLS.get(letter) or classes.shorthand(letter, "U" in self.flags)
        if meaning is None:
            raise ValueError(f"\\{letter} is no valid escape there")
        return meaning

    def _numbered_character(self) -> int | None:
        if match := self.accept(rf"u([dD][89abAB]{_HEX}{{2}})\\u([dD][c-fC-F]{_HEX}{{2}})"):
            return ord(bytes.fromhex(match[1] + match[2]).decode("utf-16-be"))
        if match := self.accept(rf"u({_HEX}{{4}})|x({_HEX}{{2}})|x\{{({_HEX}+)\}}"):
            code = int(match[1] or match[2] or match[3], 16)
            if code > 0x10FFFF:
                raise ValueError("a code point is too large")
            return code
        if match := self.accept("0([0-3][0-7]{2}|[0-7]{1,2})"):
            return int(match[1], 8)
        if match := self.accept("(?s)c(.)"):
            return ord(match[1]) ^ 64
        if match := self.accept(r"N\{([^}]*)\}"):
            try:
                return ord(unicodedata.lookup(match[1]))
            except (KeyError, TypeError):
                raise ValueError(f"no character is called {match[1]}") from None
        return None
