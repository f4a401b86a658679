"""JSON text as Python values, in the dialects that Spark accepts.

An object is `Members`, since its keys may repeat, and a number that is no integer is a `Number`, which keeps its
digits. Bad text raises `json.JSONDecodeError`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from json import JSONDecodeError
from typing import Any, NamedTuple

from pyrite.model.numbers import format_float

MAX_DEPTH = 200
NON_NUMBERS = {
    "NaN": float("nan"),
    **dict.fromkeys(("Infinity", "+Infinity", "+INF"), float("inf")),
    **dict.fromkeys(("-Infinity", "-INF"), float("-inf")),
}
_WORDS = {"true": True, "false": False, "null": None}
_BLANKS = re.compile(r"[ \t\r\n]*")
_BLANKS_AND_COMMENTS = re.compile(r"(?:[ \t\r\n]+|/\*.*?\*/|//[^\r\n]*)*+", re.DOTALL)
_TOKEN = re.compile(r"""(?s)"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w.+\-$@#*]+|.""")
_NUMBER = re.compile(r"-?(0*)[0-9]+?(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_NAME = re.compile(r"[\w+\-$@#*]+")
_ESCAPE_OR_QUOTE = re.compile(r'(?s)\\.|"')


class Dialect(NamedTuple):
    single_quotes: bool = True
    non_numbers: bool = True
    control_characters: bool = False
    comments: bool = False
    unquoted_names: bool = False
    leading_zeros: bool = False
    any_escape: bool = False


class Members(list[tuple[str, Any]]):
    """An object's keys and values, in order."""

    __slots__ = ()


class Number(str):
    __slots__ = ()

    def __float__(self) -> float:
        return NON_NUMBERS[self] if self in NON_NUMBERS else float(str(self))


def _refuse(word: str) -> None:
    raise ValueError(word)


_decode = json.JSONDecoder(object_pairs_hook=Members, parse_float=Number, parse_constant=_refuse).raw_decode


def first_value(text: str, dialect: Dialect, start: int = 0) -> tuple[Any, int]:
    """The first value from `start` on, and where it ends. Like Spark, it does not look at what follows."""
    try:
        value, end = _decode(text, skip_blanks(text, start))
        if end - start < 2 * MAX_DEPTH or not _is_too_deep(value, text[start:end]):
            return value, end
    except (ValueError, RecursionError):
        pass
    reader = Reader(text, dialect, start)
    return reader.value(), reader.position


def _is_too_deep(value: Any, text: str) -> bool:
    level = [value] if text.count("[") + text.count("{") > MAX_DEPTH else []
    for _ in range(MAX_DEPTH):
        if not level:
            break
        level = [item for parent in level for item in _children(parent) if isinstance(item, list)]
    return bool(level)


def _children(value: Any) -> Iterable[Any]:
    if isinstance(value, Members):
        return (item for _, item in value)
    return value if isinstance(value, list) else ()


def skip_blanks(text: str, start: int = 0) -> int:
    return _BLANKS.match(text, start).end()  # type: ignore[union-attr]


def is_blank(text: str, dialect: Dialect) -> bool:
    return (_BLANKS_AND_COMMENTS if dialect.comments else _BLANKS).fullmatch(text) is not None


class Reader:
    """The slow reader, which knows the dialects and remembers how each value was written."""

    def __init__(self, text: str, dialect: Dialect, start: int = 0) -> None:
        self.position = start
        self.sources: dict[int, str] = {}
        """The text of each object and array, by its `id`."""
        self._text = text
        self._dialect = dialect
        self._blanks = _BLANKS_AND_COMMENTS if dialect.comments else _BLANKS
        self._token_start = start

    def value(self, depth: int = 0, token: str | None = None) -> Any:
        token = token or self._next()
        if token not in ("{", "["):
            return self._scalar(token)
        if depth >= MAX_DEPTH:
            raise self._error(f"it is nested more than {MAX_DEPTH} levels deep")
        start = self._token_start
        items: list[Any] = Members() if token == "{" else []
        closing = "}" if token == "{" else "]"
        token = self._next()
        while items or token != closing:
            if closing == "}":
                items.append((self._name(token), self.value(depth + 1)))
            else:
                items.append(self.value(depth + 1, token))
            if (token := self._next()) == closing:
                break
            if token != ",":
                raise self._error(f"a comma or {closing} is missing")
            token = self._next()
        self.sources[id(items)] = self._text[start : self.position]
        return items

    def _next(self) -> str:
        self._token_start = self._blanks.match(self._text, self.position).end()  # type: ignore[union-attr]
        token = _TOKEN.match(self._text, self._token_start)
        if token is None:
            raise self._error("it ends too soon")
        self.position = token.end()
        return token[0]

    def _name(self, token: str) -> str:
        name = token if self._dialect.unquoted_names and _NAME.fullmatch(token) else self._string(token)
        if self._next() != ":":
            raise self._error("a colon is missing")
        return name

    def _scalar(self, token: str) -> Any:
        if token in _WORDS:
            return _WORDS[token]
        if token in NON_NUMBERS and self._dialect.non_numbers:
            return Number(token)
        number = _NUMBER.fullmatch(token) if len(token) <= 1000 else None
        if number and (not number[1] or self._dialect.leading_zeros):
            return Number(token) if number[2] or number[3] else int(token)
        return self._string(token)

    def _string(self, token: str) -> str:
        if len(token) < 2 or token[0] not in ("\"'" if self._dialect.single_quotes else '"'):
            raise self._error(f"{token[:40]} is not expected")
        standard = '"' + _ESCAPE_OR_QUOTE.sub(self._standard_escape, token[1:-1]) + '"'
        try:
            return json.loads(standard, strict=not self._dialect.control_characters)
        except JSONDecodeError:
            raise self._error("a string has a bad escape or a control character") from None

    def _standard_escape(self, match: re.Match[str]) -> str:
        character = match[0][-1]
        if character in '"\\/bfnrtu':
            return "\\" + character
        if self._dialect.any_escape or (character == "'" and self._dialect.single_quotes):
            return f"\\u{ord(character):04x}" if character < " " else character
        return match[0]

    def _error(self, reason: str) -> JSONDecodeError:
        return JSONDecodeError(reason, self._text, self._token_start)


def encodable(text: str) -> str:
    """Half of a surrogate pair, which an escape can produce, becomes `?`, as in Java."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def quoted(text: str) -> str:
    """A JSON string, escaped as Spark does."""
    escaped = json.dumps(text, ensure_ascii=False)
    if "\\u" in escaped:
        escaped = re.sub(r"\\(?:u(....)|.)", lambda code: f"\\u{code[1].upper()}" if code[1] else code[0], escaped)
    return encodable(escaped)


def compact(value: Any) -> str:
    """A value as Spark writes it again: with no blanks, and with fractions as doubles."""
    match value:
        case Members():
            return "{" + ",".join([f"{quoted(key)}:{compact(item)}" for key, item in value]) + "}"
        case list():
            return "[" + ",".join(map(compact, value)) + "]"
        case Number():
            text = format_float(float(value))
            return f'"{text}"' if text in NON_NUMBERS else text
        case str():
            return quoted(value)
    return json.dumps(value)


def as_text(value: Any) -> str:
    """A string without its quotes; any other value as JSON."""
    return encodable(value) if type(value) is str else compact(value)
