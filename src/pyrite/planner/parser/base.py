"""Moving through tokens, and the smallest rules: names, strings and lists."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from pyrite.model.errors import ParseException
from pyrite.model.masking import starred
from pyrite.model.tree import MAX_DEPTH, too_deep
from pyrite.planner.parser.lexer import Kind, Token, tokenize

T = TypeVar("T")


class BaseParser:
    def __init__(self, text: str, tokens: list[Token] | None = None) -> None:
        self.text = text
        self.tokens = tokens or tokenize(text)
        self.position = 0

    @property
    def token(self) -> Token:
        return self.tokens[self.position]

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.tokens[self.position]
        self.position += token.kind is not Kind.END
        return token

    def at(self, first: str, *rest: str) -> bool:
        """Whether these words or symbols come next, in this order."""
        if self.tokens[self.position].key != first:
            return False
        return all(self.peek(ahead).key == key for ahead, key in enumerate(rest, 1))

    def accept(self, *keys: str) -> bool:
        if not self.at(*keys):
            return False
        self.position += len(keys)
        return True

    def accept_any(self, *choices: str) -> str | None:
        return self.advance().key if self.tokens[self.position].key in choices else None

    def expect(self, *keys: str) -> None:
        for key in keys:
            if not self.accept(key):
                raise self.unexpected(key)

    def expect_end(self) -> None:
        while self.accept(";"):
            pass
        if self.token.kind is not Kind.END:
            raise self.unexpected("the end of the statement")

    def unexpected(self, wanted: str) -> ParseException:
        token = self.token
        if len(self.tokens) == 1:
            return ParseException("The statement is empty.", "PARSE_EMPTY_STATEMENT")
        found = "the end" if token.kind is Kind.END else repr(token.text)
        return self.error(f"Expected {wanted}, but found {found}.", "PARSE_SYNTAX_ERROR")

    def error(self, message: str, condition: str) -> ParseException:
        """An error that points at the current token."""
        start = self.token.start
        line_start = self.text.rfind("\n", 0, start) + 1
        column = start - line_start
        shown_from = max(column - 60, 0)
        line = starred(self.text[line_start:].partition("\n")[0])[shown_from : column + 40]
        place = f"line {self.text.count(chr(10), 0, start) + 1}, column {column + 1}"
        return ParseException(f"{message} ({place})\n{line}\n{' ' * (column - shown_from)}^", condition)

    def at_name(self) -> bool:
        token = self.token
        return token.kind in (Kind.WORD, Kind.QUOTED) and not (token.key in ("ERROR", "WITHIN") and self.at_bound())

    def at_bound(self) -> bool:
        """Whether the clause of an approximate query starts here. Anywhere else its words are names."""
        if self.at("ERROR", "WITHIN"):
            return self.peek(2).kind is Kind.NUMBER and self.peek(3).key in ("%", "PERCENT")
        return self.at("WITHIN") and self.peek().kind is Kind.NUMBER

    def name(self) -> str:
        if not self.at_name():
            raise self.unexpected("a name")
        return self.advance().text

    def path(self) -> tuple[str, ...]:
        return self.separated(self.name, ".")

    def names(self) -> tuple[str, ...]:
        """`(a, b, c)`"""
        return self.parenthesized(lambda: self.separated(self.name))

    def string(self) -> str:
        """Neighbouring string literals are one."""
        if self.token.kind is not Kind.STRING:
            raise self.unexpected("a string")
        text = ""
        while self.token.kind is Kind.STRING:
            text += self.advance().text
        return text

    def integer(self) -> int:
        sign = -1 if self.accept("-") else 1
        if self.token.kind is not Kind.NUMBER or not self.token.text.isdigit():
            raise self.unexpected("an integer")
        return sign * int(self.advance().text)

    def separated(self, rule: Callable[[], T], separator: str = ",") -> tuple[T, ...]:
        items = [rule()]
        while self.accept(separator):
            items.append(rule())
        return tuple(items)

    def parenthesized(self, rule: Callable[[], T]) -> T:
        self.expect("(")
        result = rule()
        self.expect(")")
        return result

    def listed(self, rule: Callable[[], T]) -> tuple[T, ...]:
        """A list in parentheses, which may be empty."""
        return self.parenthesized(lambda: () if self.at(")") else self.separated(rule))

    @cached_property
    def closing(self) -> dict[int, int]:
        """For the position of each opening parenthesis, that of its partner."""
        partners, opened = {}, []
        for position, token in enumerate(self.tokens):
            if token.key == "(":
                opened.append(position)
                if len(opened) > MAX_DEPTH:
                    raise too_deep()
            elif token.key == ")" and opened:
                partners[opened.pop()] = position
        return partners

    def key_after_group(self, start: int) -> str:
        """The key of the token that follows the parentheses which open at `start`."""
        return self.tokens[self.closing[start] + 1].key if start in self.closing else ""
