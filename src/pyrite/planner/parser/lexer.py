"""Splits SQL text into tokens."""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

from pyrite.model.errors import ParseException


class Kind(Enum):
    WORD = "word"
    QUOTED = "quoted"
    STRING = "string"
    NUMBER = "number"
    SYMBOL = "symbol"
    END = "end"


class Token(NamedTuple):
    kind: Kind
    text: str
    """For a string or a quoted name, its value."""
    key: str
    """What the grammar matches: a word in capitals, or a symbol. Empty for other tokens."""
    start: int


_TOKEN = re.compile(
    r"""\s*(?:
      (?P<comment>--(?:\\\n|[^\n\r])*|/\*(?!\+))
    | (?P<raw>[rR](?:'[^']*'|"[^"]*"))
    | (?P<number>(?:\d+\.\d*|\.\d+|\d+)(?:[eE][+-]?\d+)?(?i:BD|[LSYDF])?(?!\w))
    | (?P<word>\w+)
    | (?P<string>'(?:[^'\\]+|\\.|'')*+'|"(?:[^"\\]+|\\.|"")*+")
    | (?P<quoted>`(?:[^`]+|``)*+`)
    | (?P<symbol><=>|>>>|/\*\+|<<|>>|<=|>=|<>|!=|!<|!>|==|\|\||\|>|->|=>|::|\S)
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[01][0-7]{2}|.)|''|\"\"", re.DOTALL)
_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}


def tokenize(text: str) -> list[Token]:
    tokens = []
    position = 0
    while match := _TOKEN.match(text, position):
        group = match.lastgroup
        assert group is not None
        value, start, position = match[group], match.start(group), match.end()
        if group == "word":
            tokens.append(Token(Kind.WORD, value, value.upper(), start))
        elif group == "symbol":
            tokens.append(Token(Kind.SYMBOL, value, value, start))
        elif group == "number":
            tokens.append(Token(Kind.NUMBER, value, "", start))
        elif group == "quoted":
            tokens.append(Token(Kind.QUOTED, value[1:-1].replace("``", "`"), "", start))
        elif group != "comment":
            tokens.append(Token(Kind.STRING, value[2:-1] if group == "raw" else _unescape(value), "", start))
        elif value == "/*":
            position = _end_of_comment(text, position)
    return [*tokens, Token(Kind.END, "", "", len(text))]


def _end_of_comment(text: str, position: int) -> int:
    depth = 1
    for mark in re.compile(r"/\*(?!\+)|\*/").finditer(text, position):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise ParseException("A comment that starts with /* is never closed.", "UNCLOSED_BRACKETED_COMMENT")


def _unescape(literal: str) -> str:
    def replace(match: re.Match[str]) -> str:
        code = match[1]
        if code is None:
            return literal[0] if match[0][0] == literal[0] else match[0]
        if len(code) == 1:
            return _ESCAPES.get(code, code)
        return chr(int(code, 8) if code[0].isdigit() else min(int(code[1:], 16), 0x10FFFF))

    text = _ESCAPE.sub(replace, literal[1:-1])
    # Two \u escapes may be the halves of one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if "\\u" in literal else text


def split_statements(text: str) -> list[str]:
    """The statements of a script, cut at the semicolons that are outside strings and comments."""
    return [text[start:end].strip() for start, end in statement_spans(text)]


def statement_spans(text: str) -> list[tuple[int, int]]:
    spans = []
    start = None
    for token in tokenize(text):
        if token.key != ";" and token.kind is not Kind.END:
            start = token.start if start is None else start
        elif start is not None:
            spans.append((start, token.start))
            start = None
    return spans
