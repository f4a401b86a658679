"""Rewrites a Java pattern for Python's engines, or for RE2."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from pyrite.model.errors import SparkRuntimeException
from pyrite.sql.functions.strings.java_regex import classes
from pyrite.sql.functions.strings.java_regex.classes import Ranges
from pyrite.sql.functions.strings.java_regex.reader import Reader

_LINE_ENDS = "\n\r\x85\u2028\u2029"
_QUANTIFIERS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_MAX_NESTING = 100
# What RE2 can compile: the product of nested counts, and roughly the size of the program.
_MAX_COPIES, _MAX_SIZE = 1000, 20_000
# RE2's replacements can refer to no group after this one.
_LAST_GROUP = 9


class Piece(NamedTuple):
    text: str
    can_be_empty: bool = True
    plain: str | None = None
    """The one string that it matches, if it is made of literals only."""
    copies: int = 1
    size: int = 1


class Translation(NamedTuple):
    pattern: str
    can_be_empty: bool
    plain: str | None
    groups: int
    names: dict[str, int]
    hazard: str
    """A pattern that finds the texts on which the translation may be wrong; empty if there are none."""
    may_prefer_empty: bool
    """Whether it may match nothing at a place where it could match more."""

    @property
    def is_anchored(self) -> bool:
        """Whether an RE2 pattern is sure to match at the start of the text only."""
        return self.pattern.startswith("^") and "|" not in self.pattern

    @property
    def is_one_class(self) -> bool:
        return re.fullmatch(r"\[[^]]*\]", self.pattern) is not None

    def has_group_for_re2(self, group: int | None) -> bool:
        return group in range(min(self.groups, _LAST_GROUP) + 1)


class _NotForRe2(Exception):
    pass


class _Translator(Reader):
    """Writes for Python. Classes are spelled out, so the result needs no flags."""

    def __init__(self, pattern: str) -> None:
        super().__init__(pattern)
        self._groups = 0
        self._names: dict[str, int] = {}
        self._highest_reference = 0
        self._depth = 0
        self._is_greedy = True
        self.hazards: set[str] = set()

    def translate(self) -> Translation:
        whole = self._alternatives()
        if self.peek():
            raise ValueError("a ) closes no group")
        text = whole.text
        if self._highest_reference > self._groups:
            # In Java, a reference to a group that is not there merely fails to match.
            text = f"(?:{text})|(?!){'()' * (self._highest_reference - self._groups)}"
        hazard = "|".join(sorted(self.hazards))
        is_greedy = self._is_greedy and not self._highest_reference and r"\G" not in text
        may_prefer_empty = whole.can_be_empty and not is_greedy
        return Translation(text, whole.can_be_empty, whole.plain, self._groups, self._names, hazard, may_prefer_empty)

    def _alternatives(self) -> Piece:
        choices = [self._sequence()]
        while self.accept(r"\|"):
            choices.append(self._sequence())
        if len(choices) == 1:
            return choices[0]
        self._is_greedy &= not any(choice.can_be_empty for choice in choices[:-1])
        return self._joined("|", choices, any(choice.can_be_empty for choice in choices))

    def _sequence(self) -> Piece:
        pieces = []
        while self.peek() not in ("", "|", ")"):
            if match := self.accept(r"\(\?([idmsuxU]*)(?:-([idmsuxU]*))?\)"):
                self._set_flags(match)
            else:
                pieces.append(self._quantified(self._atom()))
        joined = self._joined("", pieces, all(piece.can_be_empty for piece in pieces))
        literals = [piece.plain for piece in pieces if piece.plain is not None]
        return joined._replace(plain="".join(literals)) if len(literals) == len(pieces) else joined

    def _joined(self, separator: str, pieces: list[Piece], can_be_empty: bool) -> Piece:
        text = separator.join(piece.text for piece in pieces)
        copies = max((piece.copies for piece in pieces), default=1)
        return self.checked(Piece(text, can_be_empty, None, copies, sum(piece.size for piece in pieces)))

    def _set_flags(self, match: re.Match[str]) -> None:
        self.flags = self.flags.union(match[1]).difference(match[2] or "")

    def _quantified(self, piece: Piece) -> Piece:
        least: int
        most: int | None
        if self.peek() in _QUANTIFIERS:
            least, most = _QUANTIFIERS[self.take("")]
        elif match := self.accept(r"\{([0-9]+)(,([0-9]*))?\}"):
            least = int(match[1])
            most = int(match[3]) if match[3] else None if match[2] else least
            if max(least, most or 0) >= 2**31 or (most is not None and most < least):
                raise ValueError(f"the count {match[0]} is impossible")
        elif self.peek() == "{":
            raise ValueError("a { starts no count")
        else:
            return piece
        mode = self.take("") if self.peek() in ("?", "+") else ""
        self._is_greedy &= mode != "?" and not piece.can_be_empty
        # The engines disagree on what a group holds after a repetition that matched nothing.
        if mode == "+" or (piece.can_be_empty and most != 1):
            self.needs_backtracking()
        text = f"(?:{piece.text}){{{least},{'' if most is None else most}}}{mode.strip('+')}"
        count = max(least, most or 1)
        can_be_empty = piece.can_be_empty or not least
        return Piece(
            f"(?>{text})" if mode == "+" else text, can_be_empty, None, piece.copies * count, piece.size * count
        )

    def _atom(self) -> Piece:
        if self.peek() in _QUANTIFIERS:
            raise ValueError(f"a {self.peek()} has nothing to repeat")
        if self.peek() == "{":
            return Piece("")
        if self.accept(r"\("):
            return self._group()
        if self.accept(r"\."):
            return self._one_of(classes.EVERYTHING if "s" in self.flags else classes.complement(self.line_ends()))
        if match := self.accept(r"[$^]|\\[AZzG]"):
            is_multiline = "m" in self.flags and len(match[0]) == 1
            return Piece(self.line_anchor(match[0]) if is_multiline else self.text_anchor(match[0]))
        if match := self.accept(r"\\([bB])(?!\{g)"):
            return Piece(self.boundary(match[1]))
        if self.accept(r"\\R"):
            return self._line_break()
        if self.accept(r"\\X"):
            self.needs_backtracking()
            return Piece(r"\X", False)
        if (number := self._reference()) is not None:
            self.needs_backtracking()
            self._highest_reference = max(self._highest_reference, number)
            flags = "" if "i" not in self.flags else "ai" if self.flags.isdisjoint("uU") else "i"
            return Piece(rf"(?{flags}:\{number})")
        return self._one_of(self.characters())

    def _line_break(self) -> Piece:
        choices = rf"\r\n|{self.spelled(classes.shorthand('v', False) or ())}"
        if self.peek() not in (*_QUANTIFIERS, "{"):
            return Piece(f"(?:{choices})", False)
        # When it is repeated, Java does not go back to split a CRLF.
        self.needs_backtracking()
        return Piece(f"(?>{choices})", False)

    def _reference(self) -> int | None:
        if match := self.accept(r"\\k<(\w+)>"):
            if match[1] not in self._names:
                raise ValueError(f"there is no group {match[1]}")
            return self._names[match[1]]
        if not (match := self.accept(r"\\([1-9])")):
            return None
        number = int(match[1])
        while self.peek().isdecimal() and number * 10 + int(self.peek()) <= self._groups:
            number = number * 10 + int(self.take(""))
        return number

    def _group(self) -> Piece:
        outer_flags = self.flags
        self._depth += 1
        if self._depth > _MAX_NESTING:
            raise ValueError(f"groups are nested more than {_MAX_NESTING} deep")
        opening = self._opening()
        inner = self._alternatives()
        if not self.accept(r"\)"):
            raise ValueError("a ( is not closed")
        self.flags = outer_flags
        self._depth -= 1
        can_be_empty = inner.can_be_empty or opening.endswith(("=", "!"))
        return inner._replace(text=f"({opening}{inner.text})", can_be_empty=can_be_empty, plain=None)

    def _opening(self) -> str:
        """What follows a group's bracket, as it is to be written."""
        if match := self.accept(r"\?(<?[=!]|>)"):
            self.needs_backtracking()
            return match[0]
        if match := self.accept(r"\?([idmsuxU]*)(?:-([idmsuxU]*))?:"):
            self._set_flags(match)
            return "?:"
        self._groups += 1
        if match := self.accept(r"\?<([a-zA-Z][a-zA-Z0-9]*)>"):
            if self._names.setdefault(match[1], self._groups) != self._groups:
                raise ValueError(f"two groups are called {match[1]}")
        elif self.peek() == "?":
            raise ValueError("a group is of no known kind")
        return ""

    def _one_of(self, ranges: Ranges) -> Piece:
        if len(ranges) == 1 and ranges[0][0] == ranges[0][1] and not 0xD800 <= ranges[0][0] <= 0xDFFF:
            return Piece(self.character(ranges[0][0]), False, chr(ranges[0][0]))
        return Piece(self.spelled(ranges), False, size=len(ranges))

    def spelled(self, ranges: Ranges) -> str:
        # A class with no upper end compiles faster as a negation.
        is_negated = not ranges or (ranges[-1][1] == classes.EVERYTHING[0][1] and ranges != classes.EVERYTHING)
        listed = classes.complement(ranges) if is_negated else ranges
        spans = [f"{self.character(low)}-{self.character(high)}" for low, high in listed]
        return f"[{'^' * is_negated}{''.join(spans)}]"

    def line_ends(self) -> Ranges:
        return classes.of_characters("\n" if "d" in self.flags else _LINE_ENDS)

    # What follows differs between the engines.

    def checked(self, piece: Piece) -> Piece:
        return piece

    def needs_backtracking(self) -> None:
        pass

    def character(self, code: int) -> str:
        return rf"\U{code:08X}"

    def text_anchor(self, anchor: str) -> str:
        if anchor in ("$", r"\Z"):
            if "d" in self.flags:
                return r"(?=\n?\Z)"
            return rf"(?=(?:\r\n|{self.spelled(self.line_ends())})?\Z)(?!(?<=\r)\n)"
        return {r"\z": r"\Z", "^": r"\A"}.get(anchor, anchor)

    def line_anchor(self, anchor: str) -> str:
        inside_line = self.spelled(classes.complement(self.line_ends()))
        outside_crlf = "" if "d" in self.flags else r"(?!(?<=\r)\n)"
        return (rf"(?<!{inside_line})(?!\Z)" if anchor == "^" else f"(?!{inside_line})") + outside_crlf

    def boundary(self, letter: str) -> str:
        word = self.spelled(classes.matched_by(r"\w" if "U" in self.flags else r"[\p{L}\p{Nd}\p{Mn}_]"))
        after_word, after_other = ("!", "=") if letter == "b" else ("=", "!")
        return f"(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))"


class _QuickTranslator(_Translator):
    """Uses Python's own word boundaries, which are many times faster, and right for all but rare characters."""

    def boundary(self, letter: str) -> str:
        disputed = classes.matched_by(r"[\p{M}\p{No}\p{Nl}\p{Pc}\u200c\u200d\u24b6-\u24e9\U00010000-\U0010ffff](?<!_)")
        self.hazards.add(self.spelled(disputed))
        # Python's \B does not match in an empty text.
        return r"\b" if letter == "b" else r"(?!\b)"


class _Re2Translator(_Translator):
    def checked(self, piece: Piece) -> Piece:
        if piece.copies > _MAX_COPIES or piece.size > _MAX_SIZE:
            raise _NotForRe2
        return piece

    def needs_backtracking(self) -> None:
        raise _NotForRe2

    def character(self, code: int) -> str:
        return chr(code) if code < 128 and chr(code).isalnum() else rf"\x{{{code:X}}}"

    def text_anchor(self, anchor: str) -> str:
        if anchor == r"\G":
            raise _NotForRe2
        if anchor in ("$", r"\Z"):
            self.hazards.add(self.spelled(self.line_ends()) + "$")
        return "^" if anchor in ("^", r"\A") else "$"

    def line_anchor(self, anchor: str) -> str:
        self.hazards.add(self.spelled(classes.of_characters(_LINE_ENDS[1:])))
        if anchor == "^":
            self.hazards.add(r"(?:^|\n)$")
        return f"(?m:{anchor})"

    def boundary(self, letter: str) -> str:
        self.hazards.add(r"[^\x00-\x7F]")
        return "\\" + letter


@lru_cache(maxsize=256)
def for_re2(pattern: str) -> Translation | None:
    """None if RE2 can't run the pattern, or if it is invalid: Python reports that when a row needs it."""
    try:
        return _Re2Translator(pattern).translate()
    except (_NotForRe2, ValueError):
        return None


def for_python(pattern: str, exact: bool) -> Translation:
    """Only an `exact` translation is sure to have no hazard."""
    try:
        return (_Translator if exact else _QuickTranslator)(pattern).translate()
    except ValueError as error:
        message = f"The regular expression {pattern!r} is invalid: {error}."
        raise SparkRuntimeException(message, "INVALID_PARAMETER_VALUE.PATTERN") from None


def parse_replacement(replacement: str, pattern: Translation) -> list[str | int]:
    """Java's replacement text as literal strings and numbers of groups. Raises ValueError."""
    parts: list[str | int] = []
    for escaped, digits, name, other in re.findall(r"(?s)\\(.)|\$([0-9]+)|\$\{(\w+)\}|([^\\$]+|.)", replacement):
        if digits:
            # The number is as long as it can be while it still names a group.
            ends = [end for end in range(1, len(digits) + 1) if int(digits[:end]) <= pattern.groups]
            if not ends:
                raise ValueError(f"there is no group {digits[0]}")
            parts += [int(digits[: ends[-1]]), digits[ends[-1] :]]
        elif name in pattern.names:
            parts.append(pattern.names[name])
        elif name or other in ("\\", "$"):
            raise ValueError(f"there is no group {name}" if name else f"a literal {other} needs a backslash before it")
        else:
            parts.append(escaped or other)
    return [part for part in parts if part != ""]


def replacement_for_re2(replacement: str, pattern: Translation) -> str | None:
    """None if it is invalid, or if RE2 would not replace every match as Java does."""
    try:
        parts = parse_replacement(replacement, pattern)
    except ValueError:
        return None
    groups = [part for part in parts if isinstance(part, int)]
    # RE2 skips an empty match that follows another match. That shows only if it would add text.
    skips_matches = pattern.can_be_empty and len(groups) < len(parts) and not pattern.is_anchored
    if skips_matches or not all(map(pattern.has_group_for_re2, groups)):
        return None
    return "".join(part.replace("\\", "\\\\") if isinstance(part, str) else f"\\{part}" for part in parts)
